package solver

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// plane is the function g(x) = w·x + b, on which sgd and the perceptron work
// directly, with no alphas.
type plane struct {
	w []float64
	b float64
}

func zeroPlane(x Rows) plane { return plane{w: make([]float64, len(x[0]))} }

func (p plane) clone() plane { return plane{slices.Clone(p.w), p.b} }

// margin is yg(x).
func (p plane) margin(x []float64, y float64) float64 { return y * (floats.Dot(p.w, x) + p.b) }

func (p plane) margins(x Rows, y []float64) []float64 {
	margins := make([]float64, len(x))
	for i := range x {
		margins[i] = p.margin(x[i], y[i])
	}
	return margins
}

// addRow adds step·x to w and step to b.
func (p *plane) addRow(x []float64, step float64) {
	floats.AddScaled(p.w, step, x)
	p.b += step
}

// result sets to NaN the figures that need a dual.
func (p plane) result(x Rows, y []float64, steps int, stop Stop) (Result, error) {
	margins, unknown := p.margins(x, y), math.NaN()
	if checkFinite(0, margins) != nil {
		return Result{}, ErrOverflow
	}
	return Result{
		W: p.w, Bias: p.b, Margins: margins, Norm: floats.Norm(p.w, 2), Iterations: steps, Stop: stop,
		Objective: unknown, Gap: unknown, DualityGap: unknown, Tolerance: unknown,
	}, nil
}

// planeKernel is the Check of a solver that can only find a plane.
func planeKernel(solver string, k Kernel) error {
	if _, linear := k.(Linear); !linear {
		return fmt.Errorf("%s finds only flat boundaries; set kernel to linear, or use the solver smo", solver)
	}
	return nil
}

// checkedRows returns X once the problem, its values and the solver's own limits have all passed.
func (p Problem) checkedRows(solver Checker) (Rows, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	if p.Task != Classify {
		return nil, fmt.Errorf("this solver cannot do task %v; smo can", p.Task)
	}
	if err := solver.Check(p.Kernel, len(p.Y)); err != nil {
		return nil, err
	}
	x := rowsOf(p.X)
	for i, row := range x {
		if len(row) != len(x[0]) {
			return nil, fmt.Errorf("row %d of X has %d values, but row 0 has %d", i, len(row), len(x[0]))
		}
		if err := checkFinite(i, row); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// scaledWeights returns factor × weight for each row.
func (p Problem) scaledWeights(factor float64) []float64 {
	scaled := make([]float64, len(p.Y))
	for i := range scaled {
		scaled[i] = factor * p.weight(i)
	}
	return scaled
}

// weighsClasses gives a solver that embeds it the option class_weights.
type weighsClasses struct {
	ClassWeights ClassWeights `yaml:"class_weights" doc:"balanced, or a factor on the row weights of each label, as {fraud: 20}"`
}

// ClassWeight implements ClassWeighter.
func (w weighsClasses) ClassWeight(label string, rows, total, classes int) float64 {
	return w.ClassWeights.of(label, rows, total, classes)
}
