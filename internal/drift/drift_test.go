package drift

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
)

// sensors has columns of each awkward sort, from a row on.
func sensors(r *rand.Rand, from, n int) model.Rows {
	rows := model.Rows{Len: n}
	for _, c := range []struct {
		name string
		cell func(row int) float64
	}{
		{"normal", func(int) float64 { return 20 + r.NormFloat64() }},
		{"cauchy", func(int) float64 { return r.NormFloat64() / r.NormFloat64() }},
		{"amount", func(int) float64 { return math.Exp(2 * r.NormFloat64()) }},
		{"flag", func(int) float64 { return math.Floor(r.Float64() + 0.15) }},
		{"rare flag", func(int) float64 { return math.Floor(r.Float64() + 0.003) }},
		{"clock", func(row int) float64 { return float64(row) }},
		{"shift", func(row int) float64 { return float64(row / 330 % 3) }},
		{"gappy", func(int) float64 { return math.Sqrt(r.Float64() - 0.4) }},
	} {
		column := model.Column{Name: c.name, Kind: model.Float}
		for row := range n {
			column.Floats = append(column.Floats, c.cell(from+row))
		}
		rows.Columns = append(rows.Columns, column)
	}
	site, user := model.Column{Name: "site", Kind: model.Text}, model.Column{Name: "user", Kind: model.Text}
	list := model.Column{Name: "list", Kind: model.List, Width: 2}
	for range n {
		site.Texts, user.Texts = append(site.Texts, fmt.Sprint("site", r.IntN(5))), append(user.Texts, fmt.Sprint(r.IntN(400)))
		list.Floats = append(list.Floats, r.NormFloat64(), r.NormFloat64())
	}
	rows.Columns = append(rows.Columns, site, user, list)
	return rows
}

func changesOf(window, scored model.Rows) (texts []string) {
	var uses []model.ColumnUse
	for _, c := range window.Columns {
		uses = append(uses, model.ColumnUse{Name: c.Name, Features: 1, Use: map[model.Kind]string{model.Float: "number", model.Text: "text", model.List: "list"}[c.Kind]})
	}
	var recent Recent
	recent.Watch(uses)
	recent.Add(scored, make([]model.RowStatus, scored.Len))
	recent.Watch(uses)
	for _, change := range Compare(Profile(window), recent.Summaries()) {
		texts = append(texts, change.Text)
	}
	return texts
}

func TestRowsLikeTheWindowsRaiseNoAlarm(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		if changes := changesOf(sensors(r, int(seed), 1000), sensors(r, 3000+int(seed), 100+r.IntN(200))); changes != nil {
			t.Fatalf("seed %d: %q", seed, changes)
		}
	}
}

func TestEachFaultNamesItsColumn(t *testing.T) {
	each := func(change func(float64) float64) func(*model.Column) {
		return func(c *model.Column) {
			for i, v := range c.Floats {
				c.Floats[i] = change(v)
			}
		}
	}
	times := func(factor float64) func(*model.Column) { return each(func(v float64) float64 { return v * factor }) }
	for _, fault := range []struct {
		column, want string
		spoil        func(*model.Column)
	}{
		{"normal", "is mostly 6", each(func(v float64) float64 { return 32 + 1.8*v })},
		{"normal", "is stuck at 20", each(func(float64) float64 { return 20 })},
		{"normal", "is missing in 100%", func(c *model.Column) { c.Name = "renamed" }},
		{"cauchy", "is mostly -", times(1000)},
		{"amount", "is mostly", times(1000)},
		{"amount", "to 0.01", times(0.001)},
		{"list", "a length of mostly", times(60)},
		{"site", "usual categories in 0%", func(c *model.Column) {
			for i, text := range c.Texts {
				c.Texts[i] = strings.ToUpper(text)
			}
		}},
	} {
		r := rand.New(rand.NewPCG(1, 0))
		window, scored := sensors(r, 0, 1000), sensors(r, 1000, 200)
		fault.spoil(scored.Column(fault.column))
		if changes := changesOf(window, scored); len(changes) != 1 || !strings.Contains(changes[0], fault.want) || !strings.Contains(changes[0], `"`+fault.column+`"`) {
			t.Errorf("%s, %s: %q", fault.column, fault.want, changes)
		}
	}
}

func TestASparseListIsWatchedByItsLength(t *testing.T) {
	lists := func(width int, scale float64) model.Rows {
		c := model.Column{Name: "v", Kind: model.SparseList, Width: width, Sparse: true, Entries: &model.Entries{}}
		for row := range 400 {
			c.Entries.Append([]int32{int32(width - 1)}, []float64{scale * float64(1+row%7)})
		}
		return model.Rows{Len: 400, Columns: []model.Column{c}}
	}
	window := Interleave([]model.Rows{lists(1e6, 1), lists(2e9, 1)})
	if window.Len != 800 || window.Columns[0].Width != 2e9 {
		t.Fatalf("the windows give %d rows of width %d", window.Len, window.Columns[0].Width)
	}
	if same, longer := changesOf(window, lists(5, 1)), changesOf(window, lists(5, 100)); len(same) > 0 || len(longer) != 1 || !strings.Contains(longer[0], "a length of") {
		t.Errorf("got %q and %q", same, longer)
	}
}
