package ledger

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/testkit/natstest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLedger(t *testing.T) *Ledger {
	t.Parallel()
	config := configs.Default()
	config.NATS.URL = natstest.Broker(t)
	conn := natstest.Connect(t, config)
	must(streams.Open(t.Context(), conn, config, false))
	return New(conn, config.Name)
}

func TestAReplacedTrainerCanWriteNothing(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	old := must(l.Claim(ctx, "old"))
	must(old.Publish(ctx, []byte("1"), Manifest{}))
	successor := must(New(l.conn, "hinge").Claim(ctx, "new"))

	_, published := old.Publish(ctx, []byte("stale"), Manifest{})
	for i, err := range []error{published, old.Save(ctx, []byte("stale"), Checkpoint{}), old.Prune(ctx, 0), old.Sweep(ctx, 0), old.Resign(ctx)} {
		if !errors.Is(err, ErrFenced) {
			t.Errorf("write %d: %v", i, err)
		}
	}
	head := must(successor.Publish(ctx, []byte("2"), Manifest{}))
	if head.Trained.Version != 2 || head.Checkpoint != nil || !old.EndedBy(head) || successor.EndedBy(old.Head) {
		t.Errorf("head: %+v", head)
	}
}

func TestRacingUploadsAndPublishesEachGetTheNextVersion(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	term := must(l.Claim(ctx, "trainer"))
	var racers sync.WaitGroup
	for range 3 {
		racers.Go(func() {
			user := New(l.conn, "hinge")
			for range 10 {
				must(user.Upload(ctx, []byte("theirs"), Manifest{}, false))
			}
		})
	}
	for range 10 {
		must(term.Publish(ctx, []byte("ours"), Manifest{}))
	}
	racers.Wait()
	history := must(l.List(ctx))
	for i, m := range history {
		if m.Version != uint64(i+1) || len(history) != 40 {
			t.Fatalf("model %d of %d is version %d", i+1, len(history), m.Version)
		}
	}
}

func TestAnAnnouncementThatIsRetriedAfterItSucceededIsNotRepeated(t *testing.T) {
	var head Head
	manifest := Manifest{Object: Object{Name: "a"}}
	if first, again := announce(&head.Trained, manifest, 1), announce(&head.Trained, manifest, 2); first != "model.1" || again != unchanged || head.Trained.Version != 1 {
		t.Errorf("records %q and %q, version %d", first, again, head.Trained.Version)
	}
}

func TestSweepTakesOnlyOldOrphans(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	term := must(l.Claim(ctx, "trainer"))
	model := must(term.Publish(ctx, []byte("model"), Manifest{})).Trained.Object
	if err := term.Save(ctx, []byte("state"), Checkpoint{}); err != nil {
		t.Fatal(err)
	}
	orphan, torso := must(l.put(ctx, "model", []byte("unannounced"))), Object{ID: "killed", Size: 100}
	must(l.conn.JS.Publish(ctx, l.chunkSubject(torso), []byte("half")))

	for _, c := range []struct {
		grace    time.Duration
		subjects uint64
	}{{time.Hour, 7}, {0, 4}} {
		err := term.Sweep(ctx, c.grace)
		if left := must(l.conn.Info(ctx, l.objectStream())).State.NumSubjects; err != nil || left != c.subjects {
			t.Errorf("with grace %v, %d subjects are left, want %d: %v", c.grace, left, c.subjects, err)
		}
	}
	must(l.Fetch(ctx, model))
	must(l.Fetch(ctx, term.checkpoint.Object))
	if _, err := l.Fetch(ctx, orphan); !errors.Is(err, ErrGone) {
		t.Errorf("fetch of the orphan: %v", err)
	}
}

func TestObjectsAreThoseOfTheObjectStore(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	data := slices.Repeat([]byte("seven b"), 200_000)
	object := must(l.put(ctx, "model", data))
	standard := must(must(l.conn.JS.ObjectStore(ctx, "hinge_models")).GetBytes(ctx, object.Name))
	if !bytes.Equal(standard, data) || !bytes.Equal(must(l.Fetch(ctx, object)), data) {
		t.Error("the object changed")
	}
	object.CRC++
	if _, err := l.Fetch(ctx, object); !errors.Is(err, ErrGone) {
		t.Errorf("fetch of a damaged object: %v", err)
	}
}

func TestARecordOfALaterFormatIsRefused(t *testing.T) {
	l := newLedger(t)
	must(l.conn.JS.Publish(t.Context(), l.names.Record("claim"), []byte(`{"format": 2}`)))
	if _, err := l.Claim(t.Context(), "trainer"); err == nil {
		t.Error("it was overwritten")
	}
}
