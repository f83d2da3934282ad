package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// ColumnShare is a column's part in what moves a model's decisions. The shares of all the columns sum to 1.
type ColumnShare struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"`
}

// relevance learns a weight for each feature from the slopes of solved models,
// as a Recursive Feature Machine does. Its zero value is turned off.
type relevance struct {
	power Relevance
	known []importance // none before the first round
	fresh int          // rows that have entered the window since the last round
	older int          // and before it
}

// importance is a feature's mean squared slope, on a scale where all the features average 1.
type importance struct {
	featureName
	value float64
}

// featureName finds a feature again after columns or categories have come and gone.
type featureName struct {
	column string
	index  int    // in a list, or wholeColumn
	text   string // of a one-hot feature
}

const wholeColumn = -1

const (
	// importanceFloor leaves every feature some weight, so that it can come to matter again.
	importanceFloor = 0.01
	// However small the window, the first round needs leastRoundRows, since with fewer the slopes are
	// mostly noise. The gaps then double up to steadyRoundRows: more rounds cost much, and gain nothing.
	leastRoundRows, steadyRoundRows = 32, 400
	// A model whose decisions move less than this across the window has only the solver's tolerance for slopes.
	flatDecisions = 0.01
)

// newRelevance takes a Spec whose choices are resolved.
func newRelevance(spec Spec) (relevance, error) {
	if !(spec.Relevance >= 0 && spec.Relevance <= maxRelevance) {
		return relevance{}, setting.Errorf("relevance", "must be true, false or a power up to %v, not %v", maxRelevance, spec.Relevance)
	}
	if spec.Relevance > 0 && !hasSlope(spec.Kernel) {
		return relevance{}, setting.Errorf("relevance", "needs the kernel's slope, which %s does not give; use linear, polynomial, rbf or sigmoid, or turn relevance off", spec.Kernel)
	}
	return relevance{power: spec.Relevance}, nil
}

func hasSlope(choice Choice) bool {
	kernel, err := solver.NewKernel(string(choice), solver.Shape{Features: 1, Variance: 1})
	return err != nil || slopeOf(kernel) != nil // the solver's check reports the error
}

// due says whether enough of a window of that many rows is new since the last round: half, or more if it is small.
func (r *relevance) due(windowRows int) bool {
	return r.power > 0 && r.fresh >= max(windowRows/2, min(r.older, steadyRoundRows), leastRoundRows)
}

// endRound starts the count towards the next.
func (r *relevance) endRound() { r.fresh, r.older = 0, r.older+r.fresh }

// forget drops what was learned, so that all of a window of that many rows is new.
func (r *relevance) forget(windowRows int) { r.known, r.fresh, r.older = nil, windowRows, 0 }

// learn averages what m makes of each feature on these rows, which have their
// points, with what was known. It says whether m had anything to tell.
func (r *relevance) learn(m *Model, rows []*row) bool {
	t, squares, moved := m.frozen, m.squaredSlopes(rows), 0.0
	for j := range squares {
		moved += squares[j] * t.varianceOf(j)
		if t.weights != nil { // the slope along the feature as it is before it is weighted
			squares[j] *= t.weights[j] * t.weights[j]
		}
	}
	// Words and sparse lists keep their scale, and each column of them counts as one more feature.
	sparseMoves := m.sparseMoves(rows)
	moved += floats.Sum(sparseMoves)
	mean := (floats.Sum(squares) + floats.Sum(sparseMoves)/max(t.sparseVariance(), 1)) / float64(len(squares)+len(sparseMoves))
	if !(moved > flatDecisions*flatDecisions && finite(mean) && mean > 0) {
		return false
	}
	last := r.byName()
	r.known = make([]importance, t.width)
	for j, name := range t.featureNames() {
		value := squares[j] / mean
		if was, ok := last[name]; ok {
			value = (value + was) / 2
		}
		r.known[j] = importance{name, value}
	}
	for k, at := range t.sparse {
		r.known = append(r.known, importance{featureName{column: t.inputs[at].name, index: wholeColumn}, sparseMoves[k] / mean})
	}
	return true
}

func (r *relevance) byName() map[featureName]float64 {
	values := make(map[featureName]float64, len(r.known))
	for _, known := range r.known {
		values[known.featureName] = known.value
	}
	return values
}

// weigh multiplies the features of a new transform, which nobody else has yet,
// by their weights. One that has joined since the last round counts as average.
func (r *relevance) weigh(t *transform) {
	if r.known == nil || t.width == 0 {
		return
	}
	known, weights, moved := r.byName(), make([]float64, t.width), map[string]float64{}
	for j, name := range t.featureNames() {
		value, measured := known[name]
		moved[name.column] += value * t.varianceOf(j)
		if !measured {
			value = 1
		}
		weights[j] = math.Pow(value+importanceFloor, float64(r.power))
	}
	for _, at := range t.sparse {
		moved[t.inputs[at].name] = known[featureName{column: t.inputs[at].name, index: wholeColumn}]
	}
	t.weights, t.shares = weights, sharesOf(t.inputs, moved)
	for j := range t.scalings {
		t.scalings[j].Factor *= weights[j]
	}
	t.identity, t.beyond, t.variance = false, 0, t.sparseVariance()
	for j := range t.width {
		t.variance += t.varianceOf(j)
	}
}

// sharesOf lists the columns that have features, the largest share first.
func sharesOf(inputs []input, moved map[string]float64) (shares []ColumnShare) {
	total := 0.0
	for _, in := range inputs {
		if amount, used := moved[in.name]; used {
			shares, total = append(shares, ColumnShare{in.name, amount}), total+amount
		}
	}
	if !(total > 0 && finite(total)) {
		return nil
	}
	for i := range shares {
		shares[i].Share /= total
	}
	slices.SortStableFunc(shares, func(a, b ColumnShare) int { return cmp.Compare(b.Share, a.Share) })
	return shares
}

func (r *relevance) code(c *codec.Coder) {
	codeInts(c, &r.fresh, &r.older)
	codec.Slice(c, &r.known, 11, func(c *codec.Coder, known *importance) {
		codeStrings(c, &known.column, &known.text)
		codec.Int(c, &known.index)
		c.Float(&known.value)
		c.Check(known.value >= 0 && finite(known.value), "relevance")
	})
}

// shares says which columns matter, as of the last round.
func (f *featureSpace) shares() []ColumnShare {
	if f.frozen == nil {
		return nil
	}
	return slices.Clone(f.frozen.shares)
}

func (t *transform) featureNames() []featureName {
	names := make([]featureName, t.width)
	for _, in := range t.inputs {
		for j := range in.width {
			names[in.at+j] = featureName{column: in.name, index: j}
		}
		if in.kind == Text {
			v := &t.vocabularies[in.at]
			for j, value := range v.values {
				names[v.at+j] = featureName{column: in.name, text: value}
			}
		}
	}
	return names
}

// factorOf returns what the jth feature is multiplied by last. A number's Scaling includes its weight.
func (t *transform) factorOf(j int) float64 {
	switch {
	case j < t.numbers:
		return t.scalings[j].Factor
	case t.weights != nil:
		return t.weights[j]
	}
	return 1
}

// varianceOf returns that of the points' jth feature, over the window that t was frozen on.
func (t *transform) varianceOf(j int) float64 {
	deviation := t.deviations[j]
	if j < len(t.compressions) {
		deviation = t.compressions[j].deviation
	}
	deviation *= t.factorOf(j)
	return deviation * deviation
}

// weighOneHot multiplies the one-hot features of points by their weights.
func (t *transform) weighOneHot(points ...[]float64) {
	if t.weights == nil {
		return
	}
	for _, x := range points {
		floats.Mul(x[t.numbers:], t.weights[t.numbers:])
	}
}

func (t *transform) codeWeights(c *codec.Coder) {
	c.Floats(&t.weights)
	codec.Slice(c, &t.shares, 9, func(c *codec.Coder, s *ColumnShare) {
		codec.String(c, &s.Column)
		c.Float(&s.Share)
		c.Check(s.Share >= 0 && s.Share <= 1, "share")
	})
	c.Check(allFinite(t.weights), "relevance")
}
