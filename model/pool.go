package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hinge/hinge/solver"
)

// pool is what a Model of several SVMs has in place of support vectors.
type pool struct {
	members []pooled
	schema  *schema // of all the columns that they read

	lead    *Model   // the member of most weight
	serving []pooled // those with any
	alone   bool     // all but the lead are shadows, so it answers as it would by itself
}

// pooled is a member's Model, and its part in a pool.
type pooled struct {
	*Model
	name   string
	shadow bool
	weight float64

	places []int // of its classes among the pool's; −1 for one that only shadows have
}

// combine returns the Model that the members' latest ones make.
func (p *parts) combine() *Model {
	if !p.isPool() {
		return p.members[0].task.model
	}
	priors := make([]float64, len(p.members))
	for i, member := range p.members {
		if !member.shadow && member.lastModel() != nil {
			priors[i] = member.prior
		}
	}
	weights := weightsOf(p.judge.standings, priors)
	m := &Model{pool: &pool{schema: p.columns.schema}}
	for i, member := range p.members {
		if last := member.lastModel(); last != nil {
			m.pool.members = append(m.pool.members, pooled{Model: last, name: member.name, shadow: member.shadow, weight: weights[i]})
		}
	}
	s := &m.summary
	s.Task, s.RowsSeen, s.Rows = p.spec.Task, p.numbering().seen, p.widest().rows.len()
	if m.preparePool(); s.Task == solver.Detect {
		s.AlertRate, s.Threshold = p.spec.Decision.AlertRate, m.pool.threshold(p.spec.Decision.AlertRate)
	}
	return m
}

// preparePool makes a Model ready to score, once its members are.
func (m *Model) preparePool() {
	p, s := m.pool, &m.summary
	lead := slices.MaxFunc(p.members, func(a, b pooled) int { return cmp.Compare(a.weight, b.weight) })
	p.lead, p.serving, s.Classes = lead.Model, nil, nil
	m.positive, m.idName, m.idKind, s.LabelKind = lead.positive, lead.idName, lead.idKind, lead.summary.LabelKind
	candidates := 0
	for _, member := range p.members {
		if !member.shadow {
			candidates, s.Classes = candidates+1, append(s.Classes, member.summary.Classes...)
		}
	}
	slices.SortFunc(s.Classes, func(a, b string) int { return compareLabels(s.LabelKind, a, b) })
	s.Classes, p.alone = slices.Compact(s.Classes), candidates == 1
	for i := range p.members {
		member := &p.members[i]
		member.places = placesOf(member.summary.Classes, s.Classes)
		if member.weight > 0 {
			p.serving = append(p.serving, *member)
		}
	}
	m.positiveAt = slices.Index(s.Classes, m.positive)
	m.completeSummary()
}

func placesOf(classes, among []string) []int {
	places := make([]int, len(classes))
	for i, class := range classes {
		places[i] = slices.Index(among, class)
	}
	return places
}

// completePoolSummary gathers the members' figures.
func (m *Model) completePoolSummary() {
	s, lead := &m.summary, &m.pool.lead.summary
	s.Features, s.Scaler, s.Kernel, s.Solver, s.Gamma, s.Margins = lead.Features, lead.Scaler, lead.Kernel, lead.Solver, lead.Gamma, lead.Margins
	s.Epsilon = lead.Epsilon
	s.SupportVectors, s.Converged, s.Advice, s.Objective, s.KKTGap = 0, true, "", 0, math.Inf(-1)
	s.Members, s.Pairs = nil, nil
	var shares [][]ColumnShare
	var weights []float64
	for _, member := range m.pool.members {
		own := &member.summary
		s.Members = append(s.Members, MemberSummary{
			Name: member.name, Shadow: member.shadow, Weight: member.weight, RowsSeen: own.RowsSeen, Rows: own.Rows,
			Scaler: own.Scaler, Kernel: own.Kernel, Solver: own.Solver, Gamma: own.Gamma,
			SupportVectors: own.SupportVectors, Converged: own.Converged, Objective: own.Objective, KKTGap: own.KKTGap,
		})
		for _, pair := range own.Pairs {
			pair.Member, pair.Weight = member.name, member.weight
			s.completePair(&pair)
			s.Pairs = append(s.Pairs, pair)
		}
		if member.shadow {
			continue
		}
		shares, weights = append(shares, own.Relevance), append(weights, member.weight)
		s.Converged = s.Converged && (own.Converged || member.weight == 0) // one of no weight changes no prediction
		s.Objective, s.KKTGap = s.Objective+own.Objective, max(s.KKTGap, own.KKTGap)
		if s.SupportVectors += own.SupportVectors; own.SupportVectors < 0 {
			s.SupportVectors = math.MinInt32
		}
		if own.Advice != "" {
			s.Advice = fmt.Sprintf("in the member %s, %s", member.name, own.Advice)
		}
	}
	s.SupportVectors, s.Relevance = max(s.SupportVectors, -1), meanShares(shares, weights)
}

// meanShares averages the members' accounts of which columns matter.
func meanShares(lists [][]ColumnShare, weights []float64) []ColumnShare {
	var columns []input
	sums := map[string]float64{}
	for i, list := range lists {
		for _, share := range list {
			if _, known := sums[share.Column]; !known {
				columns = append(columns, input{name: share.Column})
			}
			sums[share.Column] += weights[i] * share.Share
		}
	}
	return sharesOf(columns, sums)
}

// Member returns a member of a pool as a Model of its own, without probabilities, or nil if
// there is none of that name. The empty name gives the member of most weight, or m if it is no pool.
func (m *Model) Member(name string) *Model {
	switch {
	case m == nil || m.pool == nil && name != "":
		return nil
	case m.pool == nil:
		return m
	case name == "":
		return m.pool.lead
	}
	if at := slices.IndexFunc(m.pool.members, func(p pooled) bool { return p.name == name }); at >= 0 {
		return m.pool.members[at].Model
	}
	return nil
}

// each returns the SVMs of a Model: its members, or itself.
func (m *Model) each() []pooled {
	if m.pool == nil {
		return []pooled{{Model: m, weight: 1}}
	}
	return m.pool.members
}

// stampMembers gives a copy of a pool's Model a copy of each member, with its version.
func (m *Model) stampMembers(version uint64, trainedAt time.Time, previous *Model) {
	m.pool = &pool{members: slices.Clone(m.pool.members), schema: m.pool.schema}
	for i, member := range m.pool.members {
		m.pool.members[i].Model = member.Stamp(version, trainedAt, previous.Member(member.name))
	}
	m.preparePool()
}

// columns says what the members that serve make of each column: the lead, or else any that uses it.
func (p *pool) columns() []ColumnUse {
	uses := p.lead.Columns()
	places := make(map[string]int, len(uses))
	for i, use := range uses {
		places[use.Name] = i
	}
	for _, member := range p.members {
		for _, use := range member.Columns() {
			if at, known := places[use.Name]; known && !member.shadow && uses[at].Features == 0 && use.Features > 0 {
				uses[at] = use
			}
		}
	}
	return uses
}
