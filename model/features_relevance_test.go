package model

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

func relevantSpec(scaler, kernel, window Choice) Spec {
	spec := specOf(scaler, kernel, "{c: 3}")
	spec.Window, spec.Relevance = window, DefaultRelevance
	return spec
}

// noisy has a label that is whether x is far from 0, unless the site is north, and columns of noise.
func noisy(c *clouds, n, noise int) Rows {
	rows, site := c.batch(n, 0), textCol("site")
	for i := range n {
		x := c.NormFloat64()
		site.Texts = append(site.Texts, []string{"north", "south", "east", "west"}[c.IntN(4)])
		rows.Column("x").Floats[i], rows.Column("label").Ints[i] = x, int64(oneIf(math.Abs(x) < 1 && site.Texts[i] != "north"))
	}
	rows.Columns = append(rows.Columns, site)
	for j := range noise {
		rows = with(rows, fmt.Sprint("noise", j), func(int) float64 { return c.NormFloat64() })
	}
	return rows
}

// pointsShown works out the kernel's points from what a Model shows.
func pointsShown(t *testing.T, m *Model, rows Rows) (points [][]float64) {
	t.Helper()
	x, err := m.Matrix(rows)
	if err != nil {
		t.Fatal(err)
	}
	features := m.Features()
	for i := range rows.Len {
		point := slices.Clone(x.RawRowView(i))
		for j, f := range features {
			if c := f.Compression; c.Spread > 0 {
				point[j] = math.Asinh((min(max(point[j], c.Min), c.Max) - c.Centre) / c.Spread)
			}
			point[j] = (point[j] - f.Scaling.Centre) * f.Scaling.Factor
		}
		points = append(points, point)
	}
	return points
}

func TestEachModelIsTheOptimumForItsStoredWeights(t *testing.T) {
	const window = 70
	for seed := range uint64(9) {
		kernel := []Choice{"rbf", "linear", "{type: polynomial, degree: 2, coef0: 1}"}[seed%3]
		l, c := learnerOf(t, relevantSpec([]Choice{"robust", "standard", "minmax"}[seed/3], kernel, "{size: 70}")), newClouds(seed)
		all := noisy(c, 400, 2)
		all.Column("y").Floats[c.IntN(400)], all.Column("x").Floats[c.IntN(400)] = 1e4, math.NaN()
		for from, to := 0, window; to <= all.Len; from, to = to, to+1+c.IntN(60) {
			data, _ := teach(t, l, cut(all, from, to)).MarshalBinary()
			m, err := Decode(data)
			if err != nil {
				t.Fatal(err)
			}
			s, rows := m.Summary(), cut(all, to-window, to)
			problem := kkt.Problem{X: pointsShown(t, m, rows), C: kkt.Costs(window, 3, nil)}
			problem.Kernel = []kkt.Kernel{kkt.RBF(s.Gamma), kkt.Linear, kkt.Polynomial(s.Gamma, 1, 2)}[seed%3]
			for _, label := range rows.Column("label").Ints {
				problem.Y = append(problem.Y, float64(1-2*label))
			}
			optimum, err := problem.Solve()
			if err != nil {
				t.Fatal(err)
			}
			wantNear(t, "objective", s.Objective/optimum.Dual, 1, 1e-3)
			alpha := make([]float64, window)
			for _, v := range m.Vectors(-1).List {
				alpha[int(v.Row)-(to-window)] = v.Alpha
			}
			report, err := problem.Check(alpha, s.Pairs[0].Bias, 0.002)
			if err != nil {
				t.Fatalf("seed %d, row %d: %v", seed, to, err)
			}
			wantDecisions(t, m, rows, floats.MulTo(make([]float64, window), report.Margins, problem.Y))
		}
		wantEqual(t, "weighted", l.Model().frozen.weights != nil, true)
	}
}

// wantDecisions checks each way in which a Model of two classes gives its decision values.
func wantDecisions(t *testing.T, m *Model, rows Rows, want []float64) {
	t.Helper()
	x, _ := m.Matrix(rows)
	_, decisions := m.Decide(x)
	explanations, _ := m.Explain(rows, 1000)
	scores, weights := m.Predict(rows).Score, m.Weights()
	for i, g := range want {
		wantNear(t, "Decide", decisions.At(i, 0), g, 0.01)
		wantNear(t, "Predict", scores[i], math.Abs(g), 0.01)
		sum := explanations[i].Bias
		for _, v := range explanations[i].Vectors {
			sum += v.Value
		}
		wantNear(t, "Explain", sum, math.Abs(g), 0.01)
		for _, w := range weights {
			wantNear(t, "Weights", floats.Dot(w.Values, x.RawRowView(i))+w.Bias, -g, 0.01)
		}
	}
}

func TestSlopesAreThoseOfTheDecisions(t *testing.T) {
	rows := newClouds(1).batch(60, 0, 1, 2)
	for _, kernel := range []Choice{"{gamma: 0.5}", "linear", "{type: polynomial, coef0: 1}", "{type: polynomial, degree: 1}", "{type: sigmoid, gamma: 0.2}"} {
		l := learnerOf(t, specOf("", kernel, ""))
		m, want := teach(t, l, rows), make([]float64, 2)
		terms := make([]float64, len(m.points))
		decide := func(f solver.Function, x []float64, j int, step float64) (g float64) {
			x = slices.Clone(x)
			x[j] += step
			m.kernel.Gram(terms, solver.Rows{x}, m.points)
			for at, vector := range f.Vectors {
				g += f.Coef[at] * terms[vector]
			}
			return g
		}
		for _, r := range l.data[0].window.all() {
			for _, f := range m.functions {
				for j := range want {
					slope := (decide(f, r.x, j, 1e-5) - decide(f, r.x, j, -1e-5)) / 2e-5
					want[j] += slope * slope / (60 * 3)
				}
			}
		}
		for j, got := range m.squaredSlopes(l.data[0].window.all()) {
			wantNear(t, string(kernel), got/want[j], 1, 1e-4)
		}
	}
}

func wantLeaders(t *testing.T, shares []ColumnShare, columns int, leaders ...string) {
	t.Helper()
	if len(shares) != columns {
		t.Fatalf("shares %v, want %d", shares, columns)
	}
	total := 0.0
	for i, s := range shares {
		total += s.Share
		if i < len(leaders) && s.Column != leaders[i] {
			t.Errorf("shares %v, want %v first", shares, leaders)
		}
	}
	wantNear(t, "the shares' sum", total, 1, 1e-9)
}

func TestRelevanceFindsTheColumnsThatMatter(t *testing.T) {
	c, spec := newClouds(1), relevantSpec("robust", "{gamma: 0.1}", "{size: 300}")
	train, test := noisy(c, 300, 12), noisy(c, 2000, 12)
	l := learnerOf(t, spec)
	for range 20 {
		teach(t, l, noisy(c, 50, 12))
	}
	fitted := fitOf(t, spec, train)
	spec.Relevance = 0
	plain := fitOf(t, spec, train)
	wantEqual(t, "shares without relevance", len(plain.Summary().Relevance), 0)
	wantLeaders(t, l.State().Relevance, 15, "x", "site")
	for _, m := range []*Model{l.Model(), fitted} {
		wantLeaders(t, m.Summary().Relevance, 15, "x", "site")
		if got, without := accuracyOn(m, test), accuracyOn(plain, test); got < without+0.05 {
			t.Errorf("accuracy is %v, and %v without relevance", got, without)
		}
	}
}

func TestALargeFitLearnsRelevanceFromASample(t *testing.T) {
	rows := noisy(newClouds(1), fitRoundRows+500, 1)
	rows.Column("label").Ints[7] = 2
	m := fitOf(t, relevantSpec("", "{gamma: 0.3}", ""), rows)
	wantLeaders(t, m.Summary().Relevance, 4, "x", "site")
	wantEqual(t, "rows", m.Summary().Rows, rows.Len)
}

func TestCrossValidationIsNotFlatteredByRelevance(t *testing.T) {
	spec, total := relevantSpec("", "linear", ""), 0.0
	spec.Relevance = maxRelevance
	const trials = 5
	for seed := range uint64(trials) {
		c := newClouds(seed)
		rows := noisy(c, 80, 150)
		for i := range rows.Len {
			rows.Column("label").Ints[i] = int64(i % 2)
		}
		m, _, err := tryFit(t, spec, FitOptions{Probability: true}, rows)
		if err != nil {
			t.Fatal(err)
		}
		total += m.Summary().Metrics.Accuracy
	}
	wantNear(t, "accuracy on labels that are noise", total/trials, 0.5, 0.1)
}

func TestRelevanceDoesNotDependOnUpdatesOrRestarts(t *testing.T) {
	spec, c := relevantSpec("robust", "{gamma: 0.2}", "{size: 120}"), newClouds(1)
	eager, lazy, stopped := learnerOf(t, spec), learnerOf(t, spec), learnerOf(t, spec)
	for range 30 {
		rows := noisy(c, 10+c.IntN(30), 3)
		teach(t, eager, rows)
		lazy.Learn(rows, noon)
		stopped = restored(t, spec, stopped)
		wantEqual(t, "due after a restart", stopped.Due(), false)
		teach(t, stopped, rows)
	}
	want := eager.Model()
	for _, l := range []*Learner{lazy, stopped} {
		m := teach(t, l)
		wantEqual(t, "rescales", l.State().Rescales, eager.State().Rescales)
		wantNear(t, "objective", m.summary.Objective/want.summary.Objective, 1, 0.003)
		wantNear(t, "weights", floats.Distance(m.frozen.weights, want.frozen.weights, math.Inf(1)), 0, 0.003)
	}
}

func TestRoundsOfRelevanceComeAtFixedCounts(t *testing.T) {
	for window, want := range map[Choice]string{"{size: 50}": "[40 80 160 320 640 1040 1440 1840]", "{size: 1200}": "[40 80 160 320 640 1240 1840]"} {
		l, c := learnerOf(t, relevantSpec("", "", window)), newClouds(1)
		var rounds []int
		for rows := 20; rows <= 2000; rows += 20 {
			l.Learn(c.batch(20, 0, 1), noon)
			if l.data[0].features.relevance.fresh == 0 {
				rounds = append(rounds, rows)
			}
		}
		wantEqual(t, string(window), fmt.Sprint(rounds), want)
	}
}

func TestRelevanceOutlivesAChangeOfFeatures(t *testing.T) {
	l, c := learnerOf(t, relevantSpec("", "{gamma: 0.2}", "{size: 200}")), newClouds(1)
	rows := noisy(c, 200, 1)
	rows.Columns = slices.Insert(rows.Columns, 0, Column{Name: "late"})
	before := teach(t, l, rows).frozen
	rows = with(noisy(c, 10, 1), "late", func(int) float64 { return c.NormFloat64() })
	rows.Column("site").Texts[0] = "centre"
	after := teach(t, l, rows).frozen
	wantEqual(t, "features", after.width, before.width+2)
	for j, name := range after.featureNames() {
		want := math.Pow(1+importanceFloor, 0.25)
		if was := slices.Index(before.featureNames(), name); was >= 0 {
			want = before.weights[was]
		}
		wantEqual(t, fmt.Sprint(name), after.weights[j], want)
	}
}

func TestTurningRelevanceOnOrOffRefitsTheKeptRows(t *testing.T) {
	rows, on := noisy(newClouds(1), 100, 2), relevantSpec("robust", "{gamma: 0.2}", "")
	off := on
	off.Relevance = 0
	for _, change := range [][2]Spec{{off, on}, {on, off}} {
		l := learnerOf(t, change[0])
		teach(t, l, rows)
		l = restored(t, change[1], l)
		wantEqual(t, "due", l.Due(), true)
		got, want := teach(t, l).Summary(), teach(t, learnerOf(t, change[1]), rows).Summary()
		wantNear(t, "objective", got.Objective/want.Objective, 1, 0.003)
		wantEqual(t, "has shares", got.Relevance != nil, change[1].Relevance > 0)
	}
}

func TestOnlyModelsThatNeedItTakeVersion2(t *testing.T) {
	rows := mixed(newClouds(1), 60)
	for version, specs := range map[byte][]Spec{1: {DefaultSpec()}, 2: {robustSpec(""), relevantSpec("none", "", ""), relevantSpec("robust", "", "")}} {
		for _, spec := range specs {
			m := fitOf(t, spec, rows)
			data, _ := m.MarshalBinary()
			wantEqual(t, "version", data[bytes.IndexByte(data, '\n')+1], version)
			read, err := Decode(data)
			if err != nil {
				t.Fatal(err)
			}
			wantEqual(t, "read back", dump(t, read, rows), dump(t, m, rows))
		}
	}
}

func TestDamagedWeightsAndCompressionsNeverPanic(t *testing.T) {
	c := newClouds(1)
	rows := mixed(c, 40)
	data, _ := fitOf(t, relevantSpec("robust", "", ""), rows).MarshalBinary()
	opened := 0
	for range 1000 {
		if m, err := Decode(resealed(damage(c.Rand, data))); err == nil {
			dump(t, m, rows)
			opened++
		}
	}
	wantEqual(t, "some open and some do not", opened > 0 && opened < 1000, true)
}

func TestRelevanceInAConfig(t *testing.T) {
	for text, want := range map[string]Relevance{"true": 0.25, "Yes": 0.25, "off": 0, "false": 0, "0.5": 0.5} {
		var got Relevance
		if err := yaml.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	wantError(t, yaml.Unmarshal([]byte("high"), new(Relevance)), "true, false or a power")
	spec := relevantSpec("", "not_in_libsvm", "")
	wantError(t, spec.Validate(), "relevance", "not_in_libsvm")
	spec.Kernel, spec.Relevance = "", 1
	wantError(t, spec.Validate(), "relevance", "up to 0.5")
}
