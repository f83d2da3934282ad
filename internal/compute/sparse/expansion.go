package sparse

import (
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// Expansion evaluates sums of kernel values that share their vectors, in float64. It
// indexes those at its first use, since many models are replaced before they score a row.
type Expansion struct {
	form    gram.Form
	vectors Matrix
	sums    []gram.Terms

	sweeps atomic.Int64
	once   sync.Once
	index  *Index    // of the vectors or, for the linear kernel, of each sum's weights
	totals []float64 // of those weights
}

// NewExpansion keeps its arguments.
func NewExpansion(form gram.Form, vectors Matrix, sums []gram.Terms) *Expansion {
	return &Expansion{form: form, vectors: vectors, sums: sums}
}

func (e *Expansion) prepare() {
	points, head := e.vectors.Points, e.vectors.Head
	if e.form.Family == gram.Linear {
		points = nil
		for _, sum := range e.sums {
			own := make([][]float64, len(sum.Vectors))
			for j, vector := range sum.Vectors {
				own[j] = e.vectors.Points[vector]
			}
			w := head.Sum(own, sum.Coef)
			points, e.totals = append(points, w.Point), append(e.totals, w.Total)
		}
	}
	e.index = NewIndex(e.form, head, points)
}

// Evaluate sets dst[i*len(sums)+s] to sum s at point i, and then calls done for that point.
func (e *Expansion) Evaluate(dst []float64, points [][]float64, done func(i int, noiseFactor float64)) {
	e.once.Do(e.prepare)
	work := e.index.Work()
	if e.totals != nil && len(points) > 0 {
		work = 10 * len(points[0]) // the weights have far more entries than are looked up
	}
	cores.Split(len(points), work, cores.Count(), func(from, to int) {
		values := scratch.Get[[]float64]()
		defer scratch.Put(values)
		for i := from; i < to; i++ {
			*values = e.index.Row(*values, points[i])
			for s := range e.sums {
				dst[i*len(e.sums)+s] = e.sum(s, points[i], *values)
			}
			done(i, 0)
		}
	})
}

// Indexing the vectors takes about as long as maxSweeps, each of far fewer points than there are vectors.
const maxSweeps, minVectorsPerSwept = 3, 4

// Sweep is Evaluate for points that may be the only ones. At first it indexes those, and not the vectors.
func (e *Expansion) Sweep(dst []float64, points [][]float64, done func(i int, noiseFactor float64)) {
	vectors := e.vectors.Points
	if len(points)*minVectorsPerSwept > len(vectors) || e.sweeps.Add(1) > maxSweeps {
		e.Evaluate(dst, points, done)
		return
	}
	sums := NewIndex(e.form, e.vectors.Head, points).Sums(vectors, e.sums, cores.Count())
	for i := range points {
		for s, sum := range sums {
			dst[i*len(sums)+s] = sum[i]
		}
		done(i, 0)
	}
}

func (e *Expansion) sum(s int, point, values []float64) (sum float64) {
	terms := e.sums[s]
	switch {
	case e.totals != nil: // the Index has counted the point's offset once
		return values[s] + (e.totals[s]-1)*point[e.vectors.Head]
	case len(terms.Coef) == len(e.vectors.Points):
		return floats.Dot(terms.Coef, values[:len(terms.Coef)])
	}
	for j, vector := range terms.Vectors {
		sum += terms.Coef[j] * values[vector]
	}
	return sum
}
