package stage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// fleetCourse is that of one partition of a stage with keys. Its models and its checkpoints are shelves, to which only what changed is added.
type fleetCourse struct {
	*model.Fleet
	*publication

	models, saved *ledger.Shelf // the last of each; nil if the next must have all
	scrub         bool          // the checkpoint holds forgotten rows
	retry         time.Time     // when to see again whether a replay is over
	resumedAt     time.Time     // from a predecessor's models
}

func (c *fleetCourse) take(to input, d *decoded, at time.Time) model.Report {
	switch to {
	case toScore:
		return c.Await(d.keyed, at)
	case toLabels:
		return c.Label(d.keyed, at)
	default:
		return c.Learn(d.keyed, at)
	}
}

func (c *fleetCourse) serve(ctx context.Context, at time.Time) {
	version, others := c.backend.fleet.userChoice(ctx, c.backend.ledger.Partition())
	c.Serve(version, others, at)
}

func (c *fleetCourse) forget(f ledger.Forget) (applied ledger.Applied) {
	if f.Reset {
		applied.Learned = c.Reset(f.KeyIDs().Has)
		return applied
	}
	applied.Learned, applied.Waiting = c.Forget(f.KeyIDs().Test(), f.IDs().Test())
	c.scrub = true
	return applied
}

func (c *fleetCourse) update(ctx context.Context, through streams.Position) ([]string, error) {
	c.fitted, c.retry = through, time.Time{}
	return c.Update(ctx)
}

func (c *fleetCourse) unsaved() bool { return c.Unsaved() }

// restoreBytes of checkpoints are decoded at a time.
const restoreBytes = 8 << 20

// restoreFleet returns the fleet of a head's checkpoint, from the files that are wanted, and that
// checkpoint's shelf. With none, or if any of it is gone, it returns a new fleet and nil.
func restoreFleet(ctx context.Context, b partition, spec model.Spec, head ledger.Head, wanted func(ledger.File) bool) (*model.Fleet, *ledger.Shelf, error) {
	own := model.Partition{Number: b.ledger.Partition(), Of: len(b.ledgers)}
	fleet, err := model.NewFleet(spec, own)
	if err != nil || head.Checkpoint == nil {
		return fleet, nil, err
	}
	states, size := map[string][]byte{}, 0
	restore := func() (err error) {
		if left := awaitRounds(ctx, func() { err = withRemedy(fleet.Restore(states)) }); left != nil {
			return left
		}
		states, size = map[string][]byte{}, 0
		return err
	}
	shelf, err := b.ledger.OpenShelf(ctx, head.Checkpoint.Object, 0, nil)
	if err == nil {
		err = b.ledger.Read(ctx, slices.DeleteFunc(shelf.Files(), func(f ledger.File) bool { return !wanted(f) }), func(f ledger.File, state []byte) error {
			if states[f.Key], size = bytes.Clone(state), size+len(state); size < restoreBytes {
				return nil
			}
			return restore()
		})
	}
	if errors.Is(err, ledger.ErrGone) {
		fleet, err = model.NewFleet(spec, own)
		return fleet, nil, err
	}
	if err == nil {
		err = restore()
	}
	return fleet, shelf, err
}

func (c *fleetCourse) save(life lifetime, record ledger.Checkpoint, _ bool) (size int, err error) {
	ctx, l := life.finish, c.backend.ledger
	if err := c.checkShelves(ctx); err != nil {
		return 0, err
	}
	saved := c.saved
	if c.Unsaved() || saved == nil {
		fill := func(add func(string, []byte) error) error { return c.Checkpoint(life.work, add) }
		written, err := l.Write(ctx, ledger.Bundle{Kind: "checkpoint", Base: c.saved, Fill: fill, Scrub: c.scrub})
		defer written.Release()
		if err != nil {
			return 0, err
		}
		if written.Lost {
			c.saveAll()
			return c.save(life, record, true)
		}
		record.Object, saved, size = written.Object, written.Shelf(0), int(written.Object.Size)
	}
	record.Unpublished = c.Changed() > 0
	if err := c.term.Save(ctx, nil, record); err != nil {
		return 0, err
	}
	c.saved, c.scrub = saved, false
	return size, nil
}

// checkShelves starts anew any that the broker has lost a part of.
func (c *fleetCourse) checkShelves(ctx context.Context) error {
	saved, errSaved := c.backend.ledger.Intact(ctx, c.saved)
	published, errPublished := c.backend.ledger.Intact(ctx, c.models)
	if err := cmp.Or(errSaved, errPublished); err != nil {
		return err
	}
	if !saved {
		c.saveAll()
	}
	if !published {
		c.publishAll()
	}
	return nil
}

func (c *fleetCourse) saveAll() {
	reportLoss(c.backend.conn.Log, c.backend.conn.Guard, "the broker has lost part of a checkpoint; all its keys are stored again")
	c.saved = nil
	c.SaveAll()
}
