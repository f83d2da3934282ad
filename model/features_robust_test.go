package model

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func robustSpec(window Choice) Spec {
	spec := specOf("robust", "", "")
	spec.Window = window
	return spec
}

func accuracyOn(m *Model, rows Rows) float64 {
	p, right := m.Predict(rows), 0
	for i, label := range rows.Column("label").Ints {
		right += oneIf(p.Class[i] >= 0 && p.Classes[p.Class[i]] == fmt.Sprint(label))
	}
	return float64(right) / float64(rows.Len)
}

func TestRobustCompression(t *testing.T) {
	count := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
	for name, c := range map[string]struct {
		values []float64
		want   Compression
	}{
		"even":          {count, Compression{1, 13, 7, 6 / 1.35}},
		"wild":          {append(count[:12:12], 1e9), Compression{1, 32, 7, 6 / 1.35}},
		"flag":          {append(make([]float64, 18), 1, 1), Compression{0, 1, 0, 0.1}},
		"flag and wild": {append(make([]float64, 398), 1, 1e9), Compression{0, 2, 0, 3.0 / 400}},
		"constant":      {[]float64{4, 4}, Compression{4, 4, 4, 1}},
	} {
		sample := describeValues(c.values, 0, 0)
		sample.Values = slices.Values(c.values)
		wantEqual(t, name, fmt.Sprintf("%.6g", robustScaler{}.Compress(sample)), fmt.Sprintf("%.6g", c.want))
	}
}

func TestOneWildCellDoesNotHarmARobustModel(t *testing.T) {
	c := newClouds(1)
	train, test := c.batch(100, 0, 3), c.batch(2000, 0, 3)
	clean := accuracyOn(fitOf(t, robustSpec(""), train), test)
	train.Column("x").Floats[40] = 1e9
	m := fitOf(t, robustSpec(""), train)
	wantNear(t, "accuracy", accuracyOn(m, test), clean, 0.01)
	if harmed := accuracyOn(fitOf(t, DefaultSpec(), train), test); harmed > clean-0.1 {
		t.Errorf("the cell is too tame to test with: the standard scaler gets %v, against %v", harmed, clean)
	}
	x := m.Features()[0]
	wantNear(t, "the mean that fills gaps", x.Mean, 0.3, 0.6)
	p := m.Predict(batchOf(floatCol("x", 1e9, x.Compression.Max, math.NaN(), x.Mean, math.Inf(1)), floatCol("y", 0, 0, 0, 0, 0)))
	wantNear(t, "a wild cell scores as the end of the range", p.Score[0], p.Score[1], 1e-4)
	wantNear(t, "a gap scores as the mean", p.Score[2], p.Score[3], 1e-4)
	wantEqual(t, "statuses", slices.Equal(p.Status, []RowStatus{OK, OK, Imputed, OK, BadRow}), true)
}

func TestARobustWindowIsRescaledByDriftAlone(t *testing.T) {
	even := func(i int) float64 { return float64(i % 10) }
	flag := func(i int) float64 { return float64(i % 2) }
	constant := func(int) float64 { return 0.3 }
	wild := func(usual func(int) float64) func(int) float64 {
		return func(i int) float64 { return usual(i) + 1e9*float64(oneIf(i == 250)) }
	}
	for name, change := range map[string]struct {
		before, after func(int) float64
		drifts        bool
	}{
		"a wild cell comes and goes": {even, wild(even), false},
		"in a constant":              {constant, wild(constant), false},
		"a wild cell leaves":         {func(i int) float64 { return wild(even)(i + 200) }, even, false},
		"shift":                      {even, func(i int) float64 { return even(i) + 3 }, true},
		"narrower":                   {even, func(i int) float64 { return 4 + flag(i) }, true},
		"a constant moves":           {constant, even, true},
		"clamping hides the change":  {flag, func(i int) float64 { return 50 * flag(i) }, true},
	} {
		l, c := learnerOf(t, robustSpec("{size: 200}")), newClouds(1)
		l.Learn(with(c.batch(200, 0, 1), "z", change.before), noon)
		for first := 200; first < 600; first += 20 {
			l.Learn(with(c.batch(20, 0, 1), "z", func(i int) float64 { return change.after(first + i) }), noon)
		}
		wantEqual(t, name, l.State().Rescales > 1, change.drifts)
	}
}

func TestARobustWindowIsRescaledAtMostOnceAQuarter(t *testing.T) {
	l, c := learnerOf(t, robustSpec("{size: 200}")), newClouds(1)
	l.Learn(with(c.batch(200, 0, 1), "z", func(int) float64 { return 0 }), noon)
	for batch := range 20 {
		l.Learn(with(c.batch(10, 0, 1), "z", func(int) float64 { return math.Pow(10, float64(batch)) }), noon)
	}
	wantEqual(t, "rescales", l.State().Rescales, 1+4)
}

func TestClampingCanBeLeftOut(t *testing.T) {
	l := learnerOf(t, robustSpec(""))
	l.data[0].features.unclamped = true
	data, _ := teach(t, l, newClouds(1).batch(100, 0, 1)).MarshalBinary()
	m, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	x, point := m.Features()[0], make([]float64, 2)
	m.frozen.point(point, &example{numbers: []float64{1e9, 0}})
	wantNear(t, "the point", point[0], (math.Asinh((1e9-x.Compression.Centre)/x.Compression.Spread)-x.Scaling.Centre)*x.Scaling.Factor, 1e-6)
	wantEqual(t, "the range shown", x.Compression.Max, math.Inf(1))
}

func TestARobustModelIsNotPassedOffAsPlain(t *testing.T) {
	m := fitOf(t, specOf("robust", "linear", ""), newClouds(1).batch(50, 0, 1))
	_, err := m.ExportLIBSVM()
	wantError(t, err, "robust", "scaler: standard")
	wantEqual(t, "weights in the user's units", len(m.Weights()), 0)
}

func BenchmarkScale(b *testing.B) {
	const rows, width = 200, 100
	c := newClouds(1)
	for name, value := range map[string]func() float64{
		"normal": c.NormFloat64, "flags": func() float64 { return float64(oneIf(c.IntN(20) == 0)) },
	} {
		values, point := make([]float64, rows*width), make([]float64, width)
		for i := range values {
			values[i] = value()
		}
		batch := batchOf(listCol("x", width, values...), *c.batch(rows, 0, 1).Column("label"))
		for _, scaler := range []Choice{"standard", "robust"} {
			frozen := fitOf(b, specOf(scaler, "", ""), batch).frozen
			b.Run(name+"/"+string(scaler), func(b *testing.B) {
				for b.Loop() {
					for numbers := range slices.Chunk(values, width) {
						frozen.scale(point, numbers)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(values)), "ns/cell")
			})
		}
	}
}
