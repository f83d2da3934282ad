package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestCheckpointsKeepTheirRowsInAPool(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, name := range r.folders(t, "checkpoints") {
			t.Run(name, func(t *testing.T) {
				folder := "checkpoints/" + name + "/"
				p, checkpoint := fromJSON[plan](t, r.read(t, folder+"plan.json")), r.read(t, folder+"checkpoint")
				single, err := model.RestoreLearner(specOf(t, p.Sets), checkpoint)
				must(t, err)
				pool, err := model.RestoreLearner(specOf(t, append(p.Sets, "pool=auto")), checkpoint)
				must(t, err)
				expectSameRows(t, "restored", pool.State(), single.State())
				if single.Model() != nil && !pool.Due() {
					t.Error("the pool waits for new rows before its first update")
				}
				for _, s := range p.Steps {
					s.apply(t, r, single)
					s.apply(t, r, pool)
					expectSameRows(t, "after "+s.Call, pool.State(), single.State())
				}
				if s := pool.Model().Summary(); len(s.Members) < 2 || !s.Converged {
					t.Errorf("the last model has the members %+v", s.Members)
				}
			})
		}
	})
}

// expectSameRows holds a pool's longest window, and its waiting rows, to those of a single model.
func expectSameRows(t *testing.T, when string, pool, single model.State) {
	t.Helper()
	counts := func(s model.State) []int { return []int{int(s.RowsSeen), s.WindowRows, s.WaitingRows, s.WaitingLabels} }
	if len(pool.Members) < 2 || !slices.Equal(counts(pool), counts(single)) || !slices.Equal(pool.Classes, single.Classes) {
		t.Errorf("%s: a pool of %d has the rows %v of %v; want %v of %v", when, len(pool.Members), counts(pool), pool.Classes, counts(single), single.Classes)
	}
}

// The folder's first training rows are only in its checkpoint.
func TestAKilledStageCarriesOnWithAPool(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		stage := fromJSON[killedStage](t, r.read(t, "folder/stage.json"))
		w := startWorker(t, stage.Sets, "nats.store="+r.unpack(t), "pool=auto")
		c := connect(t, w.broker)
		w.await("a pool of the replayed rows", func() bool { return c.allLearned() && w.newest().Version > stage.Newest })
		expectSameRows(t, "replayed", c.trainer().Learner, fromJSON[model.State](t, r.read(t, "folder/replayed.json")))

		r.deliver(c, stage.Next...)
		w.await("the new input", func() bool { return c.allLearned() && c.allScored() })
		expectSameRows(t, "carried on", c.trainer().Learner, fromJSON[model.State](t, r.read(t, "folder/carried-on.json")))
		if s := w.model(checkHistory(t, w.history(), stage)).Summary(); len(s.Members) < 2 || s.RowsSeen != stage.RowsSeen {
			t.Errorf("the newest model has seen %d rows, and has the members %+v", s.RowsSeen, s.Members)
		}
		checkVersionsRise(t, c)
		r.expect(t, "folder/predictions.json", auditPredictions(t, c), scored) // by the pinned model
		if strings.Contains(string(w.log.bytes()), `"level":"ERROR"`) {
			t.Error("the worker logged an error")
		}
	})
}

func (w *worker) newest() historyEntry {
	w.t.Helper()
	history := w.history()
	return history[len(history)-1]
}
