package model

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"
)

const plantedText, plantedNumber = "only-here", 7.123456789

// planted returns rows of which one, the nth, has a number and a text that no other has.
func planted(c *clouds, rows, n int) Rows {
	batch := c.batch(rows, 0, 1)
	site := textCol("site", slices.Repeat([]string{"north", "south"}, rows)[:rows]...)
	site.Texts[n], batch.Column("x").Floats[n] = plantedText, plantedNumber
	batch.Columns = append(batch.Columns, site)
	return batch
}

// tracesIn says whether a Learner's checkpoint, with its Model, has the planted text or number.
func tracesIn(t *testing.T, l *Learner) bool {
	t.Helper()
	data, err := l.Checkpoint()
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Contains(data, []byte(plantedText)) || bytes.Contains(data, binary.LittleEndian.AppendUint64(nil, math.Float64bits(plantedNumber)))
}

func TestAForgottenRowLeavesNoTrace(t *testing.T) {
	for name, config := range map[string]string{
		"one SVM": "window: {size: 60}", "robust, with relevance": "{window: {size: 60}, scaler: robust, relevance: true}",
		"a pool": variedPool, "auto": "{pool: auto, window: {size: 60}}",
	} {
		for _, later := range []int{0, 61} { // enough for it to leave most windows
			l, c := learnerOf(t, specFrom(t, config)), newClouds(1)
			rows := planted(c, 60+later, 59)
			feed(t, l, cut(rows, 0, 60), 60)
			if !tracesIn(t, l) {
				t.Fatalf("%s: the test cannot see what it planted", name)
			}
			feed(t, l, cut(rows, 60, rows.Len), 20)
			l.Forget(isID(59))
			if tracesIn(t, l) || !l.Due() {
				t.Errorf("%s, %d rows later: there are traces, or no update is due", name, later)
			}
			if m := teach(t, l); tracesIn(t, l) || m.HasVector(isID(59)) {
				t.Errorf("%s, %d rows later: the next model has traces", name, later)
			}
		}
	}
}

func TestAfterAForgetTheModelIsThatOfALearnerWhichNeverHadTheRow(t *testing.T) {
	for _, config := range []string{"{}", "{scaler: robust, relevance: true}"} {
		spec, rows := specFrom(t, config), planted(newClouds(2), 150, 149)
		l := learnerOf(t, spec)
		feed(t, l, rows, 50)
		l.Forget(isID(149))
		got, want := teach(t, l), teach(t, learnerOf(t, spec), cut(rows, 0, 149))
		if !slices.Equal(got.Features(), want.Features()) {
			t.Errorf("%s: the features are\n%v, not\n%v", config, got.Features(), want.Features())
		}
		wantNear(t, "objective", got.Summary().Objective/want.Summary().Objective, 1, 1e-3)
	}
}

func TestAMemberWithOneClassGivesUpItsLastModelToAForget(t *testing.T) {
	l, c := learnerOf(t, specFrom(t, "pool: [{name: long}, {name: short, window: {size: 10}}]")), newClouds(1)
	teach(t, l, planted(c, 30, 29))
	alike := c.batch(15, 0)
	alike.Columns = append(alike.Columns, textCol("site", slices.Repeat([]string{"north"}, 15)...))
	if !teach(t, l, alike).Member("short").HasVector(isID(29)) {
		t.Fatal("the short member's last model lacks the row")
	}
	l.Forget(isID(29))
	if m := teach(t, l); m.Member("short") != nil || tracesIn(t, l) {
		t.Error("it is still there")
	}
}

func TestForgetTakesWaitingRowsLabelsAndEveryRowOfAnID(t *testing.T) {
	l, c := lateLearner(t, func(s *Spec) { s.Labels.Wait = time.Hour }), newClouds(1)
	l.Await(planted(c, 2, 0), noon) // its cells are held, as there are no features yet
	twice := planted(c, 10, 3)
	teach(t, l, twice, twice)
	l.Await(planted(c, 2, 0), noon)
	l.Label(labelFor(99, 1), noon)
	learned, waiting := l.Forget(isID(0, 5, 12, 99))
	if s := l.State(); learned != 2 || waiting != 3 || s.WindowRows != 18 || s.WaitingRows != 2 || s.WaitingLabels != 0 || tracesIn(t, l) {
		t.Errorf("%d learned and %d waiting were forgotten, which leaves %+v", learned, waiting, s)
	}
	wantEqual(t, "rows, with a new one of that id", teach(t, l, cut(twice, 3, 4)).Summary().Rows, 19)

	l.Forget(func(string) bool { return true })
	wantEqual(t, "rows, after all were forgotten", teach(t, restored(t, *l.spec, l), twice).Summary().Rows, 10)
}
