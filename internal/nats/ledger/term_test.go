package ledger

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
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

func putOrphan(t *testing.T, l *Ledger, data []byte) Object {
	object, release, err := l.put(t.Context(), "model", data)
	release()
	return must(object, err)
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
	orphan, torso := putOrphan(t, l, []byte("unannounced")), Object{ID: "killed", Size: 100}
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
	object := putOrphan(t, l, data)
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
	must(l.conn.JS.Publish(t.Context(), l.names.Record("claim"), []byte(`{"format": 4}`)))
	if _, err := l.Claim(t.Context(), "trainer"); err == nil {
		t.Error("it was overwritten")
	}
}

func TestAnUploadThatFailsPartWayLeavesNothingAndHoldsOffNoSweep(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	term := must(l.Claim(ctx, "trainer"))
	limit := func(bytes int64) {
		config := must(l.conn.Info(ctx, l.objectStream())).Config
		config.MaxBytes = bytes
		must(l.conn.JS.UpdateStream(ctx, config))
	}
	messages := func() uint64 { return must(l.conn.Info(ctx, l.objectStream())).State.Msgs }
	data := slices.Repeat([]byte("four"), maxChunk) // four chunks
	stuck := func(ctx context.Context) <-chan error {
		limit(5 * maxChunk / 2)
		ended := make(chan error, 1)
		go func() {
			_, err := term.Publish(ctx, data, Manifest{})
			ended <- err
		}()
		natstest.Await(t, "several tries", func() bool { return strings.Contains(l.conn.Trouble(), "maximum bytes") })
		if err := term.Sweep(ctx, 0); err != nil || messages() != 2 {
			t.Fatalf("%d chunks are stored, and a sweep ended with %v", messages(), err)
		}
		return ended
	}

	abandoned, abandon := context.WithCancel(ctx)
	ended := stuck(abandoned)
	abandon()
	if err := <-ended; err == nil || messages() != 0 {
		t.Errorf("an upload that ended with %v left %d chunks", err, messages())
	}

	ended = stuck(ctx)
	limit(-1)
	if err := <-ended; err != nil || messages() != 5 || !bytes.Equal(must(l.Fetch(ctx, must(l.Head(ctx)).Trained.Object)), data) {
		t.Errorf("an upload that carried on ended with %v, in %d messages", err, messages())
	}
}

func TestOnlyAClaimRaisesTheFormat(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	must(l.conn.JS.Publish(ctx, l.names.Record("checkpoint"), []byte(`{"format": 1, "epoch": "a", "checkpoint": {"position": {"stream": "in", "created": 5, "seq": 9}}}`)))
	last := func() string { return string(must(l.conn.Last(ctx, l.names.Control(), l.names.Record(">"))).Data) }
	must(l.Upload(ctx, []byte("model"), Manifest{}, true))
	if record := last(); !strings.Contains(record, `"format":1`) || !strings.Contains(record, `{"stream":"in","seq":9,"created":5}`) {
		t.Errorf("after an upload: %s", record)
	}
	must(l.Claim(ctx, "trainer"))
	if record := last(); !strings.Contains(record, `"format":2`) || !strings.Contains(record, `{"stream":"in","seq":9,"time":`) || strings.Contains(record, "created") {
		t.Errorf("after a claim: %s", record)
	}
}
