package model

import (
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/solver"
)

// decider gives a Model's decision values, as solver.Decider does.
type decider interface {
	Decide(dst []float64, points mat.Matrix)
}

// plainRows take about as long, one kernel value at a time, as the tables of the vector path take to make.
const plainRows = 6

// lazyDecider makes those tables only once it has been asked for more rows than that.
type lazyDecider struct {
	kernel    solver.Kernel
	vectors   solver.Rows
	functions []solver.Function
	tolerance float64

	rows   atomic.Int64
	once   sync.Once
	tables *solver.Decider
}

func (m *Model) newLazyDecider() *lazyDecider {
	return &lazyDecider{kernel: m.kernel, vectors: m.points, functions: m.functions, tolerance: m.margins[0].slop()}
}

func (d *lazyDecider) Decide(dst []float64, x mat.Matrix) {
	points := x.(solver.Rows)
	if d.rows.Add(int64(len(points))) > plainRows {
		d.once.Do(func() { d.tables, _ = solver.NewDeciderWithin(d.kernel, d.vectors, d.functions, d.tolerance) }) // the functions have been checked
		d.tables.Decide(dst, points)
		return
	}
	values := scratch.Get[[]float64]()
	defer scratch.Put(values)
	*values = scratch.Resized(*values, len(d.vectors))
	for i, point := range points {
		if d.functions[0].W == nil {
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
