package model

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/internal/stored"
)

func restored(t *testing.T, spec Spec, l *Learner) *Learner {
	t.Helper()
	data, err := l.Checkpoint()
	if err == nil {
		l, err = RestoreLearner(spec, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// withoutMetrics leaves out what depends on where within its tolerance a solver stopped.
func withoutMetrics(s State) string {
	s.Metrics = Metrics{Rows: s.Metrics.Rows, RepeatAccuracy: s.Metrics.RepeatAccuracy, MajorityAccuracy: s.Metrics.MajorityAccuracy}
	return fmt.Sprintf("%+v", s)
}

func TestARestoredLearnerCarriesOnAsIfNeverStopped(t *testing.T) {
	for _, window := range []Choice{"{size: 70}", "{type: tumbling, size: 110}", "{type: per_class, size: 20}", "{type: time, span: 4s}"} {
		spec := busySpec()
		spec.Window, spec.Labels.Wait = window, 3*time.Second
		steady, stopped, c := learnerOf(t, spec), learnerOf(t, spec), newClouds(1)
		var earlier Rows
		for step := range 16 {
			c.shift += 0.3
			train, score, at := mixed(c, 12), mixed(c, 12), noon.Add(time.Duration(step)*time.Second)
			for _, feed := range []func(*Learner) Report{
				func(l *Learner) Report { return l.Await(score, at) },
				func(l *Learner) Report { return l.Learn(train, at) },
				func(l *Learner) Report { return l.Label(cut(earlier, 0, min(earlier.Len, 9)), at) },
			} {
				stopped = restored(t, spec, stopped)
				wantEqual(t, "report", fmt.Sprint(feed(stopped)), fmt.Sprint(feed(steady)))
				wantEqual(t, "due", stopped.Due(), steady.Due())
			}
			a, b := teach(t, steady), teach(t, stopped)
			wantEqual(t, "state", withoutMetrics(stopped.State()), withoutMetrics(steady.State()))
			wantEqual(t, "features", slices.Equal(a.Features(), b.Features()), true)
			wantNear(t, "objective", b.summary.Objective/a.summary.Objective, 1, 1e-4)
			earlier = score
		}
	}
}

func TestACheckpointKeepsEverything(t *testing.T) {
	l := busyLearner(t)
	again := restored(t, busySpec(), l)
	before, _ := l.Checkpoint()
	after, _ := again.Checkpoint()
	wantEqual(t, "the same bytes", bytes.Equal(before, after), true)
	wantEqual(t, "state", fmt.Sprint(again.State()), fmt.Sprint(l.State()))
	rows := mixed(newClouds(2), 5)
	wantEqual(t, "model", dump(t, again.Model(), rows), dump(t, l.Model(), rows))
}

func TestRestoringUnderAnotherSpecRefits(t *testing.T) {
	rows := newClouds(1).batch(40, 0, 1)
	l := learnerOf(t, busySpec())
	teach(t, l, rows)
	for name, change := range map[string]func(*Spec){
		"scaler":   func(s *Spec) { s.Scaler = "minmax" },
		"kernel":   func(s *Spec) { s.Kernel = "linear" },
		"solver":   func(s *Spec) { s.Solver = "{c: 0.1}" },
		"window":   func(s *Spec) { s.Window = "{type: per_class, size: 5}" },
		"positive": func(s *Spec) { s.Columns.Positive = "1" },
	} {
		spec := busySpec()
		change(&spec)
		again := restored(t, spec, l)
		wantEqual(t, name+": due", again.Due(), true)
		got, want := teach(t, again), teach(t, learnerOf(t, spec), rows)
		wantNear(t, name, got.summary.Objective/want.summary.Objective, 1, 1e-4)
		wantNear(t, name, got.Predict(rows).Score[0], want.Predict(rows).Score[0], 0.02)
	}
	respelled := busySpec()
	respelled.Kernel, respelled.Columns.Ignore = "{type: rbf, gamma: auto}", []string{"absent"}
	wantEqual(t, "due under another spelling", restored(t, respelled, l).Due(), false)
}

func TestRestoringWithAnotherLabelOrNoFeatureNeedsAReset(t *testing.T) {
	spec := busySpec()
	spec.Columns.Ignore = []string{"y"}
	l := learnerOf(t, spec)
	teach(t, l, newClouds(1).batch(40, 0, 1))
	data, _ := l.Checkpoint()
	for key, change := range map[string]func(*Columns){
		"columns.label":  func(c *Columns) { c.Label = "class" },
		"columns.ignore": func(c *Columns) { c.Ignore = []string{"x", "y"} },
	} {
		changed := spec
		change(&changed.Columns)
		_, err := RestoreLearner(changed, data)
		wantError(t, err, key, "hinge reset")
		wantEqual(t, "ErrNeedsReset", errors.Is(err, ErrNeedsReset), true)
	}
}

// openCheckpoint carries on from a checkpoint, if it opens.
func openCheckpoint(t *testing.T, data []byte) bool {
	spec := busySpec()
	spec.Retrain.Budget = 20 * time.Millisecond
	l, err := RestoreLearner(spec, resealed(data))
	if err != nil {
		return false
	}
	c := newClouds(2)
	c.next = 79
	l.Label(mixed(c, 5), noon)
	l.Learn(mixed(c, 5), noon)
	_, _ = l.Update(t.Context()) // damaged rows may well have no model
	l.State()
	if _, err := l.Checkpoint(); err != nil {
		t.Fatal(err)
	}
	return true
}

func TestDamagedCheckpointsNeverPanic(t *testing.T) {
	data, _ := busyLearner(t).Checkpoint()
	r, opened := newClouds(3).Rand, 0
	const trials = 500
	for range trials {
		opened += oneIf(openCheckpoint(t, damage(r, data)))
	}
	if opened == 0 || opened == trials {
		t.Errorf("%d of %d opened, so the damage tests only one side", opened, trials)
	}
}

func FuzzRestoreLearner(f *testing.F) {
	data, _ := busyLearner(f).Checkpoint()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) { openCheckpoint(t, data) })
}

func TestEachVersionOfTheCheckpointOpens(t *testing.T) {
	for _, name := range []string{"v1.checkpoint", "v2.checkpoint"} {
		t.Run(name, func(t *testing.T) { wantBusyCheckpoint(t, name) })
	}
}

func wantBusyCheckpoint(t *testing.T, name string) {
	l, err := RestoreLearner(busySpec(), fixture(t, name, func() ([]byte, error) { return busyLearner(t).Checkpoint() }))
	if err != nil {
		t.Fatal(err)
	}
	s := l.State()
	wantEqual(t, "state", fmt.Sprint(s.RowsSeen, s.WindowRows, s.WaitingRows, s.WaitingLabels, s.Metrics.Rows), "80 40 3 1 60")
	saved := l.Model().Summary().Objective
	wantNear(t, "the refitted objective", teach(t, l).Summary().Objective/saved, 1, 1e-4)
	l.Label(batchOf(intCol("id", 81), intCol("label", 2)), noon)
	s = l.State()
	wantEqual(t, "after a label", fmt.Sprint(s.RowsSeen, s.WindowRows, s.WaitingRows, s.Metrics.Rows), "81 40 2 61")
}

func TestNewerFormatsAreNeitherDamageNorSkipped(t *testing.T) {
	l := busyLearner(t)
	data, _ := l.Checkpoint()
	file, _ := l.Model().MarshalBinary()
	newer := func(data []byte) []byte {
		data = slices.Clone(data)
		data[bytes.IndexByte(data, '\n')+1] = 99
		return resealed(data)
	}
	otherKernel := busySpec()
	otherKernel.Kernel = "linear"
	holdingNewer := resealed(bytes.Replace(data, file, newer(file), 1))

	errs := map[string]error{}
	_, errs["model"] = Decode(newer(file))
	_, errs["checkpoint"] = RestoreLearner(busySpec(), newer(data))
	_, errs["model in a checkpoint"] = RestoreLearner(busySpec(), holdingNewer)
	_, errs["model of a replaced kernel"] = RestoreLearner(otherKernel, holdingNewer)
	for name, err := range errs {
		if !stored.IsNewer(err) || strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
