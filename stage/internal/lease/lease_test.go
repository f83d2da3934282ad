package lease

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/testkit/natstest"
)

func rivals(t *testing.T, ttl time.Duration) (a, b *Lease) {
	t.Parallel()
	conn := natstest.Connect(t, configs.Config{NATS: configs.NATS{URL: natstest.Broker(t)}})
	if _, err := conn.JS.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "lease", TTL: ttl}); err != nil {
		t.Fatal(err)
	}
	a, b = New(conn, "lease", "trainer", "a", ttl), New(conn, "lease", "trainer", "b", ttl)
	if err := a.Take(t.Context()); err != nil {
		t.Fatal(err)
	}
	return a, b
}

func TestOnlyItsHolderCanRenewOrReleaseIt(t *testing.T) {
	a, b := rivals(t, time.Hour)
	ctx := t.Context()
	got := []error{b.Take(ctx), b.Release(ctx), a.Take(ctx), a.Release(ctx), b.Take(ctx), a.Take(ctx)}
	for i, want := range []error{ErrLost, ErrLost, nil, nil, nil, ErrLost} {
		if !errors.Is(got[i], want) {
			t.Errorf("step %d: %v, want %v", i, got[i], want)
		}
	}
}

func TestItPassesOnWhenItsHolderFallsSilent(t *testing.T) {
	a, b := rivals(t, time.Second)
	natstest.Await(t, "the lease", func() bool { return b.Take(t.Context()) == nil })
	go func() { _ = b.Hold(t.Context()) }()
	if err := a.Hold(t.Context()); !errors.Is(err, ErrLost) {
		t.Errorf("the first holder woke to %v", err)
	}
}
