package stage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

func TestARefitForChangedLimitsIsPublished(t *testing.T) {
	r := newRig(t, "window={type: time, span: 1h}")
	r.trained().stop()
	r.with(func(c *configs.Config) { c.Limits.WindowRows = 20 }).start()
	if second := r.read("summaries", 2)[1]; second.int("rows") != 20 {
		t.Errorf("the second model has %d rows", second.int("rows"))
	}
}

// noise returns rows whose labels have nothing to do with their features.
func noise(first, n int) model.Rows {
	rows := points(first, n)
	for i := range n {
		rows.Column("x").Floats[i] = rand.New(rand.NewPCG(4, uint64(first+i))).NormFloat64()
	}
	return rows
}

func TestAModelThatHasNotConvergedLeavesTheGoodOneServing(t *testing.T) {
	// With almost no slack, noise makes a fit that never ends.
	r := newRig(t, "window.size=3000", "solver={type: smo, c: 1e9}", "kernel={type: rbf, gamma: 1}", "retrain.budget=2s")
	w := r.trained()
	r.send("train", noise(40, 3000))
	warned := func() bool {
		return slices.ContainsFunc(must(r.client.Status(t.Context())).Workers[0].Warnings, func(w guard.Warning) bool {
			return strings.Contains(w.Text, "model 1 goes on serving")
		})
	}
	natstest.Await(t, "a warning", warned)
	if right, version := r.predicts(); !right || version != 1 {
		t.Errorf("version %d serves", version)
	}
	w.stop()
	r.wantStored("hinge.summaries", 1)

	r.start()
	r.send("train", points(3040, 3000))
	if last := r.learned(6040); last.version() != 2 || last.int("converged") != 1 {
		t.Errorf("version %d has converged: %d", last.version(), last.int("converged"))
	}
	natstest.Await(t, "the warning to go", func() bool { return !warned() })
}

// wide returns rows with a list of many features.
func wide(first, n int) model.Rows {
	const width = 1536
	rows, random := only(points(first, n), "id", "label"), rand.New(rand.NewPCG(5, uint64(first)))
	embedding := model.Column{Name: "embedding", Kind: model.List, Width: width, Floats: make([]float64, n*width)}
	for i := range embedding.Floats {
		embedding.Floats[i] = random.NormFloat64()
	}
	rows.Columns = append(rows.Columns, embedding)
	return rows
}

func TestLargeStateIsNotWrittenForEachRowYetTheLastRowServes(t *testing.T) {
	const kept, more = 600, 30
	r := newRig(t, "failover.checkpoint=1ms", "retrain.budget=5m")
	w := r.start()
	for first := 0; first < kept; first += 50 {
		r.send("train", wide(first, 50))
	}
	r.learned(kept)
	chunks := func() uint64 { return must(r.conn.Info(t.Context(), "OBJ_hinge_models")).State.LastSeq }
	before, began := chunks(), time.Now()
	for i := range more {
		r.send("train", wide(kept+i, 1))
		r.awaitTrainer("the row", func(s model.State) bool { return s.RowsSeen == int64(kept+i+1) })
	}
	r.learned(kept + more)
	// A slow machine earns a larger budget. Without one, each row would write about 20 MiB.
	if written, allowed := float64(chunks()-before)/4, 60+3*time.Since(began).Seconds(); written > allowed {
		t.Errorf("%d rows wrote %.0f MiB, more than %.0f", more, written, allowed)
	}
	w.stop()
	wantAll(t, "the successor's log", r.startAndAwait("window_rows=").log.String(), fmt.Sprint("window_rows=", kept+more))
}

func (r *rig) startAndAwait(line string) *worker {
	r.Helper()
	w := r.start()
	natstest.Await(r, line, func() bool { return strings.Contains(w.log.String(), line) })
	return w
}

func TestACheckpointKeepsAheadOfRetention(t *testing.T) {
	r := newRig(t, "failover.checkpoint=1h")
	r.createStream(jetstream.StreamConfig{Name: "IN", Subjects: []string{"hinge.train", "hinge.score"}, MaxMsgs: 20})
	r.trained()
	for i := range 10 {
		r.send("train", points(40+i, 1))
	}
	natstest.Await(t, "a checkpoint", func() bool {
		saved := must(ledger.New(r.conn, "hinge").Head(t.Context())).Checkpoint
		return saved != nil && saved.Position.Seq > 5
	})
}
