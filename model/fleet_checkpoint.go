package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// Each of these has a Learner's checkpoint inside it.
var (
	partitionFormat = codec.Format{Name: "hinge partition", Version: 1}
	keyFormat       = codec.Format{Name: "hinge key", Version: 1}
)

// Unsaved says whether Checkpoint has anything to write.
func (f *Fleet) Unsaved() bool { return f.changes.unsaved }

// Checkpoint gives save the state of each key that has changed since the last call, or nil for one that was
// dropped, and under "" all that is not one key's. The latest of each is what Restore needs. It first updates
// the keys that have new rows, unless ctx is cancelled.
func (f *Fleet) Checkpoint(ctx context.Context, save func(key string, state []byte) error) error {
	f.settle(ctx, f.keys.withPending(), new(f.shared.history.begin()))
	for names := range slices.Chunk(slices.Sorted(maps.Keys(f.changes.unsavedKeys)), keysSavedAtOnce) {
		if err := f.saveKeys(names, save); err != nil {
			return err
		}
	}
	shared, err := f.shared.Checkpoint()
	if err == nil {
		err = save("", partitionFormat.Encode(len(shared)+1<<15, func(c *codec.Coder) { f.code(c, &shared) }))
	}
	f.changes.unsaved = err != nil
	return err
}

// SaveAll makes the next Checkpoint give every key, as when the earlier ones are lost.
func (f *Fleet) SaveAll() {
	for name := range f.keys.byName {
		f.changes.unsavedKeys[name] = true
	}
	f.changes.unsaved = true
}

// keysSavedAtOnce are enough to keep the cores busy, and so few that their states take little memory.
const keysSavedAtOnce = 64

// saveKeys makes the states side by side, and saves them in order.
func (f *Fleet) saveKeys(names []string, save func(key string, state []byte) error) error {
	states, errs := make([][]byte, len(names)), make([]error, len(names))
	cores.InTurns(len(names), func(i int) {
		if k := f.keys.byName[names[i]]; k != nil {
			states[i], errs[i] = k.checkpoint()
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for i, name := range names {
		if err := save(name, states[i]); err != nil {
			return err
		}
		delete(f.changes.unsavedKeys, name)
	}
	return nil
}

func (f *Fleet) code(c *codec.Coder, shared *[]byte) {
	partition := f.partition
	codeInts(c, &partition.Number, &partition.Of)
	c.Check(partition == f.partition, "partition")
	c.Bytes(shared)
	codeInts(c, &f.labelled, &f.keys.turnedAway)
	c.Bool(&f.sharedNeeded)
	c.Bool(&f.changes.shared)
	unpublished := slices.Sorted(maps.Keys(f.changes.unpublished))
	codec.Slice(c, &unpublished, 2, codec.String)
	for i := 0; c.Reading() && i < len(unpublished); i++ {
		f.changes.unpublished[unpublished[i]] = nil
	}
	format := checkpointFormat
	if !c.Reading() {
		format = f.shared.checkpointFormat()
	}
	c.Nested(format, f.served.code)
}

func (k *keyed) checkpoint() (state []byte, err error) {
	k.visit(func(l *Learner) {
		var s *checkpoint
		if s, err = l.toSave(); err == nil {
			state = keyFormat.Encode(s.size(), func(c *codec.Coder) {
				k.code(c)
				l.checkpointFormat().Append(c, s.code)
			})
		}
	})
	return state, err
}

// code covers all but the Learner, whose checkpoint takes the rest of the state.
func (k *keyed) code(c *codec.Coder) {
	codeInts(c, &k.seen, &k.lastRow, &k.demand)
	c.Bool(&k.own)
	codec.String(c, &k.problem)
	k.standing.code(c)
	if k.learner.spec.Task == solver.Regress {
		codeFloats(c, &k.standing.mae, &k.standing.meanMAE)
	}
}

// Restore takes states that Checkpoint gave into a new Fleet, on the terms of RestoreLearner. It
// may be called again with further keys, so that they need not all be in memory at once.
func (f *Fleet) Restore(states map[string][]byte) error {
	names := slices.Sorted(maps.Keys(states))
	if len(names) > 0 && names[0] == "" {
		if err := f.restoreShared(states[""]); err != nil {
			return err
		}
		names = names[1:]
	}
	keys, errs := make([]*keyed, len(names)), make([]error, len(names))
	cores.InTurns(len(names), func(i int) {
		keys[i] = f.newKey(names[i])
		if err := keys[i].restore(states[names[i]]); err != nil {
			errs[i] = fmt.Errorf("the key %s: %w", quote(names[i]), err)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	t := &f.keys
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, k := range keys {
		t.add(k)
		t.review(k)
		if k.learner.Due() || k.learner.model == nil && k.seen >= int64(f.config.MinRows) && k.learner.schedule.problem == ErrTooFewRows.Error() {
			t.makeDue(k)
		}
	}
	t.unordered = true
	return nil
}

func (f *Fleet) restoreShared(state []byte) error {
	var shared []byte
	members := len(f.served.standings)
	err := partitionFormat.Decode(state, func(c *codec.Coder) { f.code(c, &shared) })
	if shared != nil || err == nil { // it has the better reason, if the judge's record is of another task
		err = cmp.Or(f.shared.restore(shared), err)
	}
	if err != nil {
		return err
	}
	if len(f.served.standings) != members || f.shared.schedule.overdue { // the members may be others
		f.served.standings = f.shared.judge.blank(0).standings
	}
	f.changes.lastShared, f.changes.unsaved = f.shared.model, false
	return nil
}

var errNotItsModel = errors.New("the checkpoint is damaged: its model is not that of its rows")

func (k *keyed) restore(state []byte) error {
	l := k.learner
	err := keyFormat.Decode(state, func(c *codec.Coder) {
		k.code(c)
		state = c.Rest()
	})
	if err != nil {
		return err
	}
	bench := l.borrowBench()
	defer k.rest(bench)
	if err := l.restore(state); err != nil {
		return err
	}
	if l.columns.schema == nil {
		return errNotItsModel
	}
	if shared := l.columns.schema.interned(); shared != l.columns.schema {
		l.moveRows(shared)
		l.columns.schema = shared
	}
	if l.Due() { // the config has changed, or its update was cancelled
		l.dropModel()
	}
	for _, m := range l.members {
		if last := m.task.model; last != nil {
			if !last.isOf(m.data) {
				return errNotItsModel
			}
			last.frozen = m.data.features.frozen
		}
	}
	k.windowRows = l.widest().rows.len()
	k.pack()
	return nil
}

// isOf says whether an SVM can rest beside the data, and wake again.
func (m *Model) isOf(d *trainingData) bool {
	for i, e := range m.vectors {
		class := d.rows.byLabel[m.classOf(i)]
		if class == nil || i > 0 && m.classOf(i-1) == m.classOf(i) && m.vectors[i-1].key >= e.key {
			return false
		}
		if rows := class.rows.all(); placeOf(rows, e.key) == len(rows) || rows[placeOf(rows, e.key)].key != e.key {
			return false
		}
	}
	hasClasses := !slices.ContainsFunc(m.groups(), func(class string) bool { return d.rows.byLabel[class] == nil })
	return hasClasses && d.features.frozen != nil && d.features.frozen.width == m.frozen.width
}
