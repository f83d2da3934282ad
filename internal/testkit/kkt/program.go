package kkt

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// program is a convex quadratic program: minimise ½xᵀ·quadratic·x + linear·x
// subject to normal·x = 0 and the limits. It knows nothing of SVMs.
type program struct {
	quadratic      *mat.Dense
	linear, normal []float64
	limits         []limit
}

// limit is the constraint sign·x[index] ≤ value.
type limit struct {
	index       int
	sign, value float64
}

// point is an iterate, or a step from one.
type point struct {
	x             []float64
	slack, lambda []float64 // of each limit: the room left, and its multiplier
	nu            float64   // the multiplier of the equality
}

func (p point) slackness() float64 { return floats.Dot(p.slack, p.lambda) }

func (q program) value(x []float64) float64 {
	v := mat.NewVecDense(len(x), x)
	return mat.Inner(v, q.quadratic, v)/2 + floats.Dot(q.linear, x)
}

const maxSteps = 200

// path yields the iterates of a primal-dual interior-point method. They tend to
// the optimum if there is one; the caller decides when they are close enough.
func (q program) path() iter.Seq[point] {
	return func(yield func(point) bool) {
		ones := slices.Repeat([]float64{1}, len(q.limits))
		at := point{x: make([]float64, len(q.linear)), slack: ones, lambda: ones}
		for range maxSteps {
			step := q.newton(at, 0.2*at.slackness()/float64(len(q.limits)))
			length := min(1, 0.99*reach(at.slack, step.slack), 0.99*reach(at.lambda, step.lambda))
			along := func(from, by []float64) []float64 {
				return floats.AddScaledTo(make([]float64, len(from)), from, length, by)
			}
			at = point{along(at.x, step.x), along(at.slack, step.slack), along(at.lambda, step.lambda), at.nu + length*step.nu}
			if math.IsNaN(at.nu) || !yield(at) {
				return
			}
		}
	}
}

// newton returns the step towards the point that is stationary and feasible,
// and has slack × lambda = target for each limit.
func (q program) newton(at point, target float64) point {
	n := len(at.x)
	system, right := mat.NewDense(n+1, n+1, nil), make([]float64, n+1)
	system.Copy(q.quadratic)
	for i, a := range q.normal {
		system.Set(i, n, a)
		system.Set(n, i, a)
		right[i] = -(floats.Dot(q.quadratic.RawRowView(i), at.x) + q.linear[i] + at.nu*a)
	}
	right[n] = -floats.Dot(q.normal, at.x)
	excess := make([]float64, len(q.limits))
	for k, l := range q.limits {
		excess[k] = l.sign*at.x[l.index] + at.slack[k] - l.value
		system.Set(l.index, l.index, system.At(l.index, l.index)+at.lambda[k]/at.slack[k])
		right[l.index] -= l.sign * (target + at.lambda[k]*excess[k]) / at.slack[k]
	}
	solution := mat.NewVecDense(n+1, nil)
	// Near the optimum the system is always ill-conditioned, and the step still good.
	_ = solution.SolveVec(system, mat.NewVecDense(n+1, right))

	step := point{x: solution.RawVector().Data[:n], nu: solution.AtVec(n)}
	for k, l := range q.limits {
		slack := -excess[k] - l.sign*step.x[l.index]
		step.slack = append(step.slack, slack)
		step.lambda = append(step.lambda, (target-at.lambda[k]*slack)/at.slack[k]-at.lambda[k])
	}
	return step
}

// reach is how far from can move along by before one of its values is 0.
func reach(from, by []float64) float64 {
	length := math.Inf(1)
	for i, d := range by {
		if d < 0 {
			length = min(length, -from[i]/d)
		}
	}
	return length
}
