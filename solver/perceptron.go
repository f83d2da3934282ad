package solver

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/setting"
)

func init() {
	RegisterSolver("perceptron", "the linear baseline: it separates, with no regard for the margin", perceptron{Eta: 1, Epochs: 1000, Seed: 1},
		func(s perceptron) (Solver, error) { return s, s.validate() })
}

// perceptron is Rosenblatt's rule: on a mistake, w ← w + ηyx and b ← b + ηy.
// If a plane separates the rows, it finds one after finitely many mistakes.
type perceptron struct {
	Eta    float64 `yaml:"eta" doc:"the size of a correction, which a row's weight multiplies"`
	Epochs int     `yaml:"epochs" doc:"passes over the rows, at most"`
	Seed   uint64  `yaml:"seed" doc:"for the order of the rows in each pass"`
	weighsClasses
}

func (s perceptron) validate() error {
	if !positive(s.Eta) {
		return setting.Errorf("eta", "must be finite and above 0")
	}
	if s.Epochs < 1 {
		return setting.Errorf("epochs", "must be at least 1")
	}
	return s.ClassWeights.validate()
}

// Check implements Checker.
func (perceptron) Check(k Kernel, _ int) error { return planeKernel("the perceptron", k) }

// Solve implements Solver.
func (s perceptron) Solve(ctx context.Context, p Problem) (Result, error) {
	x, err := p.checkedRows(s)
	if err != nil {
		return Result{}, err
	}
	g, corrections, stop := s.train(ctx, x, p.Y, p.scaledWeights(s.Eta))
	if stop != Converged {
		r, err := g.result(x, p.Y, corrections, stop)
		r.Norm = math.NaN() // the length of w depends on η, and says nothing of a margin
		return r, err
	}
	// With the nearest row at yg = 1, 1/‖w‖ is the margin, as it is for an SVM.
	nearest := floats.Min(g.margins(x, p.Y))
	floats.Scale(1/nearest, g.w)
	g.b /= nearest
	return g.result(x, p.Y, corrections, stop)
}

// train returns the best plane that it held at the end of a pass, because on
// rows that no plane separates the rule never settles.
func (s perceptron) train(ctx context.Context, x Rows, y, eta []float64) (best plane, corrections int, stop Stop) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	g, best, least := zeroPlane(x), zeroPlane(x), math.Inf(1)
	for range s.Epochs {
		if ctx.Err() != nil {
			return best, corrections, Interrupted
		}
		for _, i := range random.Perm(len(x)) {
			if g.margin(x[i], y[i]) <= 0 {
				g.addRow(x[i], eta[i]*y[i])
				corrections++
			}
		}
		mistakes := 0.0
		for i := range x {
			if !(g.margin(x[i], y[i]) > 0) {
				mistakes += eta[i]
			}
		}
		if mistakes == 0 {
			return g, corrections, Converged
		}
		if mistakes < least {
			best, least = g.clone(), mistakes
		}
	}
	return best, corrections, Stalled
}
