package model

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
)

func lateLearner(t *testing.T, change func(*Spec)) *Learner {
	spec := DefaultSpec()
	spec.Labels.Wait = time.Minute
	change(&spec)
	return learnerOf(t, spec)
}

func TestLabelsJoinTheirRowsInEitherOrder(t *testing.T) {
	rows := newClouds(1).batch(60, 0, 1)
	l := lateLearner(t, func(*Spec) {})
	l.Label(cut(rows, 0, 30), noon)
	wantEqual(t, "labels waiting", l.State().WaitingLabels, 30)
	// The labels beside these rows are wrong, and must be ignored.
	scored := cut(rows, 0, 60)
	scored.Columns[3] = intCol("label", make([]int64, 60)...)
	l.Await(scored, noon.Add(time.Second))
	wantEqual(t, "rows waiting", l.State().WaitingRows, 30)
	late := cut(rows, 30, 60)
	late.Columns[0] = textCol("id")
	for id := 30; id < 60; id++ {
		late.Columns[0].Texts = append(late.Columns[0].Texts, fmt.Sprint(id))
	}
	wantEqual(t, "accepted", l.Label(late, noon.Add(time.Minute)).Accepted, 30)

	direct := learnerOf(t, DefaultSpec())
	wantEqual(t, "model", fmt.Sprint(teach(t, l).Vectors(-1)), fmt.Sprint(teach(t, direct, cut(rows, 0, 30), cut(rows, 30, 60)).Vectors(-1)))
}

func TestWaitingEnds(t *testing.T) {
	l := lateLearner(t, func(s *Spec) { s.Limits.WaitingRows = 3 })
	row := func(ids ...int64) Rows { return batchOf(intCol("id", ids...), intCol("x", ids...)) }
	label := func(id int64, label string) Rows { return batchOf(intCol("id", id), textCol("label", label)) }

	wantRefusal(t, l.Await(row(1, 1), noon), "duplicate_id", 1, `"1"`)
	l.Label(label(2, "first"), noon)
	wantRefusal(t, l.Label(label(2, "second"), noon), "duplicate_id", 1)
	l.Label(label(3, "lost"), noon)
	wantRefusal(t, l.Await(row(4, 2), noon), "limit", 1, "limits.waiting_rows")
	wantEqual(t, "classes", fmt.Sprint(l.State().Classes), "[{first 1}]")

	wantEqual(t, "refusals at the end of the wait", len(l.Expire(noon.Add(time.Minute)).Refused), 0)
	wantEqual(t, "refusals when time steps back", len(l.Expire(noon.Add(-time.Hour)).Refused), 0)
	wantRefusal(t, l.Label(label(1, "too late"), noon.Add(61*time.Second)), "unmatched_label", 1, `"3"`, "labels.wait")
	s := l.State()
	wantEqual(t, "state", fmt.Sprint(s.Expired, s.Unmatched, s.WaitingRows, s.WaitingLabels, s.WindowRows), "1 1 0 1 1")

	wantRefusal(t, l.Await(batchOf(intCol("x", 1)), noon), "bad_columns", 1, "columns.id")
	wantRefusal(t, l.Await(batchOf(intCol("x", 1), Column{Name: "id"}), noon), "bad_id", 1)
	wantRefusal(t, learnerOf(t, DefaultSpec()).Label(label(1, "a"), noon), "unmatched_label", 1, "labels.wait is 0")
}

func TestALateLabelJudgesThePredictionMadeOnArrival(t *testing.T) {
	l := lateLearner(t, func(s *Spec) { s.Window = "{size: 2}" })
	x := floatCol("x", 0, 1)
	teach(t, l, batchOf(x, textCol("label", "a", "b")))
	l.Await(batchOf(intCol("id", 7), floatCol("x", 0)), noon)
	teach(t, l, batchOf(x, textCol("label", "b", "a"))) // both wrong; and from now on 0 is b
	l.Label(batchOf(intCol("id", 7), textCol("label", "a")), noon)
	wantNear(t, "accuracy", l.State().Metrics.Accuracy, 1.0/3, 1e-15)
}

func TestALabelMayBringTheWeight(t *testing.T) {
	l := lateLearner(t, func(s *Spec) { s.Columns.Weight, s.Solver = "w", "{c: 0.01}" })
	id := intCol("id", 1, 2, 3)
	l.Await(batchOf(id, floatCol("x", 0, 1, 2)), noon)
	l.Label(batchOf(id, intCol("label", 0, 1, 2), floatCol("w", 3, 3, 0)), noon)
	v := teach(t, l).Vectors(-1).List
	wantEqual(t, "vectors", len(v), 2)
	wantNear(t, "alpha", v[0].Alpha, 0.03, 1e-12)
}

func TestARowOfWeightZeroWaitsForItsLabel(t *testing.T) {
	l := lateLearner(t, func(s *Spec) { s.Columns.Weight = "w" })
	l.Await(batchOf(intCol("id", 1, 2), floatCol("x", 0, 1), floatCol("w", 0, 0)), noon)
	saved, _ := l.Checkpoint()
	l, err := RestoreLearner(*l.spec, saved)
	if err != nil {
		t.Fatal(err)
	}
	l.Label(batchOf(intCol("id", 1), intCol("label", 0)), noon)
	l.Label(batchOf(intCol("id", 2), intCol("label", 1), floatCol("w", 5)), noon)
	s := l.State()
	wantEqual(t, "classes and labels left over", fmt.Sprint(s.Classes, s.WaitingLabels), "[{1 1}] 0")
}

func TestTheJoinAlonePairsRowsWithLabels(t *testing.T) {
	newJoin := func() *labelJoin { return newLabelJoin(Labels{Wait: time.Minute}, DefaultSpec().Limits) }
	join, restored, report := newJoin(), newJoin(), newReporter()
	join.expire(noon, report)
	wantEqual(t, "joined before any label", len(join.addRows(arrivalsOf("??", 1, 2), oneNumber, report)), 0)
	copyState(t, func(c *codec.Coder) { join.code(c, oneNumber, Text, 1) }, func(c *codec.Coder) { restored.code(c, oneNumber, Text, 1) })

	joined := restored.addLabels(slices.All([]lateLabel{
		{id: rowID{text: "stray"}, label: "a", weight: noWeight},
		{id: rowID{number: 2, numbered: true}, label: "b", weight: 3},
	}), oneNumber, report)
	wantEqual(t, "joined", fmt.Sprint(len(joined), joined[0].label, joined[0].numbers, joined[0].weight), "1b[2] 3")
	restored.expire(noon.Add(time.Hour), report)
	wantRefusal(t, report.Report, "unmatched_label", 1, `"stray"`)
	wantEqual(t, "expired rows", restored.expired, 1)
}
