package model

import (
	"iter"
	"maps"
	"slices"
	"time"
)

// fleetChanges knows what has yet to be published or saved, so that the work of both follows the keys that changed.
type fleetChanges struct {
	unpublished map[string]*Model // the keys, each with the resting Model that was last published for it, or nil
	shared      bool              // so is the shared Model
	lastShared  *Model

	unsavedKeys map[string]bool
	unsaved     bool // all that is not one key's
}

func newFleetChanges() fleetChanges {
	return fleetChanges{unpublished: map[string]*Model{}, unsavedKeys: map[string]bool{}, unsaved: true}
}

// settled must be called while the key has its old facts.
func (c *fleetChanges) settled(k *keyed, s *settled) {
	c.unsavedKeys[k.name], c.unsaved = true, true
	if _, listed := c.unpublished[k.name]; !listed && (k.own || s.serves) {
		if c.unpublished[k.name] = nil; k.own {
			c.unpublished[k.name] = s.before
		}
	}
}

func (c *fleetChanges) dropped(k *keyed) {
	c.unsavedKeys[k.name], c.unsaved = true, true
	if _, listed := c.unpublished[k.name]; listed || k.own {
		c.unpublished[k.name] = nil
	}
}

// Changed returns how many Models have changed since Changes last yielded them.
func (f *Fleet) Changed() int { return len(f.changes.unpublished) + oneIf(f.changes.shared) }

// Changes yields each key whose Model has changed, with that Model stamped, or with nil if the shared one now
// answers for it. That has the key "". A Model may be used only until the next is yielded: it shares the Fleet's memory.
func (f *Fleet) Changes(version uint64, at time.Time) iter.Seq2[string, *Model] {
	return func(yield func(string, *Model) bool) {
		c, more := &f.changes, true
		if c.shared {
			previous := c.lastShared
			if c.shared, c.lastShared = false, nil; f.shared.model != nil {
				c.lastShared = f.shared.model.Stamp(version, at, previous)
			}
			more = yield("", c.lastShared)
		}
		for _, name := range slices.Sorted(maps.Keys(c.unpublished)) {
			k, previous := f.keys.byName[name], c.unpublished[name]
			switch {
			case !more:
				return
			case k == nil || !k.own:
				more = yield(name, nil)
			case k.learner.model == nil: // its update was cancelled, and the next will list it again
			default:
				k.visit(func(l *Learner) { more = yield(name, l.model.Stamp(version, at, previous)) })
			}
			delete(c.unpublished, name)
		}
	}
}

// Published tells a restored Fleet which keys have a Model where it publishes them, with "" for the shared one.
// Changes then puts right whatever differs. If current is set, those Models are as new as the checkpoint.
func (f *Fleet) Published(keys []string, current bool) {
	c, has := &f.changes, make(map[string]bool, len(keys))
	if current {
		clear(c.unpublished)
		c.shared = false
	}
	for _, name := range keys {
		if has[name] = true; name != "" && (f.keys.byName[name] == nil || !f.keys.byName[name].own) {
			c.unpublished[name] = nil
		}
	}
	for name, k := range f.keys.byName {
		if k.own && !has[name] {
			c.unpublished[name] = nil
		}
	}
	c.shared = c.shared || f.shared.model != nil && !has[""]
}
