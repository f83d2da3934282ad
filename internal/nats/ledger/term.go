package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hinge/hinge/internal/nats/conn"
)

// ErrFenced means that a term is over: another trainer has claimed the ledger, or a user has reset it.
var ErrFenced = errors.New("another trainer has taken over, or the stage was reset")

// Term is one trainer's right to write, from its claim until the next claim or reset.
type Term struct {
	Head Head // as it was claimed

	ledger     *Ledger
	version    uint64 // the last that this term knows of
	checkpoint *Checkpoint
}

// Claim starts a term, and so ends every earlier one.
func (l *Ledger) Claim(ctx context.Context, worker string) (*Term, error) {
	l.collects.Store(true)
	claim := worker + "/" + newID()
	head, err := l.update(ctx, func(h *Head) (string, error) {
		if h.Claim == claim {
			return unchanged, nil
		}
		h.Claim, h.Format = claim, l.layout.format()
		return "claim", nil
	})
	return &Term{Head: head, ledger: l, version: head.Newest().version(), checkpoint: head.Checkpoint}, err
}

// EndedBy reports whether head shows that the term is over.
func (t *Term) EndedBy(head Head) bool {
	return head.After(t.Head) && !t.owns(head)
}

// owns is the fence: it reports whether head names this term's claim.
func (t *Term) owns(head Head) bool { return head.Claim == t.Head.Claim }

// update is the ledger's, behind the fence.
func (t *Term) update(ctx context.Context, change func(*Head) (string, error)) (Head, error) {
	return t.ledger.update(ctx, func(h *Head) (string, error) {
		if !t.owns(*h) {
			return unchanged, conn.Final(ErrFenced)
		}
		return change(h)
	})
}

// NextVersion is the version that Publish will give, unless a user puts a model first.
func (t *Term) NextVersion() uint64 { return t.ledger.versionAfter(t.version) }

// Publish stores a model's file and announces it. In the head that it
// returns, Trained is the manifest with its version and object filled in.
func (t *Term) Publish(ctx context.Context, file []byte, manifest Manifest) (Head, error) {
	object, release, err := t.ledger.put(ctx, "model", file)
	defer release()
	if err != nil {
		return Head{}, err
	}
	manifest.Object = object
	return t.Announce(ctx, manifest)
}

// Announce is Publish for a manifest whose object has been stored. It keeps a version from NextVersion, if that is still the next.
func (t *Term) Announce(ctx context.Context, manifest Manifest) (Head, error) {
	head, err := t.update(ctx, func(h *Head) (string, error) {
		if manifest.Version > h.Newest().version() {
			return announce(&h.Trained, manifest, manifest.Version), nil
		}
		return announce(&h.Trained, manifest, t.NextVersion()), nil
	})
	if err == nil {
		t.ledger.NoteVersion(head.Trained.Version)
		t.version = head.Trained.Version
	}
	return head, err
}

// Save records a checkpoint of the learner's state. With no state, only the record is
// written: for its own Object if it has one, and else for that of the last checkpoint.
func (t *Term) Save(ctx context.Context, state []byte, checkpoint Checkpoint) (err error) {
	if state == nil {
		checkpoint.Object = cmp.Or(checkpoint.Object, cmp.Or(t.checkpoint, &checkpoint).Object)
	} else {
		var release func()
		checkpoint.Object, release, err = t.ledger.put(ctx, "checkpoint", state)
		defer release()
		if err != nil {
			return err
		}
	}
	if _, err = t.update(ctx, func(h *Head) (string, error) {
		h.Checkpoint = &checkpoint
		return "checkpoint", nil
	}); err != nil {
		return err
	}
	if old := t.checkpoint; old != nil && old.Object != checkpoint.Object {
		t.ledger.removeReplaced(ctx, old.Object, checkpoint.Object)
	}
	t.checkpoint = &checkpoint
	return nil
}

// removeReplaced removes the parts of a checkpoint that its successor lacks. What it leaves, a sweep takes.
func (l *Ledger) removeReplaced(ctx context.Context, old, now Object) {
	kept, err := l.partsOf(ctx, now)
	parts, _ := l.partsOf(ctx, old)
	for _, part := range parts {
		if err == nil && !slices.Contains(kept, part) {
			err = l.remove(ctx, part)
		}
	}
}

// Close lets go of what was kept for the term's sake.
func (t *Term) Close() {
	t.ledger.collects.Store(false)
	t.ledger.parts.Clear()
}

// Resign ends the term, which wakes the workers that stand by.
func (t *Term) Resign(ctx context.Context) error {
	_, err := t.update(ctx, func(h *Head) (string, error) {
		h.Claim = ""
		return "claim", nil
	})
	return err
}
