package suspect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

// warningsOf takes every column of a file but its label for a feature.
func warningsOf(t testing.TB, path, content string) string {
	t.Helper()
	file, err := arrowio.Open(path, arrowio.FileOptions{Stdin: strings.NewReader(content)})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	sample := New(model.DefaultSpec())
	var uses []model.ColumnUse
	for rows, err := range sample.Watch(file.Rows()) {
		if err != nil {
			t.Fatal(err)
		}
		uses = nil
		for _, c := range rows.Columns {
			if c.Name != "label" {
				uses = append(uses, model.ColumnUse{Name: c.Name, Features: 1})
			}
		}
	}
	return strings.Join(sample.Warnings(uses), "\n")
}

func table(name string, rows int, row func(i int) (cell, label any)) string {
	var b strings.Builder
	b.WriteString(name + ",label\n")
	for i := range rows {
		cell, label := row(i)
		fmt.Fprintf(&b, "%v,%v\n", cell, label)
	}
	return b.String()
}

func TestLeaks(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for name, c := range map[string]struct {
		rows  int
		leaks bool
		row   func(i int) (cell, label any)
	}{
		"the label in other words": {100, true, func(i int) (any, any) { return []string{"yes", "no"}[i%2], i % 2 }},
		"several codes a class":    {500, true, func(i int) (any, any) { return i % 12, i % 3 }},
		"a threshold":              {5000, true, func(int) (any, any) { x := r.NormFloat64(); return x, x > 1 }},
		"bands":                    {5000, true, func(int) (any, any) { x := 4 * r.Float64(); return x, "cadb"[int(x)] }},
		"a few slips":              {1000, true, func(i int) (any, any) { return i%2 == 0 != (i%250 == 0), i % 2 }},
		"a rare class, last":       {50_000, true, func(i int) (any, any) { return i >= 49_970, i / 49_970 }},
		"filled in for one class":  {500, true, func(i int) (any, any) { return []float64{math.NaN(), r.Float64()}[i%2], i % 2 }},
		"a strong feature":         {5000, false, func(i int) (any, any) { return r.NormFloat64() + float64(i%2)*3.5, i % 2 }},
		"noise and a rare class":   {50_000, false, func(i int) (any, any) { return r.Float64(), i%1000 == 0 }},
		"a text for each row":      {500, false, func(i int) (any, any) { return fmt.Sprint("note ", i), i % 2 }},
		"a clock and long runs":    {5000, false, func(i int) (any, any) { return i, i / 1000 % 2 }},
		"too few rows":             {20, false, func(i int) (any, any) { return i % 2, i % 2 }},
		"one class":                {500, false, func(int) (any, any) { return 1, 1 }},
	} {
		got := warningsOf(t, "-", table("x", c.rows, c.row))
		if strings.Contains(got, `column "x" alone gives the label`) != c.leaks {
			t.Errorf("%s: the warnings are %q", name, got)
		}
	}
}

func TestIDs(t *testing.T) {
	distinct := func(i int) (any, any) { return 1<<60 + i*7919%3001, i % 2 }
	for name, isID := range map[string]bool{
		"RespondentID": true, "customer_id": true, "userid": true, "Order No.": true, "id_client": true, "RowNumber": true, "id2": true,
		"amount_paid": false, "uric acid": false, "number_of_calls": false, "width": false, "income": false,
	} {
		if got := warningsOf(t, "-", table(name, 3000, distinct)); strings.Contains(got, fmt.Sprintf("column %q looks like an id", name)) != isID {
			t.Errorf("%s: the warnings are %q", name, got)
		}
	}
	for name, row := range map[string]func(int) (any, any){
		"one repeats": func(i int) (any, any) { return i % 2999, i % 2 },
		"fractions":   func(i int) (any, any) { return float64(i) + 0.5, i % 2 },
	} {
		if got := warningsOf(t, "-", table("store_id", 3000, row)); got != "" {
			t.Errorf("%s: the warnings are %q", name, got)
		}
	}
}

func TestNoAlarmOnOrdinaryData(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(shareddata.Path(t, "data"), "*.csv.gz"))
	if len(paths) == 0 {
		t.Fatal("there are no data sets")
	}
	for _, path := range paths {
		if got := warningsOf(t, path, ""); got != "" {
			t.Errorf("%s: %s", filepath.Base(path), got)
		}
	}
}

func BenchmarkSample(b *testing.B) {
	const rows, width = 20_000, 100
	r := rand.New(rand.NewPCG(5, 6))
	batch := model.Rows{Len: rows, Columns: []model.Column{{Name: "label", Kind: model.Int}}}
	var uses []model.ColumnUse
	for i := range rows {
		batch.Columns[0].Ints = append(batch.Columns[0].Ints, int64(i%2))
	}
	for j := range width {
		c := model.Column{Name: fmt.Sprint("x", j), Kind: model.Float}
		for range rows {
			c.Floats = append(c.Floats, r.NormFloat64())
		}
		batch.Columns, uses = append(batch.Columns, c), append(uses, model.ColumnUse{Name: c.Name, Features: 1})
	}
	for b.Loop() {
		sample := New(model.DefaultSpec())
		sample.add(batch)
		sample.Warnings(uses)
	}
}

func TestTheKeyIsNeitherALeakNorAnID(t *testing.T) {
	for name, keyOf := range map[string]func(row int64) int64{"leak": func(row int64) int64 { return row % 2 }, "id": func(row int64) int64 { return row }} {
		keys, labels := model.Column{Name: "machine_id", Kind: model.Int}, model.Column{Name: "label", Kind: model.Int}
		for row := range int64(200) {
			keys.Ints, labels.Ints = append(keys.Ints, keyOf(row)), append(labels.Ints, row%2)
		}
		for key, want := range map[string]int{"": 1, "machine_id": 0} {
			spec := model.DefaultSpec()
			spec.Columns.Key = key
			sample := New(spec)
			sample.add(model.Rows{Len: 200, Columns: []model.Column{keys, labels}})
			if got := sample.Warnings([]model.ColumnUse{{Name: keys.Name, Features: 1}}); len(got) != want {
				t.Errorf("%s, with the key %q: %q", name, key, got)
			}
		}
	}
}
