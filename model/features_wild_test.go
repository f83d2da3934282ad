package model_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

// wildWarnings returns those that a default Learner gives on the batches.
func wildWarnings(t *testing.T, batches []model.Rows) (warnings []string) {
	l, err := model.NewLearner(model.DefaultSpec())
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range batches {
		report := l.Learn(rows, time.Time{})
		if report.Accepted == 0 {
			t.Fatalf("refused: %+v", report.Refused)
		}
		warnings = append(warnings, report.Warnings...)
	}
	return slices.DeleteFunc(warnings, func(w string) bool { return !strings.Contains(w, "wild value") })
}

func TestOneWildCellIsNamed(t *testing.T) {
	delay := func(r *rand.Rand) float64 { return math.Round(40*r.ExpFloat64() - 20) }
	flag := func(r *rand.Rand) float64 { return float64(r.IntN(2)) }
	for _, c := range []struct {
		draw func(*rand.Rand) float64
		cell float64
		at   []int
		says string
	}{
		{(*rand.Rand).NormFloat64, 1e9, []int{1500}, "labelled row 1500 has 1e+09"},
		{(*rand.Rand).NormFloat64, -9999, []int{0}, "labelled row 0 has -9999"},
		{delay, 99999, []int{700}, "has 99999"},
		{delay, 99999, []int{701, 702, 703}, "has 99999"},
		{flag, 1e9, []int{700}, "has 1e+09"},
		{delay, 1300, []int{700}, ""},
		{flag, 100, []int{700}, ""},
		{func(*rand.Rand) float64 { return 0 }, 5000, []int{700}, ""},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var batches []model.Rows
		for first := 0; first < 2000; first += 50 {
			x, label := model.Column{Name: "x", Kind: model.Float}, model.Column{Name: "label", Kind: model.Int}
			for i := first; i < first+50; i++ {
				v := c.draw(random)
				if slices.Contains(c.at, i) {
					v = c.cell
				}
				x.Floats, label.Ints = append(x.Floats, v), append(label.Ints, int64(i%2))
			}
			batches = append(batches, model.Rows{Len: 50, Columns: []model.Column{x, label}})
		}
		got := wildWarnings(t, batches)
		if c.says == "" && len(got) > 0 || c.says != "" && (len(got) != 1 || !strings.Contains(got[0], `column "x"`) || !strings.Contains(got[0], c.says)) {
			t.Errorf("%v in rows %v: got %q, want %q", c.cell, c.at, got, c.says)
		}
	}
}

func TestRealStreamsHaveNoWildCellUntilOneIsPlanted(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(shareddata.Path(t, "data/README.md")), "*.gz"))
	for _, file := range files {
		name := filepath.Base(file)
		var batches []model.Rows
		for rows := range sharedRows(t, "data/"+name, 50, 50_000) {
			*rows.Column("label") = model.Column{Name: "label", Kind: model.Int, Ints: make([]int64, rows.Len)} // some are quantities
			batches = append(batches, rows)
		}
		if got := wildWarnings(t, batches); len(got) > 0 {
			t.Errorf("%s: %q", name, got)
		}
		if delays := batches[len(batches)/2].Column("dep_delay"); delays != nil {
			*delays = model.Column{Name: delays.Name, Kind: model.Int, Ints: append(make([]int64, 49), 99999)}
			if got := wildWarnings(t, batches); len(got) != 1 || !strings.Contains(got[0], `"dep_delay"`) || !strings.Contains(got[0], "99999") {
				t.Errorf("%s, with a delay of 99999: %q", name, got)
			}
		}
	}
}
