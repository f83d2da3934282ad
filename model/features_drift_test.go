package model

import (
	"math"
	"slices"
	"testing"
)

// with adds a column, whose cells come from value.
func with(rows Rows, name string, value func(i int) float64) Rows {
	c := floatCol(name)
	for i := range rows.Len {
		c.Floats = append(c.Floats, value(i))
	}
	rows.Columns = append(slices.Clone(rows.Columns), c)
	return rows
}

func windowOf(t *testing.T, size string) *Learner {
	spec := DefaultSpec()
	spec.Window = Choice("{size: " + size + "}")
	return learnerOf(t, spec)
}

func TestAConstantColumnIsHarmlessUntilItMoves(t *testing.T) {
	l, c := windowOf(t, "100"), newClouds(1)
	rows, tenth := c.batch(100, 0, 1), 0.1
	// These differ in their last bit.
	m := teach(t, l, with(rows, "z", func(i int) float64 { return []float64{0.3, tenth * 3}[i%2] }))
	wantNear(t, "objective", m.summary.Objective/fitOf(t, DefaultSpec(), rows).summary.Objective, 1, 1e-4)
	wantEqual(t, "with z far off", said(m.Predict(with(rows, "z", func(int) float64 { return 1e6 }))),
		said(m.Predict(with(rows, "z", func(int) float64 { return 0.3 }))))

	rows = c.batch(100, 0, 1)
	labels := rows.Column("label").Ints
	rows = with(rows, "z", func(i int) float64 { return 0.3 + 1e-6*float64(labels[i]) })
	teach(t, l, rows)
	teach(t, l, cut(rows, 0, 1))
	p := l.Model().Predict(rows)
	for i, label := range labels {
		wantEqual(t, "once z tells the classes apart", p.Class[i], int(label))
	}
}

func TestASensorThatSpikesAndSticks(t *testing.T) {
	l, c := windowOf(t, "100"), newClouds(1)
	feed := func(batches int, value func(int) float64) Feature {
		for range batches {
			teach(t, l, with(c.batch(10, 0, 1), "z", value))
		}
		return l.Model().Features()[2]
	}
	noise := func(int) float64 { return 20 + c.NormFloat64() }
	feed(10, noise)
	if z := feed(1, func(i int) float64 { return []float64{20.1, 1e12}[oneIf(i == 4)] }); z.Deviation < 1e10 {
		t.Errorf("with the spike: %+v", z)
	}
	if z := feed(10, func(int) float64 { return 20.1 }); z.Scaling != (Scaling{Centre: 20.1}) {
		t.Errorf("stuck: %+v", z)
	}
	rescales := l.State().Rescales
	feed(10, func(int) float64 { return 20.1 })
	wantEqual(t, "rescales while stuck", l.State().Rescales, rescales)
	wantNear(t, "deviation once it moves", feed(10, noise).Deviation, 1, 0.55)
}

func TestScalingStaysFrozenUntilTheWindowDrifts(t *testing.T) {
	for _, change := range []struct {
		name          string
		shift, spread float64
		rescales      int64
	}{
		{"steady", 0, 1, 1}, {"small shift", 0.4, 1, 1}, {"shift", 0.6, 1, 2},
		{"a little wider", 0, 1.9, 1}, {"wider", 0, 2.1, 2}, {"a little narrower", 0, 0.55, 1}, {"narrower", 0, 0.45, 2},
	} {
		l, c := windowOf(t, "400"), newClouds(1)
		for _, z := range [][2]float64{{0, 1}, {change.shift, change.spread}} {
			l.Learn(with(c.batch(400, 0, 1), "z", func(i int) float64 { return 1.7e9 + z[0] + z[1]*float64(i%2*2-1) }), noon)
		}
		wantEqual(t, change.name, l.State().Rescales, change.rescales)
	}
}

func TestUnscaledRowsKeepTheirWarmSolverThroughDrift(t *testing.T) {
	for kernel, warm := range map[Choice]bool{"{gamma: 0.001}": true, "{gamma: auto}": false} {
		l, c := learnerOf(t, specOf("none", kernel, "")), newClouds(1)
		teach(t, l, c.batch(100, 0, 1))
		pair := l.members[0].task.problems.(*classifier).pairs[0]
		c.shift = 1000
		m := teach(t, l, c.batch(60, 0, 1))
		wantEqual(t, string(kernel), l.members[0].task.problems.(*classifier).pairs[0] == pair, warm)
		wantNear(t, "the mean that fills gaps", m.Features()[0].Mean, 375, 3)
	}
}

func TestAClockAmongTheFeaturesIsNamed(t *testing.T) {
	for name, clock := range map[string]struct {
		value  func(row int) float64
		warned bool
	}{
		"counter":     {func(row int) float64 { return float64(row) }, true},
		"date":        {func(row int) float64 { return float64(row / 48) }, true},
		"time of day": {func(row int) float64 { return float64(row % 48) }, false},
		"constant":    {func(int) float64 { return 7 }, false},
		"wave":        {func(row int) float64 { return math.Sin(float64(row) / 9) }, false},
	} {
		l, c := windowOf(t, "100"), newClouds(1)
		var warnings []string
		for batch := range 30 {
			rows := with(c.batch(50, 0, 1), name, func(i int) float64 { return clock.value(50*batch + i) })
			warnings = append(warnings, l.Learn(rows, noon).Warnings...)
		}
		if wantEqual(t, name, len(warnings), oneIf(clock.warned)); len(warnings) > 0 {
			wantWords(t, warnings[0], name, "columns.ignore")
			wantWords(t, l.State().Columns[2].Note, "clock")
		}
	}
}
