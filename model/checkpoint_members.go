package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// savedMember is a member as a checkpoint has it.
type savedMember struct {
	was         memberSpec
	own         []string // as in trainingData
	data        *trainingData
	policyState []byte

	heir *member // the one of today's config that carries on from it; may be nil
}

func (m *savedMember) codeSpec(c *codec.Coder) {
	was := &m.was
	codec.String(c, &was.name)
	c.Bool(&was.shadow)
	codeStrings(c, &was.Scaler, &was.Window, &was.Kernel, &was.Solver)
	c.Float((*float64)(&was.Relevance))
	codec.Slice(c, &m.own, 1, codec.String)
}

// unchangedIn says whether a member has the settings that this one had.
func (m *savedMember) unchangedIn(now *member) bool {
	was := m.was
	return was.Scaler == now.Scaler && was.Window == now.Window && was.Kernel == now.Kernel && was.Solver == now.Solver &&
		was.Relevance == now.Relevance && slices.Equal(m.own, now.data.own)
}

// findHeirs matches the saved members to today's by name, and then by their
// settings. It gives each the data to be read into: its heir's, unless that is taken.
func (s *checkpoint) findHeirs() {
	for _, matches := range []func(*savedMember, *member) bool{
		func(saved *savedMember, m *member) bool { return saved.was.name == m.name }, (*savedMember).unchangedIn,
	} {
		for _, saved := range s.saved {
			for _, m := range s.members {
				if saved.heir == nil && s.ancestorOf(m) == nil && matches(saved, m) {
					saved.heir = m
				}
			}
		}
	}
	for _, saved := range s.saved {
		if m := saved.heir; m != nil && s.savedIn(m.data) == nil {
			saved.data = m.data
		} else {
			rows := newRowStore(s.spec.Limits)
			saved.data = &trainingData{rows: rows, window: &rowWindow{rowStore: rows}, features: new(featureSpace)}
			saved.data.suit(s.spec, true)
		}
	}
}

func (s *checkpoint) ancestorOf(m *member) *savedMember {
	return s.findSaved(func(saved *savedMember) bool { return saved.heir == m })
}

func (s *checkpoint) savedIn(d *trainingData) *savedMember {
	return s.findSaved(func(saved *savedMember) bool { return saved.data == d })
}

func (s *checkpoint) findSaved(matches func(*savedMember) bool) *savedMember {
	if at := slices.IndexFunc(s.saved, matches); at >= 0 {
		return s.saved[at]
	}
	return nil
}

// codeMembers stores a row that several have in the same layout only once.
func (s *checkpoint) codeMembers(c *codec.Coder) {
	if c.Reading() {
		s.findHeirs()
	}
	numbering := s.numbering()
	codec.Int(c, &numbering.nextKey)
	codec.Int(c, &numbering.seen)
	var shared map[uint64]*row
	if len(s.saved) > 1 {
		shared = map[uint64]*row{}
	}
	for _, saved := range s.saved {
		d, known := saved.data, shared
		if c.Reading() {
			d.schema, d.rows.seen = s.columns.schema.restricted(saved.own), numbering.seen
		}
		if saved.own != nil {
			known = nil
		}
		c.Bytes(&saved.policyState)
		codec.Int(c, &d.window.arrived)
		d.rows.codeRows(c, d.schema, s.columns.labelKind, numbering.nextKey, known)
		d.features.code(c, d.schema)
		d.codeTask(c)
	}
}

// keptRows returns each row that some member has kept, oldest first and with all the columns that were read.
func (s *checkpoint) keptRows() []arrival {
	byKey := map[uint64]arrival{}
	for _, saved := range s.saved {
		for _, r := range saved.data.rows.all() {
			a := arrival{row: r, label: r.label()}
			if _, known := byKey[r.key]; saved.own != nil && known {
				continue
			} else if saved.own != nil {
				a.row = new(*r)
				a.move(newRelayout(saved.data.schema, s.columns.schema))
			}
			byKey[r.key] = a
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b arrival) int { return cmp.Compare(a.key, b.key) })
}

// refillNewWindows gives each window that is new, or has other settings or columns, what it wants of all the kept rows.
func (s *checkpoint) refillNewWindows() (refilled map[*trainingData]bool) {
	var kept []arrival
	refilled, unheard, arrived := map[*trainingData]bool{}, s.history.begin(), int64(0)
	for _, saved := range s.saved {
		arrived = max(arrived, saved.data.window.arrived)
	}
	for _, d := range s.data {
		saved := s.savedIn(d)
		if saved != nil && saved.was.Window == d.members[0].Window && slices.Equal(saved.own, d.own) && s.was.Limits.WindowRows == s.spec.Limits.WindowRows {
			continue
		}
		if len(refilled) == 0 {
			kept = s.keptRows()
		}
		refilled[d] = true
		nextKey, seen := s.numbering().nextKey, s.numbering().seen
		*d.rows, d.schema, d.window.arrived = *newRowStore(s.spec.Limits), nil, arrived
		if d.features.thaw(); len(kept) > 0 {
			d.follow(s.columns.schema, nil)
			own := d.twins(kept)
			d.rows.addAll(own, s.columns.labelKind)
			d.window.slide(own, arrived, func(*row) {}, &unheard)
		}
		d.rows.nextKey, d.rows.seen = nextKey, seen
	}
	return refilled
}

func (s *checkpoint) keepsEveryKernel() bool {
	return s.findSaved(func(saved *savedMember) bool { return saved.heir == nil || saved.heir.Kernel != saved.was.Kernel }) == nil
}

// resumeMembers hands each member its ancestor's Model and, if its settings are the same, its record.
// It says whether the members, or which of them serve, have changed.
func (s *checkpoint) resumeMembers() (changed bool) {
	changed = len(s.saved) != len(s.members)
	sources := make([]int, len(s.members)) // among the saved; −1 for a member that starts anew
	for i, m := range s.members {
		saved := s.ancestorOf(m)
		if sources[i] = -1; saved != nil && saved.unchangedIn(m) {
			sources[i] = slices.Index(s.saved, saved)
		}
		changed = changed || sources[i] != i || saved.was.shadow != m.shadow || saved.was.name != m.name
		if saved != nil {
			m.task.keep(s.model.Member(saved.was.name))
		}
	}
	if !s.isPool() {
		sources = nil
	}
	servedChanged := s.findSaved(func(saved *savedMember) bool {
		return !saved.was.shadow && (saved.heir == nil || saved.heir.shadow || !saved.unchangedIn(saved.heir))
	}) != nil || slices.ContainsFunc(s.members, func(m *member) bool {
		saved := s.ancestorOf(m)
		return !m.shadow && (saved == nil || saved.was.shadow)
	})
	s.judge.regroup(sources, servedChanged)
	s.join.regroup(sources)
	for _, a := range s.delayed.rows {
		if a.guess != nil {
			for g := range a.guess.each {
				g.regroup(sources)
			}
		}
	}
	return changed
}

// resumeData brings a window and its features up to date.
func (s *checkpoint) resumeData(d *trainingData, refilled, newFeatures bool) error {
	saved, m, unheard := s.savedIn(d), d.members[0], s.history.begin()
	if !refilled {
		if err := d.window.policy.UnmarshalBinary(saved.policyState); err != nil {
			return fmt.Errorf("its window: %w", err)
		}
	}
	newRelevance := saved == nil || saved.was.Relevance != m.Relevance || saved.was.Scaler != m.Scaler
	if newRelevance {
		d.features.relevance.forget(d.rows.len())
	}
	if newFeatures || newRelevance || d.features.frozen == nil {
		d.refreeze(&unheard)
	}
	d.features.resume()
	if d.gate != nil && (d.gate.off != (d.gate.adaptAfter == 0) || saved != nil && saved.was.Kernel != m.Kernel) {
		d.gate.describe(d.rows.all(), d.features)
	}
	if newRelevance {
		m.reweigh(&unheard)
	}
	return nil
}
