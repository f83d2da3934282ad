package model

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2025, 5, 1, 12, 0, 0, 0, time.UTC)

func floatCol(name string, values ...float64) Column {
	return Column{Name: name, Kind: Float, Floats: values}
}
func intCol(name string, values ...int64) Column { return Column{Name: name, Kind: Int, Ints: values} }
func textCol(name string, values ...string) Column {
	return Column{Name: name, Kind: Text, Texts: values}
}

func listCol(name string, width int, values ...float64) Column {
	return Column{Name: name, Kind: List, Width: width, Floats: values}
}

// batchOf takes its length from the first column.
func batchOf(columns ...Column) Rows {
	c := columns[0]
	return Rows{Len: max(len(c.Ints), len(c.Texts), len(c.Floats)/max(c.Width, 1)), Columns: columns}
}

// cut returns rows lo to hi of a batch without faults.
func cut(rows Rows, lo, hi int) Rows {
	part := Rows{Len: hi - lo}
	for _, c := range rows.Columns {
		switch width := max(c.Width, 1); c.Kind {
		case Float, List:
			c.Floats = c.Floats[lo*width : hi*width]
		case Text:
			c.Texts = c.Texts[lo:hi]
		default:
			c.Ints = c.Ints[lo:hi]
		}
		if c.Null != nil {
			c.Null = c.Null[lo:hi]
		}
		part.Columns = append(part.Columns, c)
	}
	return part
}

// oneByOne cuts batches into their rows.
func oneByOne(batches ...Rows) (all []Rows) {
	for _, rows := range batches {
		for i := range rows.Len {
			all = append(all, cut(rows, i, i+1))
		}
	}
	return all
}

// clouds makes rows of overlapping classes round a circle, with ids that count up.
type clouds struct {
	*rand.Rand
	next  int64
	shift float64 // added to x
}

func newClouds(seed uint64) *clouds { return &clouds{Rand: rand.New(rand.NewPCG(seed, 1))} }

func (c *clouds) batch(n int, classes ...int64) Rows {
	id, x, y, label := intCol("id"), floatCol("x"), floatCol("y"), intCol("label")
	for range n {
		class := classes[c.IntN(len(classes))]
		sin, cos := math.Sincos(1.3 * float64(class))
		id.Ints, label.Ints = append(id.Ints, c.next), append(label.Ints, class)
		x.Floats, y.Floats = append(x.Floats, c.shift+2*cos+c.NormFloat64()), append(y.Floats, 100*(2*sin+c.NormFloat64()))
		c.next++
	}
	return batchOf(id, x, y, label)
}

// specOf is the default Spec with these choices.
func specOf(scaler, kernel, solver Choice) Spec {
	spec := DefaultSpec()
	spec.Scaler, spec.Kernel, spec.Solver = scaler, kernel, solver
	return spec
}

func learnerOf(t testing.TB, spec Spec) *Learner {
	t.Helper()
	l, err := NewLearner(spec)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// teach learns batches that must be accepted whole, and updates.
func teach(t testing.TB, l *Learner, batches ...Rows) *Model {
	t.Helper()
	for _, rows := range batches {
		if report := l.Learn(rows, noon); len(report.Refused) > 0 {
			t.Fatalf("refused: %+v", report.Refused)
		}
	}
	m, err := l.Update(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func tryFit(t testing.TB, spec Spec, options FitOptions, batches ...Rows) (*Model, Report, error) {
	return Fit(t.Context(), spec, func(yield func(Rows, error) bool) {
		for _, rows := range batches {
			if !yield(rows, nil) {
				return
			}
		}
	}, options)
}

func fitOf(t testing.TB, spec Spec, batches ...Rows) *Model {
	t.Helper()
	m, _, err := tryFit(t, spec, FitOptions{}, batches...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// said joins the predicted classes with spaces, and has ? for a BadRow.
func said(p Predictions) string {
	words := make([]string, len(p.Class))
	for i, class := range p.Class {
		if words[i] = "?"; class >= 0 {
			words[i] = p.Classes[class]
		}
	}
	return strings.Join(words, " ")
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantNear(t testing.TB, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s: got %v, want %v within %v", what, got, want, within)
	}
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not say %q", text, word)
		}
	}
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one that says %q", words)
	}
	wantWords(t, err.Error(), words...)
}

// wantRefusal expects one group of refused rows.
func wantRefusal(t testing.TB, report Report, code string, count int, words ...string) {
	t.Helper()
	if len(report.Refused) != 1 || report.Refused[0].Code != code || report.Refused[0].Count != count {
		t.Fatalf("refused %+v, want %d of %s", report.Refused, count, code)
	}
	wantWords(t, report.Refused[0].Reason, words...)
}
