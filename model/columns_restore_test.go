package model

import (
	"fmt"
	"testing"
)

func TestChangedFeaturesKeepTheWindowAndTheWaitingRows(t *testing.T) {
	c, spec := newClouds(1), busySpec()
	spec.Window, spec.Columns.Ignore = "", []string{"z"}
	batch := func(n int) Rows {
		rows := c.batch(n, 0, 1)
		return plus(rows, telling(rows, "z", Text), telling(rows, "late", Float))
	}
	first, second, waiting, after := without(batch(200), "late"), batch(10), batch(10), batch(30)
	l := learnerOf(t, spec)
	teach(t, l, first, second)
	l.Await(waiting, noon)
	old := oneByOne(without(first, "z"), without(without(second, "z"), "late"))

	for _, change := range []struct {
		features, ignore []string
		want             string
	}{
		{nil, nil, "[x y z=class 0 z=class 1]"},
		{nil, []string{"x", "z"}, "[y]"},
		{[]string{"y", "x"}, nil, "[y x]"},
		{[]string{"X"}, nil, "[x]"},
		{[]string{"late", "x", "never"}, nil, "[late x]"},
	} {
		spec.Columns.Features, spec.Columns.Ignore = change.features, change.ignore
		again := restored(t, spec, l)
		wantEqual(t, "due", again.Due(), true)
		wantOptimum(t, teach(t, again), old, defaultCost)

		again = restored(t, spec, again)
		wantEqual(t, "due under the same config", again.Due(), false)
		wantEqual(t, "labelled", again.Label(waiting, noon).Accepted, waiting.Len)
		m := teach(t, again, after)
		wantEqual(t, "features", fmt.Sprint(featureNames(m)), change.want)
		wantOptimum(t, m, append(old[:len(old):len(old)], oneByOne(without(without(waiting, "z"), "late"), after)...), defaultCost)
	}
}

func TestEachColumnIsAccountedForAfterAChangeOfConfig(t *testing.T) {
	rows := newClouds(1).batch(200, 0, 1)
	rows = plus(rows, Column{Name: "at", Kind: Timestamp, Ints: rows.Columns[0].Ints}, telling(rows, "w", Float))
	spec := DefaultSpec()
	spec.Columns.Features = []string{"at", "x"}
	l := learnerOf(t, spec)
	teach(t, l, rows)

	spec.Columns.Features, spec.Columns.ID, spec.Columns.Weight = nil, "key", "x"
	l = restored(t, spec, l)
	teach(t, l, with(without(rows, "x"), "x", func(int) float64 { return 1 }))
	wantEqual(t, "columns", usesOf(l.State().Columns), "y:number:1 w:number:1 id:unused:0 label:label:0 at:unused:0 x:weight:0")
	wantEqual(t, "notes", useOf(l, "id").Note+useOf(l, "at").Note, formerRoleNote+timestampNote)
}

func featureNames(m *Model) (names []string) {
	for _, f := range m.Features() {
		names = append(names, f.Name)
	}
	return names
}
