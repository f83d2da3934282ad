package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// payments have a risky corner, which holds one row in eight. One risky row in eight is fraud, so fraud is a minority everywhere.
func payments(r *rand.Rand, n int) Rows {
	id, amount, hour, noise, label := intCol("id"), floatCol("amount"), floatCol("hour"), floatCol("noise"), textCol("label")
	for range n {
		a, h, class := r.NormFloat64(), r.NormFloat64(), "ok"
		if a > 0.375 && h > 0.375 && r.IntN(8) == 0 {
			class = "fraud"
		}
		id.Ints, label.Texts = append(id.Ints, r.Int64()), append(label.Texts, class)
		amount.Floats, hour.Floats, noise.Floats = append(amount.Floats, 100*math.Exp(a)), append(hour.Floats, h), append(noise.Floats, r.NormFloat64())
	}
	return batchOf(id, amount, hour, noise, label)
}

// tested is what a Learner said of rows before it learned them.
type tested struct{ cost, neverCost, promised, frauds float64 }

func testThenTrain(t *testing.T, l *Learner, rows Rows) (sum tested) {
	t.Helper()
	const warmup, batch = 1500, 100
	feed(t, l, cut(rows, 0, warmup), 250)
	for lo := warmup; lo < rows.Len; lo += batch {
		next := cut(rows, lo, lo+batch)
		p := l.Model().Predict(next)
		for i, label := range next.Column("label").Texts {
			isFraud := float64(oneIf(label == "fraud"))
			if p.Classes[p.Class[i]] != label {
				sum.cost += 1 + 19*isFraud
			}
			sum.neverCost, sum.promised, sum.frauds = sum.neverCost+20*isFraud, sum.promised+p.Probability[i], sum.frauds+isFraud
		}
		teach(t, l, next)
	}
	return sum
}

func TestTheProbabilitiesOfARareClassAddUpToItsCount(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"window: per_class\nsolver: {class_weights: balanced}", "solver: {class_weights: {fraud: 20}}", "window: per_class", "pool: auto"} {
		l := learnerOf(t, specFrom(t, "columns: {positive: fraud}\n"+config))
		sum := testThenTrain(t, l, payments(rand.New(rand.NewPCG(1, 1)), 8000))
		wantNear(t, config, sum.promised/sum.frauds, 1, 0.2)
	}
}

func TestCostsPayWhereTheRareClassIsAMinorityEverywhere(t *testing.T) {
	t.Parallel()
	l := learnerOf(t, specFrom(t, "{pool: auto, columns: {positive: fraud}, decision: {costs: {fraud: 20}}}"))
	sum := testThenTrain(t, l, payments(rand.New(rand.NewPCG(2, 1)), 8000))
	wantEqual(t, fmt.Sprintf("a cost of %v beside %v for no alerts", sum.cost, sum.neverCost), sum.cost < 0.6*sum.neverCost, true)
	wantNear(t, "probabilities", sum.promised/sum.frauds, 1, 0.2)
	wantEqual(t, "by cost", stateOf(l, "long").Comparison.ByCost, true)
}

// reloaded returns m as a scorer gets it.
func reloaded(t *testing.T, m *Model) *Model {
	t.Helper()
	data, _ := m.MarshalBinary()
	m, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestThePredictionFollowsFromTheProbability(t *testing.T) {
	for _, pool := range []string{"none", "[{name: a}, {name: b, kernel: linear}]", "[{name: s, shadow: true}]"} {
		for decision, from := range map[string]float64{"{threshold: 0.2}": 0.2, "{threshold: 0.8}": 0.8, "{costs: {+1: 9}}": 0.1, "{costs: {0: 3}}": 0.75} {
			spec := specFrom(t, fmt.Sprintf("{columns: {positive: 1}, pool: %s, decision: %s}", pool, decision))
			l, c := learnerOf(t, spec), newClouds(3)
			wantEqual(t, "at first", teach(t, l, c.batch(20, 0, 1)).Summary().Decides, "vote")
			feed(t, l, c.batch(600, 0, 1), 100)
			for how, m := range map[string]*Model{"learned": reloaded(t, restored(t, spec, l).Model()), "fitted": reloaded(t, fitOf(t, spec, c.batch(500, 0, 1)))} {
				p, overruled := m.Predict(c.batch(1000, 0, 1)), 0
				for i, class := range p.Class {
					if (class == 1) != (p.Probability[i] >= from) {
						t.Fatalf("%s, %s, %s: class %d at the probability %v", pool, decision, how, class, p.Probability[i])
					}
					overruled += oneIf((class == 1) != (p.Score[i] > 0))
				}
				wantEqual(t, "some votes are overruled", overruled > 20, true)
			}
		}
	}
}

func TestCostsWorkWithManyClasses(t *testing.T) {
	costOf := func(m *Model, rows Rows) (cost, off float64) {
		p := m.Predict(rows)
		for i, label := range rows.Column("label").Ints {
			right := int64(p.Class[i]) == label
			cost, off = cost+float64(oneIf(!right)*(1+9*oneIf(label == 2))), off+p.Probability[i]-float64(oneIf(right))
		}
		return cost / float64(rows.Len), off / float64(rows.Len)
	}
	for _, pool := range []string{"none", "auto"} {
		plain, costly, c := specFrom(t, "pool: "+pool), specFrom(t, "{decision: {costs: {2: 10}}, labels: {wait: 1h}, pool: "+pool+"}"), newClouds(5)
		rows, probe, l := c.batch(1500, 0, 1, 2, 3), c.batch(4000, 0, 1, 2, 3), learnerOf(t, costly)
		teach(t, l, cut(rows, 0, 300))
		for lo := 300; lo < rows.Len; lo += 300 { // the scores that the curves need must outlast a wait and a restart
			l.Await(cut(rows, lo, lo+300), noon)
			l = restored(t, costly, l)
			l.Label(cut(rows, lo, lo+300), noon)
			teach(t, l)
		}
		voted, _ := costOf(feed(t, learnerOf(t, plain), rows, 300), probe)
		for _, m := range []*Model{reloaded(t, l.Model()), fitOf(t, costly, rows)} {
			cost, off := costOf(m, probe)
			wantEqual(t, fmt.Sprint(pool, ": a cost of ", cost, " beside ", voted), m.Summary().Decides == "costs" && cost < 0.75*voted, true)
			wantNear(t, "the mean probability, less the accuracy", off, 0, 0.04)
		}
	}
}

func TestAConfigsDecisionOverridesAModelsOwn(t *testing.T) {
	c, spec := newClouds(7), specFrom(t, "{columns: {positive: 1}, decision: {threshold: 0.9}}")
	rows, probe := c.batch(500, 0, 1), c.batch(500, 0, 1)
	alerts := func(m *Model) int { return strings.Count(said(m.Predict(probe)), "1") }
	m := fitOf(t, spec, rows)
	wantEqual(t, "with none", m.WithDecision(Decision{}), m)
	wantEqual(t, "more alerts", alerts(m.WithDecision(Decision{Threshold: 0.1})) > alerts(m)+100, true)
	wantEqual(t, "by the costs of that threshold", alerts(m.WithDecision(Decision{Costs: map[string]float64{"1": 9}})), alerts(m.WithDecision(Decision{Threshold: 0.1})))
	wantNear(t, "cross-validated recall", m.Summary().Metrics.Classes[1].Recall, float64(alerts(m))/250, 0.12)
	_, err := m.ExportLIBSVM()
	wantError(t, err, "decision.threshold")

	uncalibrated := fitOf(t, DefaultSpec(), rows).WithDecision(Decision{Costs: map[string]float64{"1": 9}})
	wantEqual(t, "without probabilities", uncalibrated.Summary().Decides, "vote")

	l := learnerOf(t, spec)
	feed(t, l, rows, 100)
	wantEqual(t, "due with the same decision", restored(t, spec, l).Due(), false)
	wantEqual(t, "due without it", restored(t, specFrom(t, "columns: {positive: 1}"), l).Due(), true)
}

func TestFaultsInADecisionNameTheirKey(t *testing.T) {
	for text, want := range map[string]string{
		"decision: {threshold: 0.1}":                                          "decision.threshold: needs columns.positive",
		"{columns: {positive: a}, decision: {threshold: 0.1, costs: {a: 2}}}": "keep one",
		"decision: {costs: {a: 0}}":                                           "decision.costs.a: ",
		"decision: {costs: {a: .nan}}":                                        "decision.costs.a: ",
		"decision: {reasons: 21}":                                             "decision.reasons: ",
	} {
		wantError(t, specFrom(t, text).Validate(), want)
	}
	report := learnerOf(t, specFrom(t, "{pool: auto, decision: {costs: {Fraud: 20}}}")).Learn(payments(rand.New(rand.NewPCG(1, 1)), 500), noon)
	wantWords(t, fmt.Sprint(report.Warnings), `decision.costs names "Fraud"`, `"fraud", "ok"`)
	wantEqual(t, "warnings of class weights", slices.ContainsFunc(report.Warnings, func(w string) bool { return strings.Contains(w, "class_weights") }), false)
}
