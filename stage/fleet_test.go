package stage_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

func TestWorkersSharePartitionsAsTheyComeAndGo(t *testing.T) {
	r, keys := newFleetRig(t), someKeys(20)
	first := r.start()
	r.send("train", keyPoints(0, 20, keys...))
	r.awaitShares(4)
	kill := r.startDoomed()
	r.send("train", keyPoints(1000, 2, keys...))
	r.awaitShares(2, 2)
	r.start()
	r.send("train", keyPoints(2000, 2, keys...))
	r.awaitShares(1, 1, 2)
	kill()
	first.stop()
	r.send("train", keyPoints(3000, 2, keys...))
	r.awaitShares(4)
	status := r.awaitFleet("all rows to be learned", func(_ client.Status, s model.State) bool { return s.RowsSeen >= 20*26 })
	for _, k := range status.Fleet.Worst.Keys {
		if k.RowsSeen != 26 || k.WindowRows != 26 {
			t.Errorf("got %+v, want 26 rows", k)
		}
	}
	if s := status.Fleet.Trainer.Learner; s.RowsSeen != 20*26 || s.Keys.Keys != 20 || status.Fleet.Worst.Found != 20 {
		t.Errorf("%d rows of %+v", s.RowsSeen, s.Keys)
	}
	r.awaitOwn(true, keys...)
}

func TestOneRowTouchesOnlyItsKey(t *testing.T) {
	r, keys := newFleetRig(t, "keys.partitions=1", "failover.checkpoint=100ms"), someKeys(100)
	w := r.start()
	r.send("train", keyPoints(0, 20, keys...))
	before := r.awaitOwn(true, keys...)
	l := ledger.Open(r.conn, "hinge", ledger.LayoutOf(r.config))[0]
	saved := func(sequence uint64) (head ledger.Head) {
		natstest.Await(t, "a checkpoint and a model", func() bool {
			head = must(l.Head(t.Context()))
			return head.Checkpoint != nil && head.Checkpoint.Position.Seq == sequence && head.Trained.Position.Seq == sequence
		})
		return head
	}
	all, fetches := saved(1), w.metric("key_fetches_total")
	r.send("train", keyPoints(5000, 1, "key4"))
	one := saved(2)
	natstest.Await(t, "its model to serve", func() bool { return r.ask("key4").version == one.Trained.Version })

	if a := r.ask(keys...); !a.right || a.version != before || w.metric("key_fetches_total") != fetches+1 {
		t.Errorf("key0 has %+v, and had version %d; %g models were fetched", a, before, w.metric("key_fetches_total")-fetches)
	}
	if one.Trained.Changed != 1 || 10*one.Trained.Object.Size > all.Trained.Object.Size || 10*one.Checkpoint.Object.Size > all.Checkpoint.Object.Size {
		t.Errorf("one row wrote %+v and %+v, and all keys %+v and %+v", one.Trained, one.Checkpoint, all.Trained, all.Checkpoint)
	}
	summaries := r.readUntil("summaries", func(o output) bool { return o.version() == one.Trained.Version })
	if last := summaries[len(summaries)-1]; last.Len != 1 || last.text("key") != "key4" || last.int("rows_seen") != 21 {
		t.Errorf("the summaries have %d rows, of %v", last.Len, last.Column("key").Texts)
	}
}

func TestAScorerKeepsToItsCacheAndFetchesAColdKeyOnce(t *testing.T) {
	r, keys := newFleetRig(t, "keys.cache=1MiB"), someKeys(600)
	w := r.start()
	r.send("train", keyPoints(0, 12, keys...))
	for some := range slices.Chunk(keys, 100) {
		natstest.Await(t, "their models to answer", func() bool { return r.ask(some...).own })
	}
	for _, key := range keys[:20] {
		r.ask(key)
	}
	if cached := w.metric("keys_cached"); cached < 20 || cached >= 600 {
		t.Errorf("%g keys are cached", cached)
	}
	fetches := w.metric("key_fetches_total")
	if r.ask(keys[:20]...); w.metric("key_fetches_total") != fetches {
		t.Error("warm keys were fetched")
	}
	r.send("score", keyPoints(9000, 2, keys...))
	var ids []int64
	r.readUntil("predictions", func(o output) bool {
		if ids = append(ids, o.Column("id").Ints...); slices.Contains(o.Column("own_model").Ints, 0) {
			t.Error("a shared model answered for a cold key")
		}
		return len(ids) >= 1200
	})
	if more := w.metric("key_fetches_total") - fetches; !slices.IsSorted(ids) || more == 0 || more > 580 {
		t.Errorf("%g fetches; in order: %v", more, slices.IsSorted(ids))
	}
}

func TestNewAndMissingKeys(t *testing.T) {
	r := newFleetRig(t, "keys.limit=1", "keys.partitions=1")
	r.start()
	r.send("train", keyPoints(0, 20, "key0"), keyPoints(100, 20, "key2"), keyPoints(200, 1, "key0"), points(300, 2))
	r.awaitOwn(true, "key0")
	for _, key := range []string{"key2", "never seen 8"} {
		if a := r.ask(key); a.own || !a.right {
			t.Errorf("%s: %+v", key, a)
		}
	}
	if reject := r.read("rejected", 1)[0]; reject.text("code") != "bad_columns" || !strings.Contains(reject.text("reason"), "key") {
		t.Errorf("rows with no key: %s", reject.text("reason"))
	}
	reply := decode(must(r.client.Predict(t.Context(), []byte(`[{"key": "key0", "x": 1, "y": 0}, {"key": null, "x": 1, "y": 0}]`))))
	if got := reply.Column("status").Texts; !slices.Equal(got, []string{"ok", "bad_row"}) {
		t.Errorf("got %v", got)
	}
	r.awaitFleet("the finding keys_full", func(s client.Status, _ model.State) bool {
		return slices.ContainsFunc(s.Verdict.Findings, func(f verdict.Finding) bool { return f.Code == "keys_full" && strings.Contains(f.Text, "keys.limit") })
	})
}

func TestAChangedLayoutIsRefusedUntilItIsRepartitioned(t *testing.T) {
	r, keys := newFleetRig(t), someKeys(8)
	w := r.start()
	r.send("train", keyPoints(0, 20, keys...))
	before := r.awaitOwn(true, keys...)
	must(r.client.AwaitForget(t.Context(), must(r.client.ForKey("key7").RequestForget(t.Context(), nil))))
	must(r.client.AwaitForget(t.Context(), r.requestForget(3)))
	changed := rigOn(t, r.config.NATS.URL, "columns.key=key", "keys={partitions: 3, min_rows: 10}")
	if _, err := changed.client.Repartition(t.Context()); err == nil || !strings.Contains(err.Error(), "stop all") {
		t.Errorf("beside a running worker: %v", err)
	}
	w.stop()
	for setting, other := range map[string]*rig{"keys.partitions": changed, "columns.key": rigOn(t, r.config.NATS.URL)} {
		if _, err := launch(t, other.config); err == nil || !strings.HasPrefix(err.Error(), setting) || !strings.Contains(err.Error(), "reset --repartition") {
			t.Errorf("a changed %s: %v", setting, err)
		}
	}
	must(changed.client.Repartition(t.Context()))
	changed.start()
	changed.awaitShares(3)
	changed.awaitFleet("the forgotten rows to be gone again", func(_ client.Status, s model.State) bool { return s.RowsSeen == 160 && s.WindowRows == 139 })
	changed.awaitShared("key7")
	if after := changed.awaitOwn(true, keys[:7]...); after <= before {
		t.Errorf("version %d follows %d", after, before)
	}
}

func TestAStageWithNoKeyCanBeGivenOne(t *testing.T) {
	r := newRig(t)
	w := r.start()
	r.send("train", keyPoints(0, 20, "key0", "key1"))
	r.learned(40)
	w.stop()
	keyed := rigOn(t, r.config.NATS.URL, "columns.key=key", "keys={partitions: 2, min_rows: 10}")
	if _, err := launch(t, keyed.config); err == nil || !strings.Contains(err.Error(), "reset --repartition") {
		t.Fatalf("got %v", err)
	}
	must(keyed.client.Repartition(t.Context()))
	keyed.start()
	keyed.awaitOwn(true, "key0", "key1")
}

func TestAnIdleKeyIsDropped(t *testing.T) {
	r := newFleetRig(t, "keys.idle=1s", "keys.partitions=1")
	r.start()
	r.send("train", keyPoints(0, 20, "key0", "key2"))
	r.awaitOwn(true, "key0", "key2")
	next := 100
	natstest.Await(t, "key2 to be dropped", func() bool {
		r.send("train", keyPoints(next, 2, "key0"))
		next += 2
		return !r.ask("key2").own
	})
}
