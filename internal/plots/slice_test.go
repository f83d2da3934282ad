package plots

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// table makes n rows with a label, and a number column for each name.
func table(n int, names []string, row func(r *rand.Rand) (values []float64, label string)) model.Rows {
	random := rand.New(rand.NewPCG(7, 7))
	rows := model.Rows{Len: n}
	for _, name := range names {
		rows.Columns = append(rows.Columns, model.Column{Name: name, Kind: model.Float})
	}
	labels := model.Column{Name: "label", Kind: model.Text}
	for range n {
		values, label := row(random)
		for j, v := range values {
			rows.Columns[j].Floats = append(rows.Columns[j].Floats, v)
		}
		labels.Texts = append(labels.Texts, label)
	}
	rows.Columns = append(rows.Columns, labels)
	return rows
}

func once(rows model.Rows) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) { yield(rows, nil) }
}

func fit(t *testing.T, rows model.Rows, kernel, method model.Choice) *model.Model {
	t.Helper()
	spec := model.DefaultSpec()
	spec.Kernel, spec.Solver = kernel, method
	m, _, err := model.Fit(t.Context(), spec, once(rows), model.FitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func cut(t *testing.T, m *model.Model, data iter.Seq2[model.Rows, error], features ...string) *Slice {
	t.Helper()
	s, err := Cut(m, View{Features: features, Data: data, Dots: 500, Nodes: 100})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// disc has one class inside another, in units that differ a hundredfold.
func disc() model.Rows {
	return table(300, []string{"volts", "rpm"}, func(r *rand.Rand) ([]float64, string) {
		x, y := r.NormFloat64(), r.NormFloat64()
		return []float64{12 + x, 3000 + 100*y}, fmt.Sprint(math.Hypot(x, y) < 1)
	})
}

// slope has two features that decide the class, and two of noise.
func slope() model.Rows {
	return table(300, []string{"noise", "minor", "hum", "major"}, func(r *rand.Rand) ([]float64, string) {
		minor, major := r.NormFloat64(), r.NormFloat64()
		return []float64{1000 * r.NormFloat64(), 5 + minor, 40 + r.NormFloat64(), major}, fmt.Sprint(3*major+minor > 0)
	})
}

func sectors(classes int) model.Rows {
	return table(100*classes, []string{"x", "y"}, func(r *rand.Rand) ([]float64, string) {
		k := r.IntN(classes)
		y, x := math.Sincos(2 * math.Pi * float64(k) / float64(classes))
		return []float64{3*x + 0.6*r.NormFloat64(), 3*y + 0.6*r.NormFloat64()}, fmt.Sprint("class ", k)
	})
}

// checkLevel asks the model itself whether the outlines lie where its score is want.
func checkLevel(t *testing.T, m *model.Model, s *Slice, rings []Ring, want float64, row func(XY) []float64) {
	t.Helper()
	var x solver.Rows
	for _, p := range slices.Concat(rings...) {
		if s.holds(p) {
			x = append(x, row(p))
		}
	}
	if len(x) < 20 {
		t.Fatalf("the outline of score %v has only %d points", want, len(x))
	}
	_, g := m.Decide(x)
	for i := range x {
		if math.Abs(math.Abs(g.At(i, 0))-want) > 0.02 {
			t.Fatalf("the outline of score %v passes %v, where the model decides %v", want, x[i], g.At(i, 0))
		}
	}
}

func TestTwoFeaturesAreExact(t *testing.T) {
	m := fit(t, disc(), "{type: rbf, gamma: 0.5}", "")
	for _, data := range []iter.Seq2[model.Rows, error]{nil, once(disc())} {
		s := cut(t, m, data)
		if s.X.Label != "volts" || s.Y.Label != "rpm" || !strings.HasPrefix(s.Caption, "Exact") {
			t.Errorf("axes %v and %v, captioned %q", s.X, s.Y, s.Caption)
		}
		if want := m.Summary().SupportVectors; len(s.Vectors) != want {
			t.Errorf("%d support vectors, want %d", len(s.Vectors), want)
		}
		for _, class := range s.Classes {
			checkLevel(t, m, s, class.Area, 0, func(p XY) []float64 { return []float64{p.X, p.Y} })
			checkLevel(t, m, s, class.Core, 1, func(p XY) []float64 { return []float64{p.X, p.Y} })
		}
		if inner := s.Classes[1]; inner.Name != "true" || math.Abs(area(inner.Area)/(100*math.Pi)-1) > 0.1 {
			t.Errorf("class %s covers %v, want true over the disc's 314", inner.Name, area(inner.Area))
		}
	}
}

func TestChosenFeaturesHoldTheRestAtTheirMeans(t *testing.T) {
	m := fit(t, slope(), "", "")
	s := cut(t, m, nil, "Major", " minor")
	if s.X.Label != "major" || s.Y.Label != "minor" || !strings.Contains(s.Caption, "other 2 features at their means") {
		t.Errorf("axes %v and %v, captioned %q", s.X, s.Y, s.Caption)
	}
	f := m.Features()
	checkLevel(t, m, s, s.Classes[0].Area, 0, func(p XY) []float64 { return []float64{f[0].Mean, p.Y, f[2].Mean, p.X} })

	if s := cut(t, m, nil, "noise", "hum"); s.crosses(s.Classes[0].Area) == strings.Contains(s.Caption, "No boundary") {
		t.Errorf("the caption %q does not match the picture", s.Caption)
	}
}

func TestBadFeatureNamesAreExplained(t *testing.T) {
	m := fit(t, mixed(), "", "")
	for names, want := range map[string]string{
		"volts,rmp":     `did you mean "rpm"?`,
		"volts":         "two different features",
		"volts,volts":   "two different features",
		"volts,site":    `name one, such as "site=`,
		"volts,sensors": `name one, such as "sensors[0]"`,
	} {
		if _, err := Model(m, nil, strings.Split(names, ",")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", names, err, want)
		}
	}
}

// mixed adds a text column and a list to disc.
func mixed() model.Rows {
	rows := disc()
	site, sensors := model.Column{Name: "site", Kind: model.Text}, model.Column{Name: "sensors", Kind: model.List, Width: 2}
	for i := range rows.Len {
		site.Texts = append(site.Texts, []string{"north", "south", "west"}[i%3])
		sensors.Floats = append(sensors.Floats, math.Sin(float64(i)), math.Cos(float64(3*i)))
	}
	rows.Columns = append(rows.Columns, site, sensors)
	return rows
}

func TestManyClassesShareOutThePlane(t *testing.T) {
	m := fit(t, sectors(5), "", "")
	s := cut(t, m, nil)
	whole := (s.X.Max - s.X.Min) * (s.Y.Max - s.Y.Min)
	sum := 0.0
	for _, class := range s.Classes {
		if all, core := area(class.Area), area(class.Core); core <= 0 || core >= all {
			t.Errorf("%s has a core of %v in an area of %v", class.Name, core, all)
		}
		sum += area(class.Area)
	}
	if math.Abs(sum/whole-1) > 0.001 {
		t.Errorf("the classes cover %v of %v", sum, whole)
	}
	seen := map[XY]bool{}
	for _, v := range s.Vectors {
		seen[v.XY] = true
	}
	if want := m.Summary().SupportVectors; len(s.Vectors) != want || len(seen) != want {
		t.Errorf("%d dots in %d places for %d support vectors", len(s.Vectors), len(seen), want)
	}
}

func TestDataIsSampledAndStraysAreCounted(t *testing.T) {
	m := fit(t, disc(), "", "")
	rows := disc()
	rows.Columns[0].Floats[0], rows.Columns[0].Floats[1] = 1e9, math.Inf(1)
	rows.Columns[2].Texts[2] = "never seen"
	s := cut(t, m, once(rows))
	if s.Usable != 299 || s.Outside != 1 || len(s.Data) != 298 || s.X.Max > 20 || s.Data[0].Class != -1 {
		t.Errorf("%d usable, %d outside, %d drawn, up to %v, the first of class %d", s.Usable, s.Outside, len(s.Data), s.X.Max, s.Data[0].Class)
	}

	// The rows rise, so a sample of the first ones would be low.
	rising := 0.0
	long := table(10_000, []string{"volts", "rpm"}, func(*rand.Rand) ([]float64, string) {
		rising++
		return []float64{rising, 3000}, "true"
	})
	s = cut(t, m, once(long))
	mean := 0.0
	for _, d := range s.Data {
		mean += d.X / 500
	}
	if s.Usable != 10_000 || len(s.Data) != 500 || math.Abs(mean-5000) > 500 {
		t.Errorf("%d of %d rows drawn, with the mean %v", len(s.Data), s.Usable, mean)
	}
}

func TestSupportVectorsAreThinnedAsTheRowsAre(t *testing.T) {
	noise := table(2000, []string{"a", "b"}, func(r *rand.Rand) ([]float64, string) {
		a := r.NormFloat64()
		return []float64{a, r.NormFloat64()}, fmt.Sprint(a+r.NormFloat64() > 0)
	})
	m := fit(t, noise, "", "")
	s := cut(t, m, once(noise))
	drawn, all := float64(len(s.Vectors))/float64(len(s.Data)), float64(m.Summary().SupportVectors)/2000
	if math.Abs(drawn-all) > 0.02 {
		t.Errorf("support vectors are %.2f of the dots, and %.2f of the rows", drawn, all)
	}
}
