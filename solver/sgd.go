package solver

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/setting"
)

func init() {
	defaults := sgd{C: 10, Pick: "random", Eta: 0.001, Tolerance: 0.005, Epochs: 10_000, Seed: 1}
	RegisterSolver("sgd", "gradient descent on the hinge loss, one row at a time; linear and approximate", defaults,
		func(s sgd) (Solver, error) { return s, s.validate() })
}

// sgd descends the primal, ½‖w‖² + Σ Cᵢ·max(0, 1 − yᵢg(xᵢ)), one row at a time.
// Each step shrinks w, which widens the margin, and pushes the plane away from
// a row that is inside it.
type sgd struct {
	C         float64 `yaml:"c" doc:"the cost of a unit of slack"`
	Pick      string  `yaml:"pick" doc:"random suits any rows; worst, the row with the largest error, suits separable ones"`
	Eta       float64 `yaml:"eta" doc:"the step of pick: worst, below 1; pick: random sets its own"`
	Tolerance float64 `yaml:"tolerance" doc:"pick: random stops once doubling its passes changes the objective by less than this fraction"`
	Epochs    int     `yaml:"epochs" doc:"passes over the rows, at most; pick: worst takes one step a pass"`
	Seed      uint64  `yaml:"seed" doc:"for pick: random"`
	weighsClasses
}

func (s sgd) validate() error {
	switch {
	case !positive(s.C):
		return setting.Errorf("c", "must be finite and above 0; for a hard margin use the solver smo")
	case s.Pick != "random" && s.Pick != "worst":
		return setting.Errorf("pick", "there is no pick %q; %s", s.Pick, setting.Suggest(s.Pick, []string{"random", "worst"}))
	case !(s.Eta > 0 && s.Eta < 1):
		return setting.Errorf("eta", "must be above 0 and below 1")
	case !(s.Tolerance > 0 && s.Tolerance < 1):
		return setting.Errorf("tolerance", "must be above 0 and below 1")
	case s.Epochs < 1:
		return setting.Errorf("epochs", "must be at least 1")
	}
	return s.ClassWeights.validate()
}

// Check implements Checker.
func (sgd) Check(k Kernel, _ int) error { return planeKernel("sgd", k) }

// Solve implements Solver.
func (s sgd) Solve(ctx context.Context, p Problem) (Result, error) {
	x, err := p.checkedRows(s)
	if err != nil {
		return Result{}, err
	}
	descend := s.pickRandomAboutMean
	if s.Pick == "worst" {
		descend = s.pickWorst
	}
	g, steps, stop := descend(ctx, x, p.Y, p.scaledWeights(s.C))
	return g.result(x, p.Y, steps, stop)
}

// pickWorst steps on the row with the largest error 1 − yg until none has any.
func (s sgd) pickWorst(ctx context.Context, x Rows, y, c []float64) (g plane, steps int, stop Stop) {
	for g = zeroPlane(x); steps < s.Epochs; steps++ {
		if ctx.Err() != nil {
			return g, steps, Interrupted
		}
		margins := g.margins(x, y)
		i := floats.MinIdx(margins)
		if margins[i] >= 1 {
			return g, steps, Converged
		}
		floats.Scale(1-s.Eta, g.w)
		g.addRow(x[i], s.Eta*c[i]*y[i])
	}
	return g, steps, Stalled
}

// pickRandomAboutMean moves the origin to the rows' mean, which changes only b.
// Far from the origin the steps would be so small that they pass for convergence.
func (s sgd) pickRandomAboutMean(ctx context.Context, x Rows, y, c []float64) (g plane, steps int, stop Stop) {
	origin, moved := make([]float64, len(x[0])), make(Rows, len(x))
	for _, row := range x {
		floats.AddScaled(origin, 1/float64(len(x)), row)
	}
	for i, row := range x {
		moved[i] = floats.SubTo(make([]float64, len(row)), row, origin)
	}
	g, steps, stop = s.pickRandom(ctx, moved, y, c)
	g.b -= floats.Dot(g.w, origin)
	return g, steps, stop
}

// firstRoundEpochs is the passes in the first round. It is several, so that the first mean is not just that of the large early steps.
const firstRoundEpochs = 8

// pickRandom lets one row stand for all n, so it weighs that row by nCᵢ. Single
// steps are noisy, so the answer is the mean over a round of them. Rounds
// double in length until that no longer changes the objective.
func (s sgd) pickRandom(ctx context.Context, x Rows, y, c []float64) (mean plane, steps int, stop Stop) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	n := float64(len(x))
	// A step of η moves a typical row's margin by η·marginPerEta.
	marginPerEta := 0.0
	for i := range x {
		marginPerEta += c[i] * (floats.Dot(x[i], x[i]) + 1)
	}
	g, mean := zeroPlane(x), zeroPlane(x)
	averaged, roundEnd, previous := 0.0, firstRoundEpochs, math.Inf(1)
	for epoch := 1; epoch <= s.Epochs; epoch++ {
		if ctx.Err() != nil {
			return mean, steps, Interrupted
		}
		damping := marginPerEta * math.Sqrt(float64(epoch))
		for _, i := range random.Perm(len(x)) {
			steps++
			eta := 1 / (float64(steps) + damping)
			violates := g.margin(x[i], y[i]) < 1
			floats.Scale(1-eta, g.w)
			if violates {
				g.addRow(x[i], eta*n*c[i]*y[i])
			}
			averaged++
			mean.blend(g, 1/averaged)
		}
		if epoch == roundEnd {
			objective := mean.primal(x, y, c)
			if math.Abs(previous-objective) <= s.Tolerance*objective {
				return mean, steps, Converged
			}
			averaged, roundEnd, previous = 0, 2*roundEnd, objective
		}
	}
	return mean, steps, Stalled
}

// blend moves p the given fraction of the way to q.
func (p *plane) blend(q plane, fraction float64) {
	for f, w := range q.w {
		p.w[f] += fraction * (w - p.w[f])
	}
	p.b += fraction * (q.b - p.b)
}

func (p plane) primal(x Rows, y, c []float64) float64 {
	objective := floats.Dot(p.w, p.w) / 2
	for i, margin := range p.margins(x, y) {
		objective += c[i] * max(0, 1-margin)
	}
	return objective
}
