package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// codePool covers what a pool has of its own, and then each member as a model file has it.
func (m *Model) codePool(c *codec.Coder) {
	p, s := m.pool, &m.summary
	s.codeStamp(c)
	s.codeTask(c)
	c.Float(&s.FitSeconds)
	s.Metrics.code(c)
	codeCurve(c, &m.curve)
	if c.Reading() {
		p.schema = new(schema)
	}
	p.schema.code(c)
	const leastBytes = 100
	codec.Slice(c, &p.members, leastBytes, func(c *codec.Coder, member *pooled) {
		codec.String(c, &member.name)
		c.Bool(&member.shadow)
		c.Float(&member.weight)
		if c.Reading() {
			member.Model = new(Model)
		}
		member.codeSVM(c)
	})
	if c.Reading() && c.OK() {
		p.check(c, s.Task)
		c.Check(s.Task == solver.Classify || m.curve == logistic.Curve{}, "curve")
	}
}

// check fails the read unless the members fit each other.
func (p *pool) check(c *codec.Coder, t solver.Task) {
	total := 0.0
	for i, member := range p.members {
		first := slices.IndexFunc(p.members, func(other pooled) bool { return other.name == member.name })
		c.Check(first == i && memberName.MatchString(member.name), "name of a member")
		c.Check(member.weight >= 0 && (member.weight == 0 || !member.shadow), "weight")
		c.Check(member.summary.LabelKind == p.members[0].summary.LabelKind && member.summary.Task == t && !member.prescaled, "member")
		for _, in := range member.frozen.inputs {
			read, found := p.schema.inputNamed(in.name)
			c.Check(in.kind == Empty || found && read.kind == in.kind && read.width == in.width && (read.fromZero == in.fromZero || in.kind == SparseList), "column of a member")
		}
		total += member.weight
	}
	c.Check(len(p.members) <= maxMembers && math.Abs(total-1) < 1e-9, "weight")
}
