package stage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

// drifting returns rows whose classes overlap and whose mean moves, so that the scaler must follow.
func drifting(first, n int) model.Rows {
	rows := points(first, n)
	for i, id := range rows.Column("id").Ints {
		rows.Column("x").Floats[i] += rand.New(rand.NewPCG(3, uint64(id))).NormFloat64() + float64(id)/200
	}
	return rows
}

func wantSameOptimum(t testing.TB, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-3*math.Abs(want)) {
		t.Errorf("objective %v, want %v", got, want)
	}
}

func (r *rig) wantVersionsToRise() {
	r.Helper()
	summaries := r.read("summaries", r.stored("hinge.summaries"))
	for i, s := range summaries[1:] {
		if before := summaries[i]; s.version() != before.version()+1 || s.int("rows_seen") < before.int("rows_seen") {
			r.Errorf("version %d of %d rows follows version %d of %d", s.version(), s.int("rows_seen"), before.version(), before.int("rows_seen"))
		}
	}
}

func TestAStandbyReplaysToTheSameOptimumAfterAKill(t *testing.T) {
	const batches, size = 50, 20
	for _, checkpoints := range []string{"1h", "1ms"} {
		t.Run("checkpoints every "+checkpoints, func(t *testing.T) {
			r := newRig(t, "window.size=300", "failover={lease: 1s, checkpoint: "+checkpoints+"}")
			r.shortMemory()
			undisturbed := must(model.NewLearner(r.config.Spec))
			kill := r.startDoomed()
			for i := range batches {
				r.send("train", drifting(i*size, size))
				undisturbed.Learn(drifting(i*size, size), time.Now())
				must(undisturbed.Update(t.Context()))
				switch i {
				case 5:
					r.learned(6 * size)
					r.start()
					r.sendBytes("train", []byte("junk"))
				case 23:
					r.learned(24 * size)
					r.outlast("probe")
					kill()
				}
			}
			last := r.learned(batches * size)
			wantSameOptimum(t, last.Column("objective").Floats[0], undisturbed.Model().Summary().Objective)
			r.wantVersionsToRise()
			r.wantStored("hinge.rejected", 1)
		})
	}
}

func TestACleanStopHandsOverWithoutWaitingForTheLease(t *testing.T) {
	r := newRig(t, "failover.lease=1h")
	first := r.trained()
	second := r.start()
	natstest.Await(t, "a standby", func() bool { return strings.Contains(second.log.String(), "standing by") })
	first.stop()
	r.send("train", points(40, 10))
	if version := r.learned(50).version(); version != 2 {
		t.Errorf("the successor published version %d, want 2", version)
	}
	wantAll(t, "the successor's log", second.log.String(), "window_rows=40 after_sequence=1")
}

func TestABacklogIsMergedAndAnIdleTrainerWritesNothing(t *testing.T) {
	r := newRig(t, "failover.checkpoint=1ms", "labels.wait=1h")
	for i := range 200 {
		r.send("train", points(2*i, 2))
	}
	r.start()
	if version := r.learned(400).version(); version > 20 {
		t.Errorf("200 waiting batches made %d models", version)
	}
	book := ledger.New(r.conn, "hinge")
	natstest.Await(t, "a checkpoint of it all", func() bool {
		saved := must(book.Head(t.Context())).Checkpoint
		return saved != nil && saved.Position.Seq == 200 && !saved.Unpublished
	})
	before := must(book.Head(t.Context())).Seq
	time.Sleep(2500 * time.Millisecond) // past two idle pulls and a round of tidying
	if after := must(book.Head(t.Context())).Seq; after != before {
		t.Errorf("%d records were written while nothing changed", after-before)
	}
}

func TestRecentAccuracyAfterABacklogIsNotThatOfTheModelBeforeIt(t *testing.T) {
	r := newRig(t)
	r.trained().stop()
	for i := range 6 {
		r.send("train", flipped(points(40+1000*i, 1000)))
	}
	r.start()
	if accuracy := r.learned(6040).Column("accuracy").Floats[0]; accuracy < 0.95 {
		t.Errorf("the accuracy is %v", accuracy)
	}
}

func TestThePublishIntervalHoldsBackAllButTheNewest(t *testing.T) {
	r := newRig(t, "publish.interval=1h")
	w := r.trained()
	for rows := 50; rows <= 70; rows += 10 {
		r.send("train", points(rows-10, 10))
		r.awaitTrainer("the batch", func(s model.State) bool { return s.WindowRows == rows })
	}
	r.wantStored("hinge.summaries", 1)
	w.stop()
	if version := r.learned(70).version(); version != 2 {
		t.Errorf("the stop published version %d, want 2", version)
	}
}

func TestAChangedKernelRefitsFromTheKeptRows(t *testing.T) {
	r := newRig(t)
	r.trained().stop()
	r.with(func(c *configs.Config) { c.Kernel = "linear" }).start()
	r.awaitServing(2)
	if s := must(r.client.Get(t.Context(), 0)).Summary(); s.Rows != 40 || !strings.Contains(string(s.Kernel), "linear") {
		t.Errorf("version 2 has %d rows and kernel %s", s.Rows, s.Kernel)
	}
}

func TestStatusSaysWhyThereIsNoModel(t *testing.T) {
	r := newRig(t)
	r.start()
	r.send("train", points(0, 1))
	r.awaitTrainer("the reason", func(s model.State) bool { return s.WindowRows == 1 && strings.Contains(s.Problem, "two classes") })
	r.wantStored("hinge.summaries", 0)
}

func TestRowsWaitOnScoreUntilThereAreMinRows(t *testing.T) {
	r := newRig(t, "retrain.min_rows=30")
	r.start()
	r.send("score", points(1000, 2000))
	for id := range 29 {
		r.send("train", points(id, 1))
	}
	r.awaitTrainer("the reason", func(s model.State) bool { return s.WindowRows == 29 && strings.Contains(s.Problem, "retrain.min_rows") })
	r.wantStored("hinge.predictions", 0)
	r.send("train", points(29, 1))
	if first := r.read("predictions", 1)[0]; first.Len != 2000 || first.version() != r.learned(30).version() || !allRight(first.Rows) {
		t.Errorf("version %d answered %d rows", first.version(), first.Len)
	}
}

func TestResetForgetsTheWindowWhileVersionsRise(t *testing.T) {
	r := newRig(t)
	r.trained()
	r.ok(r.client.Reset(t.Context()))
	if right, _ := r.predicts(); !right {
		t.Error("the last model stopped serving")
	}
	r.send("train", only(flipped(points(0, 20)), "x", "label"))
	if second := r.read("summaries", 2)[1]; second.version() != 2 || second.int("rows") != 20 || r.awaitServing(2) {
		t.Errorf("after the reset: version %d of %d rows", second.version(), second.int("rows"))
	}
}

func TestAKillBetweenARowAndItsLabelLosesNeither(t *testing.T) {
	r := newRig(t, "labels.wait=1h", "failover={lease: 1s, ack_wait: 1s, checkpoint: 1ms}")
	kill := r.startDoomed()
	r.send("score", only(points(0, 30), "id", "x", "y"))
	r.send("labels", only(points(30, 10), "id", "label")) // before their rows
	r.awaitTrainer("the wait", func(s model.State) bool { return s.WaitingRows == 30 && s.WaitingLabels == 10 })
	kill()
	r.send("labels", only(points(0, 30), "id", "label"))
	r.send("score", only(points(30, 10), "id", "x", "y"))
	r.start()
	r.learned(40)
	for _, p := range r.read("predictions", 2) {
		if !allRight(p.Rows) {
			t.Errorf("predictions: %+v", p.Rows)
		}
	}
	r.wantStored("hinge.rejected", 0)
}

func TestALabelThatExpiresInSilenceIsRejectedOnce(t *testing.T) {
	r := newRig(t, "labels.wait=200ms", "failover={lease: 1s, checkpoint: 1h}")
	r.shortMemory()
	kill := r.startDoomed()
	r.send("labels", only(points(0, 3), "id", "label"))
	if code := r.read("rejected", 1)[0].text("code"); code != "unmatched_label" {
		t.Errorf("code %s", code)
	}
	kill()
	r.outlast("probe")
	r.send("score", only(points(500, 1), "id", "x", "y")) // on a replay, this is when they would expire
	r.send("train", points(100, 20))
	r.start()
	r.learned(20)
	r.awaitTrainer("the count", func(s model.State) bool { return s.Unmatched == 3 })
	r.wantStored("hinge.rejected", 1)
}

func TestLabelsWithNoWaitAreRejectedByName(t *testing.T) {
	r := newRig(t)
	r.start()
	r.send("labels", only(points(0, 3), "id", "label"))
	wantAll(t, "the reason", r.read("rejected", 1)[0].text("reason"), "labels.wait")
}

func TestALostObjectStoreIsRebuiltFromTheInput(t *testing.T) {
	r := newRig(t)
	r.trained().stop()
	r.ok(r.conn.JS.DeleteObjectStore(t.Context(), "hinge_models"))
	r.start()
	if !r.awaitServing(2) {
		t.Error("the rebuilt model is wrong")
	}
}

func TestAnEmptyMessageWithAStatusHeaderIsOneReject(t *testing.T) {
	r := newRig(t)
	r.trained()
	for _, status := range []string{"done", "100", "404", "409", "503"} {
		for _, subject := range []string{"hinge.train", "hinge.score"} {
			must(r.conn.JS.PublishMsg(t.Context(), &nats.Msg{Subject: subject, Header: nats.Header{"Status": {status}}}))
		}
	}
	r.send("train", points(40, 10))
	r.send("score", points(0, 1))
	r.learned(50)
	r.read("predictions", 1)
	r.wantStored("hinge.rejected", 10)
}

func TestEachLabelThatMatchesNoRowIsCountedAndNamed(t *testing.T) {
	const labels = 50_000
	r := newRig(t, "labels.wait=100ms")
	w := r.start()
	r.send("labels", only(points(0, labels), "id", "label"))
	next := 0
	r.readUntil("rejected", func(o output) bool {
		for _, reason := range o.Column("reason").Texts {
			if !strings.Contains(reason, fmt.Sprintf(`id "%d"`, next)) {
				t.Fatalf("reject %d is: %s", next, reason)
			}
			next++
		}
		return next == labels
	})
	_, metrics := w.get("/metrics")
	wantAll(t, "/metrics", metrics, `hinge_rejects_total{code="unmatched_label"} 50000`, `hinge_rejected_rows_total{code="unmatched_label"} 50000`)
}
