package stage

import "github.com/hinge/hinge/internal/nats/ledger"

// forget applies the forgets that are due. It then replaces the model and the
// checkpoint at once, whatever their budgets, and leaves the rest to the eraser.
func (t *trainer) forget(life lifetime) error {
	for _, f := range t.forgets.takeDue() {
		if err := t.apply(life, f); err != nil {
			return err
		}
	}
	if !t.forgets.unfinished || t.forgets.replaying() {
		return nil
	}
	t.update(life.work, t.input.Position())
	if life.work.Err() != nil {
		return nil // the next trainer finishes it
	}
	if t.learner.isPublishable() {
		if err := t.publish(life.finish); err != nil {
			return err
		}
	}
	if err := t.checkpoint(life); err != nil {
		return err
	}
	t.forgets.unfinished = false
	t.eraser.eraseUpTo(t.forgets.applied)
	return nil
}

// apply takes a forget's rows out of the learner. The first time, it records where, for every replay.
func (t *trainer) apply(life lifetime, f ledger.Forget) error {
	t.activity.begin(learning)
	var applied ledger.Applied
	if err := awaitRounds(life.work, func() { applied = t.learner.forget(f) }); err != nil {
		return err
	}
	t.saver.changed()
	if f.Applied != nil {
		return nil
	}
	applied.LastModel = t.published.term.NextVersion() - 1
	f.Position, f.Applied, t.published.obsolete = t.input.Position(), &applied, applied.LastModel
	return t.published.term.NoteForget(life.finish, f)
}
