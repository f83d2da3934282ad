package model

import (
	"math"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/solver"
)

// decider gives a Model's decision values, as solver.Decider does.
type decider interface {
	Decide(dst []float64, points mat.Matrix)
}

// plainRows take about as long, one kernel value at a time, as the tables of the vector path take to make.
const plainRows = 16

// maxSweptRows take about as long in a sweep as with those tables, and the making of them.
const maxSweptRows = 256

// maxSmallCells bounds the points of a small Model: one that may be a key's, and then may never need those tables.
const maxSmallCells = 1 << 15

// lazyDecider makes those tables only once they are needed.
type lazyDecider struct {
	// For the few rows that a key has in a batch. These come first, as nothing else is read for them.
	compactOnce sync.Once
	hasCompact  bool
	compact     gram.Compact

	kernel    solver.Kernel
	vectors   solver.Rows
	functions []solver.Function
	tolerance float64

	plainLeft atomic.Int64 // rows that it may still decide without tables
	tested    atomic.Int64
	hasTables atomic.Bool
	once      sync.Once
	tables    *solver.Decider
}

func (m *Model) newLazyDecider(plainRows int64) *lazyDecider {
	d := &lazyDecider{kernel: m.kernel, vectors: m.points, functions: m.functions, tolerance: m.margins[0].slop()}
	d.plainLeft.Store(plainRows)
	return d
}

func (d *lazyDecider) Decide(dst []float64, x mat.Matrix) {
	if rows, _ := x.Dims(); d.plainLeft.Load() > 0 && d.plainLeft.Add(-int64(rows)) >= 0 {
		d.decidePlainly(dst, x.(solver.Rows))
		return
	}
	d.once.Do(func() {
		d.tables, _ = solver.NewDeciderWithin(d.kernel, d.vectors, d.functions, d.tolerance) // the functions have been checked
		d.hasTables.Store(true)
	})
	d.tables.Decide(dst, x)
}

// test is Decide for the Learner's own predictions. The next update mostly comes after a few rows, so those do without tables.
func (d *lazyDecider) test(dst []float64, points solver.Rows) {
	const plainBatch = 2
	switch tested := d.tested.Add(int64(len(points))); {
	case d.hasTables.Load():
	case len(points) <= plainBatch && tested <= plainRows:
		d.decidePlainly(dst, points)
		return
	case len(points) > plainBatch && tested <= maxSweptRows && d.sweep(dst, points):
		return
	}
	d.Decide(dst, points)
}

// sweep decides by gram.Sweep, if that suits the Model. It gives the classes that the tables would.
func (d *lazyDecider) sweep(dst []float64, points solver.Rows) (done bool) {
	rbf, isRBF := d.kernel.(solver.RBF)
	f := d.functions[0]
	if !isRBF || len(d.functions) > 1 || len(f.Coef) != len(d.vectors) || len(f.Coef) == 0 {
		return false
	}
	noise := gram.Sweep(dst, rbf.Gamma, points, d.vectors, f.Coef)
	if !(noise < gram.MaxFloat32ScoreNoise) {
		return false
	}
	for i := range points {
		if dst[i] += f.Bias; !(math.Abs(dst[i]) >= gram.SignSafetyFactor*noise) {
			d.decidePlainly(dst[i:], points[i:i+1])
		}
	}
	return true
}

// decideOne is Decide for one point, by a Model that is one of many in a batch.
func (d *lazyDecider) decideOne(dst []float64, point solver.Rows, space *gram.CompactSpace) {
	d.compactOnce.Do(d.makeCompact)
	if !d.hasCompact {
		d.Decide(dst, point)
	} else if !d.compact.Evaluate(dst, point[0], space) {
		d.decidePlainly(dst, point)
	}
}

func (d *lazyDecider) makeCompact() {
	rbf, ok := d.kernel.(solver.RBF)
	terms, biases := make([]gram.Terms, len(d.functions)), make([]float64, len(d.functions))
	for i, f := range d.functions {
		terms[i], biases[i], ok = gram.Terms{Vectors: f.Vectors, Coef: f.Coef}, f.Bias, ok && f.W == nil
	}
	if ok {
		d.compact, d.hasCompact = gram.NewCompact(rbf.Gamma, d.vectors, terms, biases)
	}
}

// decidePlainly works in float64, on the vectors as they are.
func (d *lazyDecider) decidePlainly(dst []float64, points solver.Rows) {
	values := scratch.Get[[]float64]()
	defer scratch.Put(values)
	*values = scratch.Resized(*values, len(d.vectors))
	for i, point := range points {
		if rbf, ok := d.kernel.(solver.RBF); ok {
			*values = gram.RBFRow(*values, rbf.Gamma, point, d.vectors)
		} else if d.functions[0].W == nil {
			d.kernel.Gram(*values, points[i:i+1], d.vectors)
		}
		for at, f := range d.functions {
			dst[i*len(d.functions)+at] = evaluate(f, point, *values)
		}
	}
}

// evaluate takes the kernel's value at each of the Model's vectors.
func evaluate(f solver.Function, point, values []float64) float64 {
	if f.W != nil {
		return f.Bias + floats.Dot(f.W, point)
	}
	sum := f.Bias
	for j, vector := range f.Vectors {
		sum += f.Coef[j] * values[vector]
	}
	return sum
}
