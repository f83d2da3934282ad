package stage_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
)

func TestPinsForOneKeyAndForAll(t *testing.T) {
	r, keys, ctx := newFleetRig(t, "window.size=20"), someKeys(8), t.Context()
	w := r.start()
	r.send("train", keyPoints(0, 20, keys...))
	r.awaitOwn(true, keys...)
	history := must(r.client.List(ctx))
	good := history[len(history)-1].Version
	r.send("train", flipped(keyPoints(1000, 20, keys...)))
	for _, key := range keys {
		r.awaitOwn(false, key)
	}

	r.ok(r.client.ForKey("key3").Pin(ctx, good))
	r.awaitOwn(true, "key3")
	w.stop()
	r.start()
	for _, key := range keys {
		r.awaitOwn(key == "key3", key)
	}
	if own := must(r.client.ForKey("key3").List(ctx)); len(own) != 2 || !own[0].Pinned || !own[0].Serving || own[1].Serving || own[0].Rows != 20 {
		t.Errorf("the key's history is %+v", own)
	}
	asked := keyPoints(0, 4, "key3", "key4")
	got := must(r.client.Get(ctx, 0)).Predict(asked)
	if _, own := must(r.client.Get(ctx, good)).Keys(); !slices.Equal(own, keys) || !slices.Equal(got.Class, []int{1, 0, 1, 0, 1, 0, 1, 0}) {
		t.Errorf("the file has the keys %v, and predicts %v", own, got.Class)
	}

	r.ok(r.client.Pin(ctx, good))
	r.awaitOwn(true, keys...)
	if left := must(r.client.Unpin(ctx)); len(left) != 1 || left[0].Key != "key3" {
		t.Errorf("the pins that are left are %v", left)
	}
	r.awaitOwn(false, "key4")
	must(r.client.ForKey("key3").Unpin(ctx))
	r.awaitOwn(false, "key3")
}

func TestPutForOneKeyAndForAll(t *testing.T) {
	r, keys, ctx := newFleetRig(t, "window.size=20"), someKeys(8), t.Context()
	r.start()
	r.send("train", keyPoints(0, 20, keys...))
	r.awaitOwn(true, keys...)
	all, opposite := must(r.client.Get(ctx, 0)), must(r.client.ForKey("key1").Get(ctx, 0))

	version := must(r.client.ForKey("key2").Put(ctx, opposite, true))
	if got := r.awaitOwn(false, "key2"); got != version {
		t.Errorf("version %d answers, not %d", got, version)
	}
	r.awaitOwn(true, slices.Delete(slices.Clone(keys), 2, 3)...)
	must(r.client.ForKey("key2").Unpin(ctx))

	r.send("train", flipped(keyPoints(1000, 20, keys...)))
	r.awaitFleet("the rows to be learned", func(_ client.Status, s model.State) bool { return s.RowsSeen == 320 })
	r.awaitOwn(false, "key5")
	must(r.client.Put(ctx, all, true))
	r.awaitOwn(true, keys...)
}

func TestAKeyIsResetOrForgottenAlone(t *testing.T) {
	r, keys, ctx := newFleetRig(t), append(someKeys(8), secret), t.Context()
	w := r.start()
	r.send("train", keyPoints(0, 20, keys...))
	r.awaitOwn(true, keys...)

	if done := must(r.client.AwaitForget(ctx, must(r.client.ForKey("key1").RequestReset(ctx)))); done.Applied.Learned != 1 {
		t.Errorf("reset %d keys", done.Applied.Learned)
	}
	r.awaitShared("key1")
	if done := must(r.client.AwaitForget(ctx, r.requestForget(0, 41, 62, 9999))); done.Applied.Learned != 3 || done.Erased.Unknown.Count != 1 || done.Erased.Inputs.Count != 1 {
		t.Errorf("got %+v and %+v", done.Applied, done.Erased)
	}
	if len(r.traces()) == 0 {
		t.Fatal("the key was never stored")
	}
	if done := must(r.client.AwaitForget(ctx, must(r.client.ForKey(secret).RequestForget(ctx, nil)))); done.Applied.Learned != 20 || done.Erased.InUse.Count > 0 {
		t.Errorf("got %+v and %+v", done.Applied, done.Erased)
	}
	if left := slices.DeleteFunc(r.traces(), func(subject string) bool { return subject == "hinge.summaries" }); len(left) > 0 {
		t.Errorf("the key is still on %v", left)
	}
	w.stop()
	r.start()
	r.awaitShared(secret)
	r.awaitOwn(true, "key0", "key2", "key3", "key4")
	r.awaitFleet("the windows to lack those rows", func(_ client.Status, s model.State) bool { return s.WindowRows == 7*20-3 && s.Keys.Keys == 7 })
}

func TestTheVerdictNamesAKeyWhoseLabelsTurn(t *testing.T) {
	r, keys := newFleetRig(t, "window.size=200"), someKeys(6)
	r.start()
	r.start()
	for round := range 4 {
		r.send("train", keyPoints(1000*round, 40, keys...))
		r.awaitFleet("the rows to be learned", func(_ client.Status, s model.State) bool {
			return s.RowsSeen == int64(240*(round+1)) && s.Keys.OwnModels == 6
		})
	}
	r.send("train", flipped(keyPoints(9000, 32, "key4")))
	status := r.awaitFleet("the finding keys_failing", func(s client.Status, _ model.State) bool {
		return slices.ContainsFunc(s.Verdict.Findings, func(f verdict.Finding) bool {
			return f.Code == "keys_failing" && strings.Contains(f.Text, `1 of 6 keys needs attention. "key4": it was right on 0 of`)
		})
	})
	if worst := status.Fleet.Worst.Keys[0]; worst.Key != "key4" || worst.Problem == "" {
		t.Errorf("the worst key is %+v", worst)
	}

	// Once it has learned those labels it looks well, but the incident stays.
	for round := range 2 {
		r.send("train", flipped(keyPoints(10_000+1000*round, 200, "key4")))
		r.awaitOwn(false, "key4")
	}
	r.awaitFleet("only the incident", func(s client.Status, state model.State) bool {
		return state.Keys.Troubled == 0 && slices.ContainsFunc(s.Verdict.Findings, func(f verdict.Finding) bool { return f.Code == "key_failed" && strings.Contains(f.Text, `"key4"`) })
	})
	must(r.client.ForKey("key4").PinLastGood(t.Context()))
	r.awaitOwn(true, "key4")
}
