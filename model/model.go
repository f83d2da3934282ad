package model

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// Model is a trained classifier, detector or regression, with all that it needs to score rows in the
// user's own units. It is immutable, and safe for concurrent use.
//
// It is one SVM, or a pool of them. Features, Weights, Matrix and Decide speak
// of one SVM's space, so for a pool they are those of Member("").
//
// It may also have a Model for each of some keys. Predict and Explain then go by
// each row's key, and the other methods speak of the Model that the keys share.
type Model struct {
	summary Summary
	keys    *keyModels // may be nil
	pool    *pool      // if set, only positive, idName, idKind, curve, rule and positiveAt are too

	frozen   *transform
	positive string // columns.positive, spelled as a class; perhaps not one of these
	reject   bool   // a missing cell makes a BadRow
	idName   string
	idKind   Kind

	vectors     []*example // each support vector once, by class and then by key
	ends        []int      // for each class, where its vectors end
	restingKeys []uint64   // of the vectors, in their place while a key's Model rests
	prescaled   bool       // the vectors' numbers are points already, as an imported model's are

	functions []solver.Function // for each pair
	margins   []pairMargins     // for each pair

	// These are for Detect and Regress.
	units        units
	labels       []float64     // of a regression's vectors; nil if it was imported
	windowScores *windowScores // of a detector, until its pool has a threshold; may be nil

	curve      logistic.Curve   // answers question(); zero if there is none
	pairCurves []logistic.Curve // instead: for each pair, the probability of its first class
	rule       *rule            // may be nil

	// prepare works these out.
	points     solver.Rows // of the vectors
	kernel     solver.Kernel
	decider    decider
	positiveAt int // among the classes, or −1
}

// prepare makes the Model ready to score. It keeps points and a kernel that are set already.
func (m *Model) prepare() error { return m.prepareFor(manyRows) }

// expected is what a Model is expected to score, which says when to make the tables of the vector path.
type expected uint8

const (
	manyRows      expected = iota // at once
	unknownRows                   // on first use, if the Model is small
	perhapsNoRows                 // on first use
	someRows                      // once they pay
)

// prepareFor is prepare, but may leave those tables for later.
func (m *Model) prepareFor(rows expected) (err error) {
	if m.pool != nil {
		for _, member := range m.pool.members {
			if err := member.prepareFor(rows); err != nil {
				return err
			}
		}
		m.preparePool()
		return nil
	}
	if m.kernel == nil {
		m.kernel, err = solver.NewKernel(string(m.summary.Kernel), m.frozen.shape())
		if err != nil {
			return err
		}
	}
	if m.points == nil {
		m.placeVectors()
	}
	m.positiveAt = slices.Index(m.summary.Classes, m.positive)
	m.completeSummary()
	return m.makeDecider(rows)
}

func (m *Model) makeDecider(rows expected) (err error) {
	switch {
	case m.frozen.isSparse(): // whose Decider makes its own tables only when it needs them
		m.decider, err = solver.NewDecider(m.kernel, m.frozen.matrix(m.points), m.functions)
	case rows == someRows:
		m.decider = m.newLazyDecider(plainRows)
	case rows == perhapsNoRows || rows == unknownRows && len(m.points)*m.frozen.width <= maxSmallCells:
		m.decider = m.newLazyDecider(0)
	default:
		m.decider, err = solver.NewDeciderWithin(m.kernel, m.points, m.functions, m.margins[0].slop())
	}
	return err
}

// placeVectors gives the vectors their points.
func (m *Model) placeVectors() {
	t := m.frozen
	m.points = make(solver.Rows, len(m.vectors))
	t.eachChunk(len(m.vectors), func(lo, hi int) {
		var slab []float64
		for i := lo; i < hi; i++ {
			if e := m.vectors[i]; m.prescaled || t.plain() && !e.hasGaps() {
				m.points[i] = e.numbers
			} else {
				m.points[i] = t.point(t.takePoint(&slab, hi-i), e)
			}
		}
	})
}

// completeSummary fills in what follows from the pairs' own figures and the rest of the Model.
func (m *Model) completeSummary() {
	s := &m.summary
	s.Calibrated = m.curve != logistic.Curve{} || m.pairCurves != nil
	m.describeRule()
	if m.pool != nil {
		m.completePoolSummary()
		return
	}
	s.Features, s.Gamma, s.Relevance = m.frozen.countFeatures(), gammaOf(m.kernel), m.frozen.shares
	s.SupportVectors, s.Converged, s.Objective, s.KKTGap = m.ends[len(m.ends)-1], true, 0, math.Inf(-1)
	for i, pair := range classPairs(len(s.Classes)) {
		s.Pairs[i].ClassA, s.Pairs[i].ClassB = s.Classes[pair.a], s.Classes[pair.b]
	}
	for i := range s.Pairs {
		p := &s.Pairs[i]
		s.completePair(p)
		p.RowsSeen, p.Weight, p.Bias = s.RowsSeen, 1, m.functions[i].Bias
		s.Converged, s.Objective, s.KKTGap = s.Converged && p.Converged, s.Objective+p.Objective, max(s.KKTGap, p.KKTGap)
		if p.SupportVectors < 0 {
			s.SupportVectors = -1
		}
	}
}

// completePair gives a pair the figures of the whole Model.
func (s *Summary) completePair(p *PairSummary) {
	p.Version, p.TrainedAt, p.Accuracy, p.Kappa = s.Version, s.TrainedAt, s.Metrics.Accuracy, s.Metrics.Kappa
	p.MajorityAccuracy, p.RepeatAccuracy = s.Metrics.MajorityAccuracy, s.Metrics.RepeatAccuracy
	if s.Task != solver.Classify {
		p.Whole = &WholeFigures{s.Threshold, s.Low, s.High, s.Metrics}
	}
}

// changePositive makes a restored Model, which nobody else has yet, speak of
// another positive class. Its curve spoke of the old one. m may be nil.
func (m *Model) changePositive(class string) {
	if m == nil {
		return
	}
	if m.pool != nil {
		for _, member := range m.pool.members {
			member.changePositive(class)
		}
	}
	m.positive, m.curve, m.positiveAt = class, logistic.Curve{}, slices.Index(m.summary.Classes, class)
	m.completeSummary()
}

func gammaOf(kernel solver.Kernel) float64 {
	switch k := kernel.(type) {
	case solver.RBF:
		return k.Gamma
	case solver.Polynomial:
		return k.Gamma
	case solver.Sigmoid:
		return k.Gamma
	}
	return math.NaN()
}

// Summary describes the Model.
func (m *Model) Summary() Summary {
	s := m.summary
	s.Classes, s.Pairs, s.Relevance = slices.Clone(s.Classes), slices.Clone(s.Pairs), slices.Clone(s.Relevance)
	s.Margins.Counts, s.Metrics.Classes = slices.Clone(s.Margins.Counts), slices.Clone(s.Metrics.Classes)
	s.Members, s.Costs = slices.Clone(s.Members), maps.Clone(s.Costs)
	return s
}

// Version returns the version given to Stamp, or 0.
func (m *Model) Version() uint64 { return m.summary.Version }

// Columns says what the Model makes of each column that it was trained with.
func (m *Model) Columns() []ColumnUse {
	if m.pool != nil {
		return m.pool.columns()
	}
	return m.frozen.uses(m.frozen)
}

// Stamp returns a copy to publish, with a version and a time. Its summary counts
// the support vectors added and removed since previous, which may be nil.
func (m *Model) Stamp(version uint64, trainedAt time.Time, previous *Model) *Model {
	stamped := *m
	stamped.windowScores = nil
	s := &stamped.summary
	s.Version, s.TrainedAt, s.Pairs = version, trainedAt.Round(0).UTC(), slices.Clone(s.Pairs)
	if m.pool != nil {
		stamped.stampMembers(version, trainedAt, previous)
		return &stamped
	}
	stamped.completeSummary()
	previous = previous.Member("")
	for i := range s.Pairs {
		p := &s.Pairs[i]
		if p.SupportVectors < 0 {
			continue
		}
		p.VectorsAdded, p.VectorsRemoved = p.SupportVectors, 0
		if old, ok := previous.function(p.ClassA, p.ClassB); ok {
			kept := m.countShared(m.functions[i], previous, old)
			p.VectorsAdded, p.VectorsRemoved = p.SupportVectors-kept, len(old.Vectors)-kept
		}
	}
	return &stamped
}

// function returns the one that tells class a from a later class b, or for no classes a Model's only one. m may be nil.
func (m *Model) function(a, b string) (solver.Function, bool) {
	if m == nil {
		return solver.Function{}, false
	}
	if !m.classifies() {
		return m.functions[0], a == noClass
	}
	classes := m.summary.Classes
	i, j := slices.Index(classes, a), slices.Index(classes, b)
	if i < 0 || j < i {
		return solver.Function{}, false
	}
	return m.functions[pairIndex(len(classes), i, j)], true
}

// countShared counts the rows that support both f and other's g. Each lists
// its first class by rising key, and then its second.
func (m *Model) countShared(f solver.Function, other *Model, g solver.Function) (shared int) {
	for i, j := 0, 0; i < len(f.Vectors) && j < len(g.Vectors); {
		mine, theirs := m.keyOf(f.Vectors[i]), other.keyOf(g.Vectors[j])
		switch first := f.Coef[i] > 0; {
		case first != (g.Coef[j] > 0) && m.classifies():
			if first {
				i++
			} else {
				j++
			}
		case mine < theirs:
			i++
		case mine > theirs:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return shared
}

// keyOf returns a support vector's position among the labelled rows.
func (m *Model) keyOf(vector int) uint64 {
	if m.restingKeys != nil {
		return m.restingKeys[vector]
	}
	return m.vectors[vector].key
}

// classOf returns the class of a support vector.
func (m *Model) classOf(vector int) string {
	at, _ := slices.BinarySearch(m.ends, vector+1)
	return m.groups()[at]
}

// labelOf returns a support vector's label, which a detector's lack.
func (m *Model) labelOf(vector int) string {
	if m.labels != nil {
		return formatFloat(m.labels[vector])
	}
	return m.classOf(vector)
}
