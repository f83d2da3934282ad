package conn_test

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/testkit/natstest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(t *testing.T, url configs.URL) *conn.Conn {
	config := configs.Default()
	config.NATS.URL = url
	return natstest.Connect(t, config)
}

// roundOf opens a Round, and publishes a byte on each subject.
func roundOf(t *testing.T, nc *conn.Conn, subjects ...string) *conn.Round {
	t.Helper()
	round := must(nc.NewRound())
	for _, subject := range subjects {
		if err := round.Publish(&nats.Msg{Subject: subject, Data: []byte{1}}); err != nil {
			t.Fatal(err)
		}
	}
	return round
}

func TestEachMessageOfARoundHasItsOwnOutcome(t *testing.T) {
	nc := connect(t, natstest.Broker(t))
	must(nc.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OPEN", Subjects: []string{"open"}}))
	must(nc.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ONE", Subjects: []string{"one"}, MaxMsgs: 1, Discard: jetstream.DiscardNew}))
	must(nc.NATS.Subscribe("echo", func(msg *nats.Msg) { _ = msg.Respond([]byte(`{}`)) }))

	round, other := roundOf(t, nc, "one", "nowhere", "one", "echo", "open"), roundOf(t, nc, "open")
	tooLarge := round.Publish(&nats.Msg{Subject: "open", Data: make([]byte, nc.NATS.MaxPayload()+1)})
	got := round.Wait(t.Context())
	if len(got) != 6 || got[0] != nil || !errors.Is(got[1], jetstream.ErrNoStreamResponse) || !errors.As(got[2], new(*jetstream.APIError)) ||
		!errors.Is(got[3], jetstream.ErrInvalidJSAck) || got[4] != nil || !errors.Is(got[5], nats.ErrMaxPayload) || tooLarge == nil {
		t.Errorf("outcomes: %q", got)
	}
	if got := other.Wait(t.Context()); len(got) != 1 || got[0] != nil {
		t.Errorf("outcomes of the round beside it: %q", got)
	}
}

func TestALateAnswerConfirmsNoOtherMessage(t *testing.T) {
	nc := connect(t, natstest.Broker(t))
	slow := must(nc.NATS.SubscribeSync("slow"))
	ended, end := context.WithCancel(t.Context())
	end()
	if got := roundOf(t, nc, "slow").Wait(ended); got[0] == nil {
		t.Error("a message was confirmed with no answer")
	}

	next := roundOf(t, nc, "slow")
	for _, answer := range []string{`{"stream":"S","seq":1}`, `{"error":{"code":503,"description":"full"},"stream":"S","seq":0}`} {
		if err := must(slow.NextMsg(natstest.Patience)).Respond([]byte(answer)); err != nil {
			t.Fatal(err)
		}
	}
	if got := next.Wait(t.Context()); !errors.As(got[0], new(*jetstream.APIError)) {
		t.Errorf("the outcome of a refused message: %v", got[0])
	}
}

func TestARoundEndsWithItsLink(t *testing.T) {
	link := natstest.NewLink(t, natstest.Broker(t))
	nc := connect(t, link.URL)
	silent := must(nc.NATS.SubscribeSync("silent"))
	round := roundOf(t, nc, "silent")
	must(silent.NextMsg(natstest.Patience))
	link.Cut()
	if got := round.Wait(t.Context()); !errors.Is(got[0], nats.ErrDisconnected) {
		t.Errorf("the outcome: %v", got[0])
	}
}
