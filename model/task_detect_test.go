package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// flagged scores rows in batches of 50 as a worker would, and returns the share of alerts. The first must have a model.
func flagged(t *testing.T, l *Learner, rows Rows) float64 {
	t.Helper()
	alerts := 0
	for lo := 0; lo < rows.Len; lo += 50 {
		batch := cut(rows, lo, min(lo+50, rows.Len))
		alerts += strings.Count(said(l.Model().Predict(batch)), "true")
		l.Await(batch, noon)
		teach(t, l)
	}
	return float64(alerts) / float64(rows.Len)
}

// detectorOf has scored these rows, and has seen no others.
func detectorOf(t *testing.T, settings string, rows Rows) *Learner {
	t.Helper()
	spec := specFrom(t, "{task: detect, "+settings+"}")
	spec.Window = cmp.Or(spec.Window, "{size: 600}")
	l := learnerOf(t, spec)
	l.Await(cut(rows, 0, 1), noon)
	teach(t, l) // the first row waits for no others
	flagged(t, l, cut(rows, 1, rows.Len))
	return l
}

func TestASteadyStreamIsFlaggedAtTheAlertRate(t *testing.T) {
	for settings, rate := range map[string]float64{"": 0.01, "decision: {alert_rate: 0.1}": 0.1, "pool: auto, decision: {alert_rate: 0.05}": 0.05} {
		s := newSensors(1)
		l := detectorOf(t, settings, s.batch(600))
		wantNear(t, settings, flagged(t, l, s.batch(4000)), rate, 3*math.Sqrt(rate/4000))
		state := l.State()
		wantEqual(t, "findings and rows kept out", fmt.Sprint(state.Serving.Findings, state.KeptOut < 3), "[] true")
		wantEqual(t, "the label is no feature", fmt.Sprint(featureNames(l.Model())), "[x y]")
	}
}

func TestScoresCompareAcrossUnitsAndWindows(t *testing.T) {
	var scores [][]float64
	for i, unit := range []float64{1, 1e6} {
		rows := newSensors(uint64(i)).batch(300 + 1200*i)
		x := rows.Column("x").Floats
		m := fitOf(t, specFrom(t, "task: detect"), with(without(rows, "x"), "x", func(i int) float64 { return unit * x[i] }))
		scores = append(scores, m.Predict(batchOf(floatCol("x", 0, 2*unit, 4*unit, 100*unit), floatCol("y", 500, 500, 500, 500))).Score)
	}
	for i, score := range scores[0] {
		wantNear(t, "score", scores[1][i], score, 0.08)
	}
	wantEqual(t, "they rise with strangeness", slices.IsSorted(scores[0]), true)
	wantNear(t, "far from every row", scores[0][3], 1, 1e-6)
}

func TestAFaultStaysFlaggedAndALastingChangeIsLearned(t *testing.T) {
	s := newSensors(2)
	l := detectorOf(t, "detect: {adapt_after: 500}", s.batch(1200))
	s.shift = 8
	wantEqual(t, "flagged in a fault", flagged(t, l, s.batch(400)), 1)
	wantWords(t, fmt.Sprint(l.State().Serving.Findings), "learning_paused", "many_alerts")
	s.shift = 0
	wantNear(t, "flagged after it", flagged(t, l, s.batch(300)), 0.01, 0.025)
	s.shift = 8
	wantEqual(t, "flagged when it comes again", flagged(t, l, s.batch(550)), 1)
	flagged(t, l, s.batch(700))
	wantNear(t, "flagged once it has lasted", flagged(t, l, s.batch(300)), 0.01, 0.025)

	s.shift = 0
	l = detectorOf(t, "detect: {adapt_after: 0}", s.batch(1200))
	s.shift = 8
	wantEqual(t, "with adapt_after 0 it is soon normal", flagged(t, l, s.batch(400)) < 0.5, true)
}

func TestRepeatedRowsAreNotFlaggedButADifferentOneIs(t *testing.T) {
	const n = 700
	for name, value := range map[string]func(i int) float64{
		"all alike":    func(int) float64 { return 3 },
		"two values":   func(i int) float64 { return float64(i % 2) },
		"mostly alike": func(i int) float64 { return float64(oneIf(i%20 == 0)) },
	} {
		for _, settings := range []string{"", "pool: auto"} {
			rows := batchOf(floatCol("fixed", slices.Repeat([]float64{7}, n)...), textCol("site", slices.Repeat([]string{"north"}, n)...))
			rows = with(rows, "x", value)
			l := detectorOf(t, settings, rows)
			wantEqual(t, name+": flagged", flagged(t, l, cut(rows, 0, 200)), 0)
			odd := batchOf(floatCol("x", value(1), 50, value(1), value(1)), floatCol("fixed", 7, 7, 70, 7), textCol("site", "north", "north", "north", "mars"))
			wantEqual(t, name+" "+settings, said(l.Model().Predict(odd)), "false true true true")
		}
	}
}

func TestAScoredRowIsLearnedOnlyAfterTheDelay(t *testing.T) {
	s := newSensors(3)
	state := detectorOf(t, "detect: {delay: 70}", s.batch(400)).State()
	wantEqual(t, "learned and delayed", fmt.Sprint(state.RowsSeen, state.DelayedRows), "330 70")

	l := learnerOf(t, specFrom(t, "{task: detect, detect: {learn_scored: false}}"))
	teach(t, l, without(s.batch(200), "label"))
	flagged(t, l, s.batch(200))
	wantEqual(t, "rows learned with learn_scored off", l.State().RowsSeen, 200)
}

func TestEachKeyHasItsOwnNormal(t *testing.T) {
	y, s := newYard(t, 1, "{task: detect, window: {size: 300}, detect: {delay: 0}}"), newSensors(4)
	for i := range 40 {
		s.shift = float64(10 * (i % 2))
		y.fleets[0].Await(plus(s.batch(20), textCol("machine", slices.Repeat([]string{fmt.Sprint("m", i%2)}, 20)...)).ByKey("machine"), noon)
	}
	_, err := y.fleets[0].Update(t.Context())
	y.ok(err)
	probe := batchOf(floatCol("x", 0, 10), floatCol("y", 500, 500))
	wantEqual(t, "m0", said(y.fleets[0].Model("m0").Predict(probe)), "false true")
	wantEqual(t, "m1", said(y.fleets[0].Model("m1").Predict(probe)), "true false")
}

func TestAnIntermittentFaultStaysFlagged(t *testing.T) {
	s := newSensors(5)
	l, faulty := detectorOf(t, "window: {size: 3000}", s.batch(4000)), s.batch(1500)
	for i := 0; i < faulty.Len; i += 15 {
		faulty.Column("x").Floats[i] = 7 + s.Float64()
	}
	flagged(t, l, cut(faulty, 0, 1200))
	wantEqual(t, "a fifteenth is still flagged", flagged(t, l, cut(faulty, 1200, 1500)) >= 1.0/15, true)
}

func TestABurstInOneLongMessageIsKeptOut(t *testing.T) {
	l, rows := learnerOf(t, specFrom(t, "task: detect")), newSensors(6).batch(1000)
	for i := 300; i < 400; i++ {
		rows.Column("x").Floats[i] += 10
	}
	l.Await(rows, noon)
	wantEqual(t, "flagged", strings.Count(said(teach(t, l).Predict(cut(rows, 300, 400))), "true"), 100)
}

func TestAlertsCountBeforeTheirRowsAreLearned(t *testing.T) {
	s := newSensors(7)
	l, y := detectorOf(t, "", s.batch(900)), newYard(t, 1, "task: detect")
	ofKey := func(rows Rows) {
		y.fleets[0].Await(plus(rows, textCol("machine", slices.Repeat([]string{"m0"}, rows.Len)...)).ByKey("machine"), noon)
		_, err := y.fleets[0].Update(t.Context())
		y.ok(err)
	}
	for range 10 {
		ofKey(s.batch(100))
	}
	s.shift = 50
	ofKey(s.batch(90))
	flagged(t, l, s.batch(90))
	keys, _ := y.fleets[0].Keys("", 1)
	wantWords(t, keys[0].Problem, "32 of its last 32 rows were flagged")
	for _, state := range []State{l.State(), y.fleets[0].State()} {
		wantNear(t, "share flagged", state.Metrics.AlertRate, 0.1, 0.025)
	}
}
