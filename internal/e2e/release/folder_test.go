package release

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/model"
)

// killedStage describes the data folder of a release's worker that was ended by
// kill -9. record_folder_test.go tells what had happened to it.
type killedStage struct {
	Sets     []string // its config
	Pinned   uint64
	Uploaded uint64
	Newest   uint64

	Next     []delivery // input for the worker that carries on
	RowsSeen int64      // labelled rows in all the input, Next too
}

// delivery is a message for train, score or labels.
type delivery struct {
	To   string
	Rows span
}

func (r release) deliver(c client, deliveries ...delivery) {
	c.t.Helper()
	for _, d := range deliveries {
		c.send(d.To, encode(c.t, r.table(c.t, d.Rows)))
	}
}

// historyEntry is an item of `model list --json`.
type historyEntry struct {
	Version                   uint64 `json:"model_version"`
	Pinned, Uploaded, Serving bool
}

func (w *worker) history() []historyEntry {
	w.t.Helper()
	return fromJSON[[]historyEntry](w.t, w.hinge("model", "list", "--json"))
}

func (w *worker) model(version uint64) *model.Model {
	w.t.Helper()
	folder := w.t.TempDir()
	w.hinge("model", "get", strconv.FormatUint(version, 10), "-o", filepath.Join(folder, "model"))
	m, err := model.Decode(release(folder).read(w.t, "model"))
	must(w.t, err)
	return m
}

// The worker here only scores: a trainer's first model, however much later it
// comes, makes the others old, and the history is then rightly thinned.
func TestAKilledStageKeepsItsHistory(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		stage := fromJSON[killedStage](t, r.read(t, "folder/stage.json"))
		w := startWorker(t, stage.Sets, "nats.store="+r.unpack(t), "roles=score")
		r.expect(t, "folder/history.json", toJSON(t, json.RawMessage(w.hinge("model", "list", "--json"))), exact)
		var summaries []model.Summary
		for _, entry := range w.history() {
			summaries = append(summaries, w.model(entry.Version).Summary())
		}
		r.expect(t, "folder/summaries.json", toJSON(t, summaries), exact)
	})
}

func TestAKilledStageCarriesOn(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		stage, folder := fromJSON[killedStage](t, r.read(t, "folder/stage.json")), r.unpack(t)
		w := startWorker(t, stage.Sets, "nats.store="+folder)
		c := connect(t, w.broker)
		w.await("the replay", c.allLearned)
		r.expect(t, "folder/replayed.json", toJSON(t, c.trainer().Learner), untimed)

		r.deliver(c, stage.Next...)
		w.await("the new input", func() bool { return c.allLearned() && c.allScored() })
		state := c.trainer().Learner
		if state.RowsSeen != stage.RowsSeen {
			t.Errorf("%d rows were learned, of %d", state.RowsSeen, stage.RowsSeen)
		}
		r.expect(t, "folder/carried-on.json", toJSON(t, state), untimed)
		r.expect(t, "folder/optimum.json", optimum(t, w.model(checkHistory(t, w.history(), stage))), scored)

		// A worker looks for gaps once more as it stops.
		w.stop()
		if bytes.Contains(w.log.bytes(), []byte(`"level":"ERROR"`)) {
			t.Error("the worker logged an error")
		}
		c = connect(t, startBroker(t, &server.Options{}, folder).ClientURL())
		checkVersionsRise(t, c)
		r.expect(t, "folder/predictions.json", auditPredictions(t, c), scored)
		r.expect(t, "folder/rejects.json", auditRejects(t, c), exact)
	})
}

// untimed is for a trainer's state. Its recent accuracy depends on when it updated.
var untimed = leeway{ignored: []string{"metrics"}}

// checkHistory returns the newest version.
func checkHistory(t *testing.T, history []historyEntry, stage killedStage) uint64 {
	t.Helper()
	for _, want := range []historyEntry{{Version: stage.Pinned, Pinned: true, Serving: true}, {Version: stage.Uploaded, Uploaded: true}} {
		if !slices.Contains(history, want) {
			t.Fatalf("the history lacks %+v: %+v", want, history)
		}
	}
	newest := history[len(history)-1].Version
	if newest <= stage.Newest {
		t.Errorf("the newest version is %d, and was %d before the new input", newest, stage.Newest)
	}
	return newest
}

// optimum is what a model owes to its window alone.
func optimum(t *testing.T, m *model.Model) json.RawMessage {
	t.Helper()
	vectors := m.Vectors(-1)
	return toJSON(t, struct {
		Objective float64
		VectorIDs []int64
	}{m.Summary().Objective, slices.Sorted(slices.Values(vectors.IDs.Ints))})
}

func checkVersionsRise(t *testing.T, c client) {
	t.Helper()
	for _, subject := range []string{"summaries", "vectors"} {
		var last uint64
		for _, msg := range c.messages(reports, subject) {
			version := fromJSON[summary](t, rowsOf(t, msg.Data)[0]).Version
			if version <= last {
				t.Errorf("version %d follows %d on %s", version, last, subject)
			}
			last = version
		}
	}
}

// auditPredictions checks that each row on score has one prediction, and returns them in the order of the input.
func auditPredictions(t *testing.T, c client) json.RawMessage {
	t.Helper()
	type identified struct{ ID int64 }
	bySource := map[uint64][]json.RawMessage{}
	for _, msg := range c.messages(outputs, "predictions") {
		bySource[sourceOf(t, msg)] = append(bySource[sourceOf(t, msg)], rowsOf(t, msg.Data)...)
	}
	var all []json.RawMessage
	for _, msg := range c.messages(inputs, "score") {
		if slices.Equal(msg.Data, junk) {
			continue
		}
		sent := fromJSON[[]identified](t, toJSON(t, rowsOf(t, msg.Data)))
		if got := fromJSON[[]identified](t, toJSON(t, bySource[msg.Sequence])); !slices.Equal(got, sent) {
			t.Errorf("input %d has the ids %v, and its predictions %v", msg.Sequence, sent, got)
		}
		all = append(all, bySource[msg.Sequence]...)
		delete(bySource, msg.Sequence)
	}
	for seq := range bySource {
		t.Errorf("input %d has predictions, but no rows to score", seq)
	}
	return toJSON(t, all)
}

// auditRejects checks that none is a gap or a repeat, and returns them in the order of the input.
func auditRejects(t *testing.T, c client) json.RawMessage {
	t.Helper()
	rejects := c.rejects()
	order := func(a, b reject) int { return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Code, b.Code)) }
	slices.SortFunc(rejects, order)
	for i, r := range rejects {
		if r.Code == "gap" {
			t.Errorf("nothing was lost, but there is a gap: %+v", r)
		}
		if i > 0 && order(r, rejects[i-1]) == 0 {
			t.Errorf("a reject is stored twice: %+v", r)
		}
	}
	return toJSON(t, rejects)
}
