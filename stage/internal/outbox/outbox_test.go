package outbox

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/testkit/natstest"
)

// twoWorkers returns the outboxes of two workers, and the number of messages in one of their streams.
func twoWorkers(t *testing.T) (a, b *Outbox, stored func(stream string) uint64) {
	t.Parallel()
	config := configs.Default()
	config.NATS.URL, config.NATS.Duplicates = natstest.Broker(t), time.Second
	nc := natstest.Connect(t, config)
	set, err := streams.Open(t.Context(), nc, config, false)
	check(t, err)
	return New(nc, set, "hinge", "score"), New(nc, set, "hinge", "score"), func(stream string) uint64 {
		info, err := nc.Info(t.Context(), stream)
		check(t, err)
		return info.State.Msgs
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAScorerThatWakesAfterTheDuplicateWindowStoresNoSecondCopy(t *testing.T) {
	sleeper, other, stored := twoWorkers(t)
	inHand := Output{
		Subject: "hinge.predictions", Kind: "predictions", Parts: [][]byte{{1}, {2}}, Fresh: time.Now(),
		Source: streams.Message{Position: streams.Position{Stream: "IN", Seq: 5, Time: time.Now().UnixNano()}},
	}
	redelivered := inHand
	redelivered.Fresh = time.Time{}
	check(t, other.Store(t.Context(), redelivered))
	conn.Sleep(t.Context(), 2*time.Second)

	next := inHand
	next.Source.Position.Seq++
	check(t, sleeper.Store(t.Context(), inHand, next))
	if n := stored("hinge_outputs"); n != 4 {
		t.Errorf("%d messages for two outputs of two parts", n)
	}
}

func TestAReplacedTrainerCannotAppendAnOlderReport(t *testing.T) {
	old, successor, stored := twoWorkers(t)
	report := func(version uint64) Output {
		return Output{Subject: "hinge.summaries", Kind: "summaries", Parts: [][]byte{{1}}, Model: version}
	}
	check(t, old.Append(t.Context(), "a", report(8)))
	check(t, successor.Append(t.Context(), "a", report(10)))
	check(t, old.Append(t.Context(), "a", report(9)))
	if n := stored("hinge_reports"); n != 2 {
		t.Errorf("%d reports, want those of versions 8 and 10", n)
	}
	check(t, old.Append(t.Context(), "b", report(1)))
	if n := stored("hinge_reports"); n != 3 {
		t.Error("the first report of a new epoch was left out")
	}
}

func TestWhatAnOlderReleaseStoredCountsUnlessItsSequenceWasReused(t *testing.T) {
	box, _, stored := twoWorkers(t)
	output := func(at time.Time) Output {
		return Output{Subject: "hinge.predictions", Kind: "predictions", Parts: [][]byte{{1}}, Source: streams.Message{Position: streams.Position{Stream: "IN", Seq: 5, Time: at.UnixNano()}}}
	}
	first := output(time.Now())
	_, err := box.conn.JS.Publish(t.Context(), first.Subject, nil, jetstream.WithMsgID("hinge:score:predictions:created:5:1"))
	check(t, err)
	for i, out := range []Output{first, output(time.Now())} {
		check(t, box.Store(t.Context(), out))
		if n := stored("hinge_outputs"); int(n) != i+1 {
			t.Errorf("use %d of the sequence leaves %d messages", i+1, n)
		}
	}
}
