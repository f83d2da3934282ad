package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/solver"
)

// Feature is one dimension of the space in which a Model works.
type Feature struct {
	Name            string  // "temp", "embedding[3]" or "carrier=UA"
	OneHot          bool    // 1 if a text column has this value, else 0
	Mean, Deviation float64 // over the window when it was last scaled, in the user's own units

	// The kernel sees a value after its Compression, which is zero unless the
	// scaler is a Compressor, and then its Scaling, which includes its relevance.
	Compression Compression
	Scaling     Scaling
}

// Weights is the decision function of one class pair of a linear model, in the
// user's own units: Σ Values[j]·x[j] + Bias is above 0 for the class For.
// That of a regression has no classes, and is its prediction.
type Weights struct {
	For, Against string
	Values       []float64 // one for each of the Model's Features
	Bias         float64
}

// Features lists the numbers and lists in the order of their columns, then the values of text, and then the lists that
// are kept sparse. Of one that is longer than limits.features it lists only the elements that a support vector has. It leaves words out.
func (m *Model) Features() []Feature {
	m = m.Member("")
	t := m.frozen
	features := make([]Feature, t.width)
	for _, in := range t.inputs {
		for j := range in.width {
			f := &features[in.at+j]
			f.Name, f.Compression, f.Scaling = in.name, t.compressionOf(in.at+j), t.scalings[in.at+j]
			if in.kind == List {
				f.Name = in.elementName(j)
			}
		}
		if in.kind == Text {
			v := t.vocabularies[in.at]
			for j, value := range v.values {
				features[v.at+j] = Feature{Name: in.name + "=" + value, OneHot: true, Scaling: Scaling{Factor: t.factorOf(v.at + j)}}
			}
		}
	}
	for j := range features {
		features[j].Mean, features[j].Deviation = t.means[j], t.deviations[j]
	}
	return append(features, m.listedFeatures()...)
}

// Weights returns those of each class pair, or nil unless the Model is linear
// in the user's own units, which with words or the scaler robust it is not.
// They speak for the positive class where there is one, and else for the later
// class of a pair, such as 1 against 0.
func (m *Model) Weights() []Weights {
	m = m.Member("")
	t := m.frozen
	if _, linear := m.kernel.(solver.Linear); !linear || t.compressions != nil || t.lists.compressions != nil || len(t.worded) > 0 {
		return nil
	}
	all, listed := make([]Weights, len(m.functions)), m.listedElements()
	for i, f := range m.functions {
		p := m.summary.Pairs[i]
		w := Weights{For: p.ClassA, Against: p.ClassB, Values: slices.Clone(f.W), Bias: f.Bias}
		var ofLists []float64
		if t.isSparse() {
			sum := m.sumOfVectors(i)
			w.Values, w.Bias, ofLists = sum[:t.width:t.width], w.Bias+sum[t.width], t.listedWeights(listed, sum)
		} else if f.W == nil {
			w.Values = make([]float64, m.frozen.width)
			for j, vector := range f.Vectors {
				floats.AddScaled(w.Values, f.Coef[j], m.points[vector])
			}
		}
		for j, s := range m.frozen.scalings {
			w.Values[j] *= s.Factor
			w.Bias -= w.Values[j] * s.Centre
		}
		m.frozen.weighOneHot(w.Values)
		w.Values = append(w.Values, ofLists...)
		if !m.classifies() {
			w.Bias = m.units.of(w.Bias)
			floats.Scale(m.units.factor, w.Values)
		} else if p.ClassA != m.positive {
			w.For, w.Against, w.Bias = w.Against, w.For, -w.Bias
			for j, v := range w.Values {
				w.Values[j] = 0 - v // not −v, which would print as -0
			}
		}
		all[i] = w
	}
	return all
}

// Matrix spreads rows out over the Model's Features, in the user's own units
// and with missing cells filled in. A row that cannot be used is all NaN.
// It fails if the Model reads words, or a list that is longer than limits.features.
func (m *Model) Matrix(rows Rows) (*mat.Dense, error) {
	m = m.Member("")
	if err := m.frozen.checkSpreadOut(); err != nil {
		return nil, err
	}
	if rows.Len == 0 {
		return &mat.Dense{}, nil
	}
	raw, t := *m, *m.frozen
	t.scalings, raw.frozen = slices.Repeat([]Scaling{unscaled}, t.numbers), &t
	t.compressions, t.weights = nil, nil
	job := raw.newScoring(rows, 0)
	defer job.release()
	if job.err != nil {
		return nil, job.err
	}
	var space workspace
	job.encode(&space, 0, rows.Len)
	x, texts := mat.NewDense(rows.Len, t.countFeatures(), nil), make([]string, t.texts)
	for i, point := range space.points {
		copy(x.RawRowView(i), point[:t.width])
		job.readSparseCells(texts, i)
		t.spreadLists(x.RawRowView(i)[t.width:], texts)
		if job.out.Status[i] == BadRow {
			fill(x.RawRowView(i), math.NaN())
		}
	}
	return x, nil
}

// Decide classifies rows such as Matrix returns, in which NaN is a missing
// number. It gives each one's position among the classes, and its decision
// value for each pair. It panics unless x has a column for each feature.
// The one value of a detector is its score, and that of a regression its prediction.
func (m *Model) Decide(x mat.Matrix) (classes []int, decisions *mat.Dense) {
	m = m.Member("")
	n, _ := x.Dims()
	if n == 0 {
		return nil, &mat.Dense{}
	}
	t, listed := m.frozen, m.listedElements()
	width := t.width + len(listed)
	points, values := make(solver.Rows, n), make([]float64, n*width)
	for i := range points {
		all := mat.Row(values[i*width:][:width], i, x)
		points[i] = all[:t.width]
		t.scale(points[i], points[i][:t.numbers])
		if t.weighOneHot(points[i]); t.isSparse() {
			points[i] = t.withEntries(points[i], t.textsOf(listed, all[t.width:]))
		}
	}
	classes, decisions = make([]int, n), mat.NewDense(n, len(m.functions), nil)
	if !m.classifies() {
		values := decisions.RawMatrix().Data
		m.decider.Decide(values, points)
		for i, g := range values {
			values[i] = m.units.of(g)
			classes[i] = m.classOfValue(values[i])
		}
		return classes, decisions
	}
	m.eachBallot(points, func(i int, b ballot, class int, _ float64) {
		classes[i] = class
		decisions.SetRow(i, b.decisions)
	})
	return classes, decisions
}
