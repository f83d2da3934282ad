package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/solver"
)

// keyTable has a Fleet's keys, and knows which of them wait for work.
type keyTable struct {
	mu     sync.Mutex // guards byName and each key's facts against Keys, and so only changes to them need it
	byName map[string]*keyed

	oldest, newest *keyed // by their last rows
	due            []*keyed
	unordered      bool              // the list is in the order of a restore
	troubled       map[*keyed]string // each with its trouble
	worst          []KeyState        // of those; nil when out of date

	pendingRows, windowRows, ownModels int
	demand                             int64 // the sum of the keys'

	full       string // why a new key was last turned away; "" once there is room
	turnedAway int64  // rows
}

// maxPendingRows bounds the rows that wait for their keys' windows, if no Update comes.
const maxPendingRows = 1 << 16

// spell returns a key as text that may be kept.
func (t *keyTable) spell(key string) string {
	if k := t.byName[key]; k != nil {
		return k.name
	}
	return strings.Clone(key)
}

func (t *keyTable) add(k *keyed) {
	t.byName[k.name] = k
	t.count(k, 1)
	t.link(k)
}

// count takes a key's facts into the sums (sign +1), or out of them (−1).
func (t *keyTable) count(k *keyed, sign int) {
	t.windowRows, t.ownModels, t.demand = t.windowRows+sign*k.windowRows, t.ownModels+sign*oneIf(k.own), t.demand+int64(sign)*k.demand
}

func (t *keyTable) link(k *keyed) {
	if k.older, k.newer = t.newest, nil; t.newest != nil {
		t.newest.newer = k
	}
	t.oldest, t.newest = cmp.Or(t.oldest, k), k
}

func (t *keyTable) unlink(k *keyed) {
	if t.oldest == k {
		t.oldest = k.newer
	} else {
		k.older.newer = k.newer
	}
	if t.newest == k {
		t.newest = k.older
	} else {
		k.newer.older = k.older
	}
}

// touch takes note of a row for a key. The keys' times never go back, so their order is that of the list.
func (t *keyTable) touch(k *keyed, at time.Time) {
	k.lastRow = max(nanoseconds(at), t.newest.lastRow)
	t.unlink(k)
	t.link(k)
}

func (t *keyTable) makeDue(k *keyed) {
	if !k.due {
		k.due, t.due = true, append(t.due, k)
	}
}

// takeDue returns the keys that are due, which the caller must settle.
func (t *keyTable) takeDue() (due []*keyed) {
	due, t.due = slices.DeleteFunc(t.due, func(k *keyed) bool { return k.learner == nil }), nil
	for _, k := range due {
		k.due = false
	}
	return due
}

func (t *keyTable) withPending() (keys []*keyed) {
	for k, left := t.newest, t.pendingRows; left > 0; k = k.older {
		if len(k.pending) > 0 {
			keys, left = append(keys, k), left-len(k.pending)
		}
	}
	return keys
}

// drop takes a key out of the Fleet. Its next row starts it anew.
func (f *Fleet) drop(k *keyed) {
	t := &f.keys
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byName, k.name)
	delete(t.troubled, k)
	t.count(k, -1)
	t.unlink(k)
	t.pendingRows, t.full, t.worst = t.pendingRows-len(k.pending), "", nil
	f.changes.dropped(k)
	k.learner = nil
}

// order sorts the list after a restore.
func (t *keyTable) order() {
	if !t.unordered {
		return
	}
	t.oldest, t.newest, t.unordered = nil, nil, false
	for _, k := range slices.SortedFunc(maps.Values(t.byName), func(a, b *keyed) int { return cmp.Compare(a.lastRow, b.lastRow) }) {
		t.link(k)
	}
}

// dropIdle comes before all else that is done with a batch.
func (f *Fleet) dropIdle(at time.Time) {
	f.keys.order()
	for t := &f.keys; f.config.Idle > 0 && t.oldest != nil && distance(t.oldest.lastRow, nanoseconds(at)) > uint64(f.config.Idle); {
		f.drop(t.oldest)
	}
}

// deliver hands rows that the shared window has taken to their keys, where they wait for the next update.
func (f *Fleet) deliver(arrivals []arrival, untested *Rows, at time.Time, report *reporter) {
	t, cr := &f.keys, f.shared.columns
	t.mu.Lock()
	defer t.mu.Unlock()
	d := &delivery{rows: untested, schema: cr.schema, labelKind: cr.labelKind, idKind: cr.idKind, at: at, replayed: f.served.replaying}
	d.told = untested == nil && f.shared.spec.Task == solver.Detect
	budget := f.keyBudget()
	for _, a := range arrivals {
		p := pendingRow{example: a.example, weight: a.weight, time: a.time, gaps: a.gaps, label: a.label, guess: a.guess, place: int32(a.place), from: d, order: f.served.next()}
		k := t.byName[a.id.owner]
		if k == nil {
			k = f.admitKey(a.id.owner, budget, report)
		}
		if f.sharedNeeded = f.sharedNeeded || k == nil || !k.own; k == nil {
			f.served.untold = append(f.served.untold, p.told(nil, nil, false))
			continue
		}
		k.pending, k.seen, t.pendingRows = append(k.pending, p), k.seen+1, t.pendingRows+1
		demand := budget.demandOf(k.seen, len(a.id.text))
		k.demand, t.demand = demand, t.demand+demand-k.demand
		if t.touch(k, at); len(k.pending) >= f.shared.spec.Retrain.Rows {
			t.makeDue(k)
		}
	}
	d.maxRows = budget.maxRows(t)
}

// admitKey returns nil if there is no room for another.
func (f *Fleet) admitKey(name string, budget keyBudget, report *reporter) *keyed {
	t := &f.keys
	switch {
	case len(t.byName) >= f.partition.share(f.config.Limit):
		t.full = fmt.Sprintf("keys.limit is %d, and a partition has reached its share of that", f.config.Limit)
	case t.demand+budget.demandOf(int64(f.config.MinRows), 0) > budget.room:
		t.full = fmt.Sprintf("limits.state_bytes is %v, and a partition has reached its share of that", Bytes(newMemoryLimit(f.shared.spec.Limits).total))
	default:
		k := f.newKey(name)
		if t.newest != nil {
			k.lastRow = t.newest.lastRow
		}
		t.add(k)
		t.full = ""
		return k
	}
	t.turnedAway++
	report.warnWhileItLasts("keys full", "new keys stay on the shared model; "+t.full+"; raise it, or set keys.idle")
	return nil
}

// settle takes the keys' pending rows into their windows, and updates their Models unless ctx is cancelled.
func (f *Fleet) settle(ctx context.Context, keys []*keyed, report *reporter) {
	f.change(ctx, keys, report, func(*Learner) {})
}

// change is settle, with something done to each key's Learner before its update. That is called from several goroutines.
func (f *Fleet) change(ctx context.Context, keys []*keyed, report *reporter, do func(*Learner)) {
	outcomes := make([]settled, len(keys))
	cores.InTurns(len(keys), func(i int) { outcomes[i] = keys[i].settle(ctx, int64(f.config.MinRows), do) })

	t := &f.keys
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, k := range keys {
		o := &outcomes[i]
		t.count(k, -1)
		t.pendingRows, k.pending = t.pendingRows-len(k.pending), nil
		f.changes.settled(k, o)
		if k.windowRows = o.windowRows; o.updated {
			k.own, k.problem = o.serves, o.problem
		}
		if t.count(k, 1); k.learner.Due() {
			t.makeDue(k)
		}
		f.served.untold = append(f.served.untold, o.told...)
		for _, warning := range o.warnings {
			report.warnWhileItLasts("key: "+causeOf(warning), "for the key "+quote(k.name)+", "+warning)
		}
	}
	f.served.tell(f.shared.columns.labelKind)
	for _, k := range keys {
		t.review(k)
	}
	for k := range f.served.alerted {
		if t.byName[k.name] == k {
			t.review(k)
		}
	}
	clear(f.served.alerted)
}

// review keeps the list of troubled keys up to date.
func (t *keyTable) review(k *keyed) {
	if trouble := k.trouble(); trouble != "" {
		t.troubled[k], t.worst = trouble, nil
	} else if t.troubled[k] != "" {
		delete(t.troubled, k)
		t.worst = nil
	}
}
