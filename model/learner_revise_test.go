package model

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

func labelFor(id, label int64, more ...Column) Rows {
	return batchOf(append([]Column{intCol("id", id), intCol("label", label)}, more...)...)
}

func isID(ids ...int64) func(string) bool {
	return func(id string) bool {
		return slices.ContainsFunc(ids, func(n int64) bool { return formatInt(n) == id })
	}
}

func TestAfterRevisionsAndForgetsTheModelIsTheOptimumOfItsWindow(t *testing.T) {
	const size = 70
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			spec := specOf([]Choice{"standard", "minmax"}[seed%2], "", "{c: 5}")
			spec.Window, spec.Columns.Weight, spec.Labels.Revise = "{size: 70}", "w", true
			l, c := learnerOf(t, spec), newClouds(seed)
			var places []Rows // a row that was taken out leaves an empty one
			for range 40 {
				rows := c.batch(c.IntN(12)+30*oneIf(places == nil), 0, 1, 2)
				rows.Columns = append(rows.Columns, floatCol("w", slices.Repeat([]float64{1}, rows.Len)...))
				l.Learn(rows, noon)
				places = append(places, oneByOne(rows)...)
				places = places[max(len(places)-size, 0):]
				for range c.IntN(4) {
					row := &places[c.IntN(len(places))]
					if row.Len == 0 {
						continue
					}
					id, label, weight := row.Column("id").Ints[0], c.Int64N(4), []float64{0, 0.5, 1, 1, 3}[c.IntN(5)]
					if c.IntN(5) == 0 {
						learned, _ := l.Forget(isID(id))
						wantEqual(t, "rows forgotten", learned, 1)
						weight = 0
					} else {
						wantEqual(t, "labels accepted", l.Label(labelFor(id, label, floatCol("w", weight)), noon).Accepted, 1)
					}
					if row.Column("label").Ints[0], row.Column("w").Floats[0] = label, weight; weight == 0 {
						*row = Rows{}
					}
				}
				if c.IntN(6) == 0 {
					l = restored(t, spec, l)
				}
				window := slices.DeleteFunc(slices.Clone(places), func(row Rows) bool { return row.Len == 0 })
				wantOptimum(t, teach(t, l), window, func(_ string, row Rows) float64 { return 5 * row.Column("w").Floats[0] })
			}
		})
	}
}

func TestARevisionReachesEveryMember(t *testing.T) {
	spec := specFrom(t, variedPool+"labels: {revise: true}")
	l, c := learnerOf(t, spec), newClouds(3)
	all := noisy(c, 120, 1)
	feed(t, l, all, 40)
	for _, id := range []int64{45, 70, 90, 110, 119} { // in ever more of the windows
		labels := all.Column("label").Ints
		labels[id] = 1 - labels[id]
		l.Label(labelFor(id, labels[id]), noon)
		if !l.Due() {
			t.Fatal("no update is due")
		}
		m := teach(t, l)
		for _, member := range m.Summary().Members {
			wantMemberOptimum(t, m, member, cut(all, 120-member.Rows, 120), 120-member.Rows)
		}
		if id == 90 {
			l = restored(t, spec, l)
		}
	}
	wantEqual(t, "revised", l.State().Revised, 5)
	wantEqual(t, "rows seen", l.State().RowsSeen, 120)
}

func TestWhichLabelCountsUnderRevise(t *testing.T) {
	l := lateLearner(t, func(s *Spec) { s.Labels.Revise, s.Limits.Classes = true, 3 })
	scored := func(id int64) { l.Await(batchOf(intCol("id", id), floatCol("x", float64(id))), noon) }
	wantClasses := func(what, want string) {
		t.Helper()
		wantEqual(t, what, fmt.Sprint(l.State().Classes), want)
	}
	l.Learn(batchOf(intCol("id", 1, 1, 2), floatCol("x", 1, 2, 3), intCol("label", 0, 0, 1)), noon)
	l.Label(labelFor(1, 2), noon)
	wantClasses("both rows of an id", "[{1 1} {2 2}]")

	scored(3)
	l.Label(batchOf(intCol("id", 3, 3), intCol("label", 2, 0)), noon)
	wantClasses("the later of two in a batch", "[{0 1} {1 1} {2 2}]")
	l.Label(labelFor(3, 1), noon)
	wantClasses("a scored row's second label", "[{1 2} {2 2}]")

	l.Label(labelFor(4, 1), noon)
	l.Label(labelFor(4, 0), noon)
	scored(4)
	wantClasses("the later of two that wait", "[{0 1} {1 2} {2 2}]")

	scored(2)
	l.Label(labelFor(2, 0), noon)
	wantClasses("a waiting row before one in the window", "[{0 2} {1 2} {2 2}]")

	wantRefusal(t, l.Label(labelFor(1, 9), noon), codeLimit, 1, "limits.classes")
	wantEqual(t, "unmatched", len(l.Expire(noon.Add(time.Hour)).Unmatched), 0)
	wantEqual(t, "revised", l.State().Revised, 2)
}

func TestRevisingWithNoWait(t *testing.T) {
	spec := DefaultSpec()
	spec.Labels.Revise = true
	l := learnerOf(t, spec)
	wantRefusal(t, l.Label(batchOf(intCol("id", 1), textCol("label", "yes")), noon), codeUnmatched, 1, "no row has been learned")
	teach(t, l, batchOf(intCol("id", 1, 2), floatCol("x", 1, 2), intCol("label", 0, 1)))
	wantRefusal(t, l.Label(labelFor(7, 1), noon), codeUnmatched, 1, `"7"`, "labels.wait")
	if l.Label(labelFor(1, 0), noon); l.Due() {
		t.Error("the same label again made an update due")
	}
	l.Label(labelFor(1, 1), noon)
	if _, err := l.Update(t.Context()); !errors.Is(err, ErrTooFewClasses) {
		t.Errorf("with one class left: %v", err)
	}

	spec.Columns.ID = ""
	_, err := NewLearner(spec)
	wantError(t, err, "columns.id", "labels.revise")
}
