package model

import (
	"fmt"
	"math"
	"testing"
)

func TestAScoredRowDecidesNothingUntilItHasItsLabel(t *testing.T) {
	c := newClouds(1)
	extra, lacking, train := c.batch(10, 0, 1), c.batch(10, 0, 1), c.batch(50, 0, 1)
	l := lateLearner(t, func(*Spec) {})
	l.Await(plus(extra, telling(extra, "z", Float)), noon)
	l.Await(without(lacking, "y"), noon)
	wantEqual(t, "columns before a label", len(l.State().Columns), 0)
	l = restored(t, *l.spec, l)
	teach(t, l, train)
	wantEqual(t, "columns after training", usesOf(l.State().Columns), "x:number:1 y:number:1 id:id:0 label:label:0")

	l = restored(t, *l.spec, l)
	wantEqual(t, "labelled", l.Label(lacking, noon).Accepted+l.Label(extra, noon).Accepted, 20)
	again := c.batch(20, 0, 1)
	m := teach(t, l, again)
	wantEqual(t, "columns after the labels", usesOf(m.Columns()), "x:number:1 y:number:1 z:number:1 id:id:0 label:label:0")
	wantEqual(t, "bytes that wait", l.join.bytes(l.columns.schema), 0)
	wantOptimum(t, m, oneByOne(train, without(lacking, "y"), plus(extra, telling(extra, "z", Float)), again), defaultCost)
}

func TestAScoredColumnWhoseLabelComesTooLateIsNamed(t *testing.T) {
	c, l := newClouds(1), lateLearner(t, func(*Spec) {})
	scored := c.batch(10, 0, 1)
	l.Await(plus(scored, telling(scored, "z", Text)), noon)
	teach(t, l, c.batch(200, 0, 1))
	report := l.Label(scored, noon)
	wantEqual(t, "accepted", report.Accepted, 10)
	wantWarning(t, report, `"z" is left out: it first came after 200`)
}

func TestHeldCellsOfEveryKindGiveTheModelOfTraining(t *testing.T) {
	rows := mixed(newClouds(1), 120)
	rows = plus(rows, Column{Name: "at", Kind: Timestamp, Ints: rows.Columns[0].Ints}, Column{Name: "blob", Kind: Other, Type: "binary"})
	rows.Column("y").Floats[5], rows.Column("site").Faults = math.Inf(1), map[int]string{9: "it is torn"}
	direct, late := learnerOf(t, DefaultSpec()), lateLearner(t, func(*Spec) {})
	direct.Learn(rows, noon)
	late.Await(rows, noon)
	late = restored(t, *late.spec, late)
	wantRefusal(t, late.Label(rows, noon), "bad_row", 2, `the id "5"`, `"y"`, "infinite")
	a, b := teach(t, direct), teach(t, late)
	wantEqual(t, "columns and features", fmt.Sprint(b.Columns(), b.Features()), fmt.Sprint(a.Columns(), a.Features()))
	wantEqual(t, "scores", fmt.Sprint(b.Predict(rows).Score), fmt.Sprint(a.Predict(rows).Score))
}

func TestHeldCellsCountTowardsTheLimit(t *testing.T) {
	l := learnerOf(t, limitedSpec(1<<20))
	report := l.Await(listRows(0, 500, 200, 2, false), noon)
	wantRefusal(t, report, "limit", 500-report.Accepted, "limits.state_bytes")
	wantEqual(t, "within half of it", report.Accepted > 200 && report.Accepted*200*8 < 1<<19, true)
}

func TestDamagedHeldCellsNeverPanic(t *testing.T) {
	l, c := learnerOf(t, busySpec()), newClouds(2)
	c.next = 79
	l.Await(mixed(c, 5), noon)
	data, _ := l.Checkpoint()
	r, opened := newClouds(3).Rand, 0
	const trials = 500
	for range trials {
		opened += oneIf(openCheckpoint(t, damage(r, data)))
	}
	if opened == 0 || opened == trials {
		t.Errorf("%d of %d opened, so the damage tests only one side", opened, trials)
	}
}
