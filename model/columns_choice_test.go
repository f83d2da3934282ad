package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// plus returns rows with more columns.
func plus(rows Rows, columns ...Column) Rows {
	rows.Columns = slices.Concat(rows.Columns, columns)
	return rows
}

// without returns rows that lack a column.
func without(rows Rows, name string) Rows {
	rows.Columns = slices.DeleteFunc(slices.Clone(rows.Columns), func(c Column) bool { return c.Name == name })
	return rows
}

// nulls returns a column of that kind without a value.
func nulls(name string, kind Kind, n int) Column {
	return Column{Name: name, Kind: kind, Ints: make([]int64, n), Floats: make([]float64, n), Texts: make([]string, n), Null: slices.Repeat([]bool{true}, n)}
}

// telling returns a column of text, or of numbers, that gives the rows' labels away.
func telling(rows Rows, name string, kind Kind) Column {
	c := Column{Name: name, Kind: kind}
	for _, label := range rows.Column("label").Ints {
		if kind == Text {
			c.Texts = append(c.Texts, fmt.Sprint("class ", label))
		} else {
			c.Floats = append(c.Floats, float64(label))
		}
	}
	return c
}

func useOf(l *Learner, name string) ColumnUse {
	columns := l.State().Columns
	if at := slices.IndexFunc(columns, func(u ColumnUse) bool { return u.Name == name }); at >= 0 {
		return columns[at]
	}
	return ColumnUse{}
}

func TestAWhollyMissingColumnIsMissingWhateverItsType(t *testing.T) {
	blanks := []Column{floatCol("c", slices.Repeat([]float64{math.NaN()}, 300)...), textCol("c", make([]string, 300)...), {Name: "c"}}
	for _, kind := range []Kind{Int, Bool, Text, List, Timestamp, Other} {
		blanks = append(blanks, nulls("c", kind, 300))
	}
	for _, blank := range blanks {
		for kind, use := range map[Kind]string{Float: "number", Text: "text"} {
			c, l := newClouds(1), learnerOf(t, DefaultSpec())
			empty, full := plus(c.batch(300, 0, 1), blank), c.batch(300, 0, 1)
			full = plus(full, telling(full, "c", kind))
			wantWarning(t, l.Learn(empty, noon), `"c" is left out: it has had no value`)
			m := teach(t, l, full, empty)
			wantEqual(t, "use", useOf(l, "c").Use, use)
			wantEqual(t, "status without a value", m.Predict(empty).Status[0], Imputed)
			right := 0
			for i, class := range m.Predict(full).Class {
				right += oneIf(int64(class) == full.Column("label").Ints[i])
			}
			wantNear(t, "accuracy, which is about 0.89 without it", float64(right)/300, 1, 0.02)
		}
	}
}

func TestAColumnJoinsDuringTheFirst200LabelledRows(t *testing.T) {
	for before, use := range map[int]string{1: "number", 199: "number", 200: "unused"} {
		c, l := newClouds(1), learnerOf(t, DefaultSpec())
		l.Learn(without(c.batch(before, 0, 1), "x"), noon)
		l.Learn(plus(without(c.batch(500, 0, 1), "label"), Column{Name: "label"}), noon) // refused, so they do not count
		report := l.Learn(plus(without(c.batch(1, 0, 1), "x"), Column{Name: "x"}), noon)
		teach(t, l, c.batch(300, 0, 1))
		wantEqual(t, fmt.Sprint("use after ", before), useOf(l, "x").Use, use)
		if use == "unused" {
			wantWarning(t, report, `"x" is left out: it first came after 200`)
			wantEqual(t, "warnings later", len(l.Learn(c.batch(1, 0, 1), noon).Warnings), 0)
		}
	}
	c := newClouds(1)
	m := fitOf(t, DefaultSpec(), without(c.batch(1, 0, 1), "x"), c.batch(50, 0, 1))
	wantEqual(t, "order", usesOf(m.Columns()), "x:number:1 y:number:1 id:id:0 label:label:0")
}

func TestAColumnThatJoinedRefusesNoRow(t *testing.T) {
	spec := DefaultSpec()
	spec.Columns.Missing = "reject"
	c, l := newClouds(1), learnerOf(t, spec)
	file, _ := teach(t, l, without(c.batch(1, 0, 1), "x"), c.batch(50, 0, 1)).MarshalBinary()
	m, err := Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	base, torn := without(c.batch(2, 0, 1), "x"), floatCol("x", 1, 2)
	torn.Faults = map[int]string{0: "it is torn"}
	for says, rows := range map[string]Rows{
		"lacks it":     base,
		"is text here": plus(base, textCol("x", "a", "b")),
		"infinite":     plus(base, floatCol("x", math.Inf(1), 1)),
		"torn":         plus(base, torn),
	} {
		report := restored(t, spec, l).Learn(rows, noon)
		wantEqual(t, says+": accepted", report.Accepted, 2)
		wantWords(t, fmt.Sprint(report.Warnings), `"x" is taken as missing`, says)
		wantEqual(t, says+": status", m.Predict(rows).Status[0], Imputed)
	}
	gaps := batchOf(floatCol("x", math.NaN(), math.NaN()), floatCol("y", 1, math.NaN()), intCol("label", 0, 1))
	wantRefusal(t, l.Learn(gaps, noon), "bad_row", 1, `"y"`)
	wantEqual(t, "statuses", fmt.Sprintf("%v", m.Predict(gaps).Status), "[imputed bad_row]")
}

func TestAModelWithAColumnThatJoinedKeepsItsFormat(t *testing.T) {
	data := fixture(t, "v2.model", func() ([]byte, error) {
		c := newClouds(1)
		return fitOf(t, DefaultSpec(), without(c.batch(1, 0, 1), "x"), c.batch(20, 0, 1)).MarshalBinary()
	})
	m, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := m.MarshalBinary()
	wantEqual(t, "written again", string(again), string(data))
	wantEqual(t, "without the column that joined", m.Predict(batchOf(floatCol("y", 1))).Status[0], Imputed)
	wantEqual(t, "without the first", m.Predict(batchOf(floatCol("x", 1))).Status[0], BadRow)
}

func TestNoColumnIsDroppedInSilence(t *testing.T) {
	spec := DefaultSpec()
	spec.Columns.Ignore, spec.Limits.Features = []string{"junk"}, 3
	c, index := newClouds(1), intCol("index", 0, 1)
	index.Index = true
	at := Column{Name: "at", Kind: Timestamp, Ints: []int64{1, 2}}
	_, report, err := tryFit(t, spec, FitOptions{},
		plus(c.batch(2, 0), index, intCol("junk", 1, 2), Column{Name: "blob", Kind: Other, Type: "binary"}, Column{Name: "void"}, nulls("at", Timestamp, 2)),
		plus(c.batch(2, 1), at, listCol("wide", 2, 1, 2, 3, 4)), plus(c.batch(2, 1), nulls("at", Timestamp, 2)))
	if err != nil {
		t.Fatal(err)
	}
	for name, why := range map[string]string{"index": "it is a data frame's index", "blob": "it is of type binary", "void": noValueNote, "at": timestampNote, "wide": noRoomNote} {
		wantWarning(t, report, fmt.Sprintf("column %q is left out: %s", name, why))
	}
	if all := fmt.Sprint(report.Warnings); strings.Contains(all, "junk") || strings.Count(all, `"at"`) != 1 {
		t.Errorf("too many warnings: %s", all)
	}
}

func TestOneMoreSpellingOfANameIsAnotherColumn(t *testing.T) {
	l, label := learnerOf(t, DefaultSpec()), intCol("label", 0, 1)
	teach(t, l, batchOf(floatCol("t", 0, 1), label), batchOf(floatCol("T", 0, 1), label))
	wantEqual(t, "in its place", usesOf(l.State().Columns), "t:number:1 label:label:0")
	teach(t, l, batchOf(floatCol("T", 0, 1), floatCol("t", 0, 1), label))
	wantEqual(t, "beside it", usesOf(l.State().Columns), "T:number:1 t:number:1 label:label:0")
}

func TestTheNamesRememberedAreBounded(t *testing.T) {
	c, l := newClouds(1), learnerOf(t, DefaultSpec())
	teach(t, l, c.batch(1000, 0, 1))
	var warnings []string
	for i := range 2 * maxOthers {
		warnings = append(warnings, l.Learn(plus(c.batch(1, 0, 1), intCol(fmt.Sprint(i, strings.Repeat("n", 5000)), 1)), noon).Warnings...)
	}
	state, _ := l.Checkpoint()
	wantEqual(t, "columns", len(l.State().Columns), 2+maxOthers)
	wantEqual(t, "warnings", len(warnings), maxOthers-2+1)
	wantWords(t, warnings[len(warnings)-1], "without being named")
	wantEqual(t, "a small checkpoint", len(state) < 400<<10, true)
	wantEqual(t, "rescales, which an unused column does not cause", l.State().Rescales, 1)
}

func TestUnseenCategoriesAreCountedByColumn(t *testing.T) {
	train := sites(20, "a", "b")
	m := fitOf(t, DefaultSpec(), plus(train, telling(train, "kind", Text)))
	rows := sites(9000, "a", "new", "")
	rows = plus(rows, textCol("kind", slices.Repeat([]string{"other"}, rows.Len)...))
	wantEqual(t, "unseen", fmt.Sprint(m.Predict(rows).Unseen), "map[kind:9000 site:3000]")
	wantEqual(t, "of known ones", m.Predict(plus(train, telling(train, "kind", Text))).Unseen == nil, true)
}

func TestNumbersInQuotesAreWarnedOf(t *testing.T) {
	spec := DefaultSpec()
	spec.Columns.Text = []string{"version"}
	report := learnerOf(t, spec).Learn(batchOf(textCol("temp", "21", "21.5"), textCol("version", "1.2", "1.3"), textCol("code", "1.5", "x"), textCol("zip", "1", "2"), intCol("label", 0, 1)), noon)
	wantEqual(t, "warnings", len(report.Warnings), 1)
	wantWords(t, report.Warnings[0], `"temp" is text`, `"21.5"`)
}

func TestAColumnOfTheSubjectIsTextWhereTheRowsBringIt(t *testing.T) {
	spec := DefaultSpec()
	spec.Columns.FromSubject = map[string]int{"device": 2}
	m := teach(t, learnerOf(t, spec), batchOf(intCol("device", 7, 8), intCol("label", 0, 1)))
	wantEqual(t, "predictions", said(m.Predict(batchOf(textCol("device", "8", "7")))), "1 0")
}

func TestTheSubjectAloneIsNoRow(t *testing.T) {
	event := func(columns ...Column) Rows {
		device := textCol("device", "a", "a")
		device.FromSubject = true
		return Rows{Len: 2, Columns: append(columns, device), AbsentIsMissing: true}
	}
	l := learnerOf(t, DefaultSpec())
	m := teach(t, l, event(floatCol("x", 0, 1), intCol("label", 0, 1)))
	wantEqual(t, "predictions", said(m.Predict(event(floatCol("x", 1, math.NaN())))), "1 ?")
	wantRefusal(t, l.Learn(event(intCol("label", 0, 1)), noon), "bad_row", 2, "none of the features")
}

func TestAnObjectInTheConfigIsWarnedOf(t *testing.T) {
	rows := batchOf(floatCol("m.t", 0, 1), Column{Name: "m"}, floatCol("review.loss", 0, 1), intCol("label", 0, 1))
	rows.AbsentIsMissing = true
	for want, columns := range map[string]Columns{
		`columns.ignore names "review", which is an object`: {Ignore: []string{"review"}},
		`columns.features names "m", which is an object`:    {Features: []string{"m", "review.loss"}},
	} {
		spec := DefaultSpec()
		spec.Columns.Ignore, spec.Columns.Features = columns.Ignore, columns.Features
		_, report, _ := tryFit(t, spec, FitOptions{}, rows)
		wantWords(t, report.Warnings[len(report.Warnings)-1], want)
		wantEqual(t, "told as empty", strings.Contains(strings.Join(report.Warnings, ""), noValueNote), false)
	}
}
