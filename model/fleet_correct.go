package model

import (
	"context"
	"slices"
	"sync/atomic"
)

// settleAll brings every key's window and Model up to date.
func (f *Fleet) settleAll() {
	f.settle(context.Background(), f.keys.withPending(), new(f.shared.history.begin()))
}

// holds says whether a key's window, or the shared one, has a row with an id.
func (f *Fleet) holds(id rowID) (held bool) {
	if k := f.keys.byName[id.owner]; k != nil && k.mayHold(id.bare()) {
		if len(k.pending) > 0 { // they may push it out
			f.settle(context.Background(), []*keyed{k}, new(f.shared.history.begin()))
		}
		held = k.mayHold(id.bare())
	}
	return held || f.shared.holds(id)
}

// mayHold looks for an id among a resting key's rows, and those that are pending.
func (k *keyed) mayHold(id rowID) bool {
	for i := range k.packed {
		if k.packed[i].holds(id) {
			return true
		}
	}
	return slices.ContainsFunc(k.pending, func(p pendingRow) bool { return p.id.bare() == id })
}

// revise gives a label to the rows of its id, in the shared window and in its key's.
func (f *Fleet) revise(late lateLabel, place int, report *reporter) {
	join, accepted := f.shared.join, report.Accepted
	revised := join.revised
	if f.shared.revise(late, place, report); report.Accepted == accepted {
		return
	}
	changed := join.revised > revised
	if k := f.keys.byName[late.id.owner]; k != nil {
		late.id = late.id.bare()
		f.change(context.Background(), []*keyed{k}, report, func(l *Learner) {
			l.join.revised = 0
			l.revise(late, noPlace, new(l.history.begin()))
			changed = changed || l.join.revised > 0
		})
	}
	if changed {
		join.revised = revised + 1
		f.served.serving.watch.Revise(f.keys.windowRows, join.now)
	}
}

// Forget is Learner.Forget for the rows whose key and id both match. Either may be nil, to match any. With
// no id the keys are dropped whole. Each key that matches is worked out anew, so it pays to name them.
func (f *Fleet) Forget(key, id func(string) bool) (learned, waiting int) {
	matches := func(r rowID) bool { return (key == nil || key(r.owner)) && (id == nil || r.matches(id)) }
	keys := f.matching(key)
	var found atomic.Int64
	cancelled, cancel := context.WithCancel(context.Background())
	cancel() // the next Update makes the Models
	f.change(cancelled, keys, new(f.shared.history.begin()), func(l *Learner) {
		rows, _ := l.forget(func(r rowID) bool { return id == nil || r.matches(id) })
		found.Add(int64(rows))
	})
	for _, k := range keys {
		if id == nil {
			f.drop(k)
		} else if k.own {
			f.changes.unpublished[k.name] = nil
		}
	}
	shared, waiting := f.shared.forget(matches)
	f.served.forgetLabels()
	f.changes.shared, f.changes.lastShared, f.changes.unsaved = true, nil, true
	return max(int(found.Load()), shared), waiting
}

// Reset drops the keys that match, and counts them. The shared Model answers for them until they have learned anew.
func (f *Fleet) Reset(key func(string) bool) (keys int) {
	matching := f.matching(key)
	for _, k := range matching {
		f.drop(k)
	}
	return len(matching)
}

func (f *Fleet) matching(key func(string) bool) (keys []*keyed) {
	for k := f.keys.oldest; k != nil; k = k.newer {
		if key == nil || key(k.name) {
			keys = append(keys, k)
		}
	}
	return keys
}
