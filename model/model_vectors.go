package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/hinge/hinge/solver"
)

// Vectors lists support vectors. A row that supports several class pairs may
// be listed once for each.
type Vectors struct {
	Task      solver.Task
	Version   uint64 // of the model
	LabelKind Kind
	List      []Vector
	IDs       Column // Int or Text, a cell for each of List; Empty if the rows had no id
	Features  Rows   // Float, Bool, List, SparseList and Text columns in the user's own units, a row for each of List
	Pooled    bool   // the Model is a pool
}

// Vector is a support vector of one class pair. Those of a detector and a regression have no classes. Their Slack is the score, or how
// far the label lies past the tube in its own units. A regression's Alpha is below 0 for a label that is below the prediction.
type Vector struct {
	Row                   int64 // its position among the labelled rows, from 0
	Label, ClassA, ClassB string
	Alpha                 float64
	Slack                 float64 // max(0, 1 − y·g(x)); NaN if unknown
	Distance              float64 // past its margin: Slack/‖w‖
	Region                Region
	Member                string // of a pool
}

// Region is where a support vector lies, within the solver's tolerance.
type Region uint8

// The regions, by rising slack.
const (
	UnknownRegion Region = iota // the solver gives no margins
	OnMargin                    // slack 0
	InsideMargin                // between 0 and 1
	OnBoundary                  // 1
	Misclassified               // above 1
	Outside                     // a detector's boundary, or a regression's tube; their other vectors are OnBoundary
)

// String returns the value of the region column, which is empty for UnknownRegion.
func (r Region) String() string {
	return [...]string{"", "on_margin", "inside_margin", "on_boundary", "misclassified", "outside"}[r]
}

// Vectors lists at most limit support vectors, or all if limit is negative. A
// short list is spread evenly over the regions and classes, and over the pairs
// and the window within each. The members of a pool share it equally.
func (m *Model) Vectors(limit int) Vectors {
	listed := Vectors{Task: m.summary.Task, Version: m.summary.Version, LabelKind: m.summary.LabelKind, Pooled: m.pool != nil}
	members, lead := m.each(), m.Member("")
	layout := lead.frozen.schema
	if m.pool != nil {
		layout = m.pool.schema
	}
	var vectors []*example
	for i, member := range members {
		share, move := limit, newRelayout(member.frozen.schema, layout)
		if limit > 0 {
			share = (limit - len(vectors)) / (len(members) - i)
		}
		for _, use := range member.sample(share) {
			e := member.vectors[member.functions[use.pair].Vectors[use.term]]
			if m.pool != nil {
				e = move.apply(e)
			}
			vectors, listed.List = append(vectors, e), append(listed.List, member.describe(use))
		}
	}
	listed.IDs, listed.Features = m.idColumn(vectors), Rows{Len: len(vectors)}
	for _, in := range layout.inputs {
		if in.isText() || in.isList() || in.width > 0 {
			listed.Features.Columns = append(listed.Features.Columns, lead.featureColumn(in, vectors))
		}
	}
	return listed
}

func (m pooled) describe(use vectorUse) Vector {
	f, margins, p := m.functions[use.pair], m.margins[use.pair], &m.summary.Pairs[use.pair]
	vector, slack := f.Vectors[use.term], margins.slack(use.term)
	v := Vector{
		Member: m.name, Row: int64(m.vectors[vector].key), Label: m.labelOf(vector), ClassA: p.ClassA, ClassB: p.ClassB,
		Alpha: math.Abs(f.Coef[use.term]), Slack: slack, Distance: slack * p.Margin, Region: m.region(use.pair, use.term),
	}
	if !m.classifies() {
		v.Alpha, v.Slack = f.Coef[use.term], slack*math.Abs(m.units.factor)
	}
	return v
}

// vectorUse is one term of one pair's function.
type vectorUse struct{ pair, term int }

func (m *Model) sample(limit int) (sample []vectorUse) {
	const regions = int(Misclassified) + 1
	k := max(len(m.summary.Classes), 2) // another task's vectors are all of the first
	groups := make([][]vectorUse, k*regions)
	for i, pair := range classPairs(k) {
		for j, vector := range m.functions[i].Vectors {
			class := pair.a
			if vector >= m.ends[pair.a] {
				class = pair.b
			}
			// Each class starts from another region, so that even a short list has some of each.
			group := &groups[class+k*((int(m.region(i, j))+class)%regions)]
			*group = append(*group, vectorUse{i, j})
		}
	}
	if limit < 0 {
		return slices.Concat(groups...)
	}
	// Deal the places out in turn to the groups that can still fill one.
	shares := make([]int, len(groups))
	for dealt := true; dealt; {
		dealt = false
		for g, group := range groups {
			if limit > 0 && shares[g] < len(group) {
				shares[g], limit, dealt = shares[g]+1, limit-1, true
			}
		}
	}
	for g, group := range groups {
		for i := range shares[g] {
			sample = append(sample, group[(2*i+1)*len(group)/(2*shares[g])])
		}
	}
	return sample
}

func (m *Model) idColumn(vectors []*example) Column {
	c := Column{Name: cmp.Or(m.idName, "id"), Kind: m.idKind}
	if c.Kind == Empty {
		return c
	}
	c.Null = make([]bool, len(vectors))
	for i, e := range vectors {
		if c.Kind == Int {
			c.Ints, c.Null[i] = append(c.Ints, e.id.number), !e.id.numbered
		} else {
			c.Texts, c.Null[i] = append(c.Texts, e.id.String()), e.id.isNone()
		}
	}
	return c
}

func (m *Model) featureColumn(in input, vectors []*example) Column {
	c := Column{Name: in.name, Kind: in.kind, Sparse: in.growing, FromZero: in.fromZero}
	switch in.kind {
	case Timestamp:
		c.Kind = Float
	case List:
		c.Width = in.width
	case SparseList:
		return listColumn(&in, vectors, m.frozen.isSpreadOut(&in))
	case Text, freeText:
		c.Kind, c.Null = Text, make([]bool, len(vectors))
	case Bool:
		c.Null = make([]bool, len(vectors))
	}
	for i, e := range vectors {
		if in.isText() {
			c.Texts, c.Null[i] = append(c.Texts, e.texts[in.at]), e.texts[in.at] == ""
			continue
		}
		for j := in.at; j < in.at+in.width; j++ {
			v := m.ownUnits(e, j)
			if in.kind == Bool {
				c.Ints, c.Null[i] = append(c.Ints, int64(oneIf(v != 0))), math.IsNaN(v)
			} else {
				c.Floats = append(c.Floats, v)
			}
		}
	}
	return c
}

// ownUnits returns a support vector's jth number as the user would write it.
func (m *Model) ownUnits(e *example, j int) float64 {
	if !m.prescaled {
		return e.numbers[j]
	}
	s := m.frozen.scalings[j]
	if s.Factor == 0 {
		return s.Centre
	}
	return e.numbers[j]/s.Factor + s.Centre
}
