package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func usesOf(columns []ColumnUse) string {
	var words []string
	for _, c := range columns {
		words = append(words, fmt.Sprintf("%s:%s:%d", c.Name, c.Use, c.Features))
	}
	return strings.Join(words, " ")
}

func TestTheFirstBatchChoosesTheFeatures(t *testing.T) {
	index := intCol("index", 0, 1)
	index.Index = true
	rows := batchOf(intCol("id", 1, 2), floatCol("x", 0, 1), textCol("site", "n", "s"), listCol("v", 2, 1, 2, 3, 4), index,
		Column{Name: "at", Kind: Timestamp, Ints: []int64{1e9, 2e9}}, Column{Name: "blob", Kind: Other, Type: "binary"},
		floatCol("Junk", 1, 2), intCol("label", 0, 1))
	spec := DefaultSpec()
	spec.Columns.Ignore = []string{"junk"}
	wantEqual(t, "by default", usesOf(fitOf(t, spec, rows).Columns()),
		"x:number:1 site:text:2 v:list:2 id:id:0 index:unused:0 at:unused:0 blob:unused:0 Junk:unused:0 label:label:0")

	spec.Columns.Features = []string{"at", "index"}
	m := fitOf(t, spec, rows)
	wantEqual(t, "named", usesOf(m.Columns()[:3]), "at:number:1 index:number:1 id:id:0")
	wantEqual(t, "a timestamp's mean, in seconds", m.Features()[0].Mean, 1.5)

	for feature, says := range map[string]string{"blob": "binary", "sit": `did you mean "site"`} {
		spec.Columns.Features = []string{feature}
		_, _, err := tryFit(t, spec, FitOptions{}, rows)
		wantError(t, err, says, "columns.features")
	}
	_, _, err := tryFit(t, DefaultSpec(), FitOptions{}, batchOf(intCol("label", 0, 1)))
	wantError(t, err, "no column can be a feature")
}

func TestColumnsMatchByNameAndValue(t *testing.T) {
	rows := Rows{Len: 4, Columns: []Column{intCol("label", 0, 0, 1, 1)}}
	for j := range 50 {
		rows = with(rows, fmt.Sprint("c", j), func(i int) float64 { return float64(i * j % 5) })
	}
	m := fitOf(t, DefaultSpec(), rows)
	other := Rows{Len: 4}
	for _, c := range slices.Backward(rows.Columns[1:]) {
		other.Columns = append(other.Columns, intCol(" "+strings.ToUpper(c.Name), int64(c.Floats[0]), int64(c.Floats[1]), int64(c.Floats[2]), int64(c.Floats[3])))
	}
	wantEqual(t, "predictions", fmt.Sprint(m.Predict(other)), fmt.Sprint(m.Predict(rows)))

	twins := batchOf(intCol("label", 0, 1), floatCol("t", 0, 1), floatCol("T", 5, 3))
	p := fitOf(t, DefaultSpec(), twins).Predict(batchOf(floatCol("t", 0)))
	wantWords(t, p.Reasons[0], `no column "T"`)
}

func TestABatchThatDoesNotFitIsAllBadRows(t *testing.T) {
	l := learnerOf(t, DefaultSpec())
	label, temp, v := intCol("label", 0, 1), floatCol("temp", 0, 1), listCol("v", 1, 0, 1)
	m := teach(t, l, batchOf(label, temp, v))
	for says, rows := range map[string]Rows{
		`column "temp" is text here but was a number`: batchOf(label, textCol("temp", "a", "b"), v),
		`there is no column "temp"`:                   batchOf(label, v),
		"a list of 2 numbers here":                    batchOf(label, temp, listCol("v", 2, 1, 2, 3, 4)),
		"too few values":                              batchOf(label, floatCol("temp", 1), v),
	} {
		p := m.Predict(rows)
		wantEqual(t, says, said(p), "? ?")
		wantWords(t, p.Reasons[1], says)
		wantRefusal(t, l.Learn(rows, noon), "bad_columns", 2, says)
	}
}

func TestAColumnThatStartsEmptyIsUsedOnceItHasValues(t *testing.T) {
	l := learnerOf(t, DefaultSpec())
	label, x := intCol("label", 0, 1), floatCol("x", 1, 2)
	first := teach(t, l, batchOf(label, Column{Name: "n"}, Column{Name: "s"}, x))
	later := batchOf(label, floatCol("n", 5, 7), textCol("s", "a", "b"), x)
	wantEqual(t, "the first model, on later rows", said(first.Predict(later)), "0 1")
	m := teach(t, l, later)
	wantEqual(t, "columns", usesOf(m.Columns()), "n:number:1 s:text:2 x:number:1 label:label:0")
	wantEqual(t, "means", [2]float64{m.Features()[0].Mean, m.Features()[1].Mean}, [2]float64{6, 1.5})
}

func sparseCol(fromZero bool, width int, values ...float64) Column {
	c := listCol("features", width, values...)
	c.Sparse, c.FromZero = true, fromZero
	return c
}

func TestSparseListsGoOnWithZeros(t *testing.T) {
	spec, label := specOf("none", "{gamma: 0.5}", ""), intCol("label", 0, 1, 1)
	narrow := fitOf(t, spec, batchOf(label, sparseCol(false, 2, 1, 0, 0, 1, 0, 2)))
	// The same rows, with room for the indices 0 and 3.
	padded := fitOf(t, spec, batchOf(label, listCol("features", 4, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0)))
	for _, row := range []struct {
		sparse Column
		full   []float64
	}{
		{sparseCol(false, 1, 0.9), []float64{0, 0.9, 0, 0}},
		{sparseCol(false, 3, 0.9, 0.1, 0.7), []float64{0, 0.9, 0.1, 0.7}},
		{sparseCol(true, 2, 0.6, 0.9), []float64{0.6, 0.9, 0, 0}},
		{sparseCol(true, 4, 0.3, 0.9, 0.1, 0.7), []float64{0.3, 0.9, 0.1, 0.7}},
	} {
		rows := batchOf(row.sparse)
		got := narrow.Predict(rows).Score[0]
		wantNear(t, fmt.Sprint(row.full), got, padded.Predict(batchOf(listCol("features", 4, row.full...))).Score[0], 2e-3)
		explained, _ := narrow.Explain(rows, 9)
		wantNear(t, "explained", sumOf(explained[0]), got, 1e-4)
	}

	grown := fitOf(t, spec, batchOf(intCol("label", 0), sparseCol(false, 1, 1)), batchOf(intCol("label", 1), sparseCol(true, 3, 0, 0, 1)),
		batchOf(intCol("label", 1), sparseCol(false, 3, 0, 2, 0)))
	wantEqual(t, "rows of growing batches", fmt.Sprint(grown.Vectors(-1).Features.Columns[0].Floats), fmt.Sprint(padded.Vectors(-1).Features.Columns[0].Floats))
}

// sites has a text column that alone gives the label away.
func sites(n int, names ...string) Rows {
	site, label := textCol("site"), intCol("label")
	for i := range n {
		site.Texts, label.Ints = append(site.Texts, names[i%len(names)]), append(label.Ints, int64(i%len(names)%2))
	}
	return batchOf(site, label)
}

func TestNewCategoriesAreLearnedAtOnePerCent(t *testing.T) {
	l := learnerOf(t, DefaultSpec())
	m := teach(t, l, sites(1000, "a", "b"), sites(18, "a", "new"))
	wantEqual(t, "features at 0.9%", m.Summary().Features, 2)
	m = teach(t, l, sites(2, "a", "new"))
	wantEqual(t, "the third feature", m.Features()[2].Name, "site=new")
	p := m.Predict(batchOf(textCol("site", "a", "new", "never seen", "")))
	wantEqual(t, "predictions", fmt.Sprintf("%v %v", p.Class[:2], p.Status), "[0 1] [ok ok ok imputed]")
}

func TestOnlyTheCommonestCategoriesAreKept(t *testing.T) {
	spec := DefaultSpec()
	spec.Limits.Categories, spec.Window = 2, "{size: 60}"
	l, rows := learnerOf(t, spec), sites(60, "z", "y", "z", "y", "a", "b")
	wantWords(t, fmt.Sprint(l.Learn(rows, noon).Warnings), `"site"`, "limits.categories")
	features := teach(t, l, rows, rows).Features()
	wantEqual(t, "features", fmt.Sprint(len(features), features[0].Name, features[1].Name), "2site=ysite=z")
	wantNear(t, "share", features[0].Mean, 1.0/3, 1e-15)
	wantEqual(t, "rescales", l.State().Rescales, 1)
}

func TestIDLikeTextIsLeftOutUnlessNamed(t *testing.T) {
	plain := newClouds(1).batch(50, 0, 1)
	rows, date := plain, textCol("date")
	for i := range rows.Len {
		date.Texts = append(date.Texts, fmt.Sprint("day ", i))
	}
	rows.Columns = append(slices.Clone(rows.Columns), date)
	m, report, _ := tryFit(t, DefaultSpec(), FitOptions{}, rows)
	wantWords(t, fmt.Sprint(report.Warnings), `"date" is left out`)
	wantEqual(t, "features", m.Summary().Features, 2)
	if p := m.Predict(plain); len(p.Reasons) > 0 || math.IsNaN(p.Score[0]) {
		t.Errorf("without the column: %v", p.Reasons)
	}
	spec := DefaultSpec()
	spec.Columns.Features = []string{"x", "date"}
	wantEqual(t, "features when named", fitOf(t, spec, rows).Summary().Features, 51)
}
