package solver

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/setting"
)

func init() {
	RegisterSolver("simple_smo", "Platt's SMO at its plainest, for study; up to 4000 rows", simpleSMO{C: 10, Tolerance: 0.001, Seed: 1},
		func(s simpleSMO) (Solver, error) { return s, s.validate() })
}

// simpleSMO is sequential minimal optimisation, written to be read. Σαy = 0
// keeps any one alpha from moving alone, so it moves two at a time, and for
// two the best move has a closed form. It reaches the same optimum as SMO.
type simpleSMO struct {
	C         float64 `yaml:"c" doc:"the cost of a unit of slack"`
	Tolerance float64 `yaml:"tolerance" doc:"the KKT gap at which to stop"`
	Seed      uint64  `yaml:"seed" doc:"for the choice of each step's second row"`
	weighsClasses
}

const (
	simpleMaxRows  = 4000       // a Gram matrix of 128 MB
	simpleMaxSteps = 10_000_000 // so that a Solve ends even if its context never does
	// partnerSlopeDivisor: while the gap is above the tolerance, the worst violator
	// has a partner whose slope is above a quarter of it.
	partnerSlopeDivisor = 4
	// maxFinalGap is the recomputed gap, in tolerances, that still counts as converged. SMO promises the same.
	maxFinalGap = 2
)

func (s simpleSMO) validate() error {
	if !positive(s.C) {
		return setting.Errorf("c", "must be finite and above 0; for a hard margin use the solver smo")
	}
	if !(s.Tolerance > 0 && s.Tolerance < 1) {
		return setting.Errorf("tolerance", "must be above 0 and below 1")
	}
	return s.ClassWeights.validate()
}

// Check implements Checker.
func (simpleSMO) Check(_ Kernel, rows int) error {
	if rows > simpleMaxRows {
		return fmt.Errorf("simple_smo keeps every kernel value, so it takes at most %d rows, not %d; use fewer, or the solver smo", simpleMaxRows, rows)
	}
	return nil
}

// Solve implements Solver.
func (s simpleSMO) Solve(ctx context.Context, p Problem) (Result, error) {
	x, err := p.checkedRows(s)
	if err != nil {
		return Result{}, err
	}
	d := &simpleDual{y: p.Y, c: p.scaledWeights(s.C), alpha: make([]float64, len(x)), f: make([]float64, len(x))}
	if err := d.fillGram(ctx, p.Kernel, x); err != nil {
		return Result{}, err
	}
	steps, stop := s.descend(ctx, d)

	d.recompute()
	r := d.result()
	r.Iterations, r.Stop, r.Tolerance = steps, stop, s.Tolerance
	if stop == Converged && r.Gap > maxFinalGap*s.Tolerance {
		r.Stop = Stalled // rounding misled the steps
	}
	if math.IsNaN(r.Objective) || math.IsInf(r.Objective, 0) {
		return Result{}, ErrOverflow
	}
	if _, linear := p.Kernel.(Linear); linear {
		r.W = make([]float64, len(x[0]))
		for i, alpha := range d.alpha {
			floats.AddScaled(r.W, alpha*d.y[i], x[i])
		}
	}
	return r, nil
}

// descend is the whole method: pick two rows, solve for them, and repeat.
func (s simpleSMO) descend(ctx context.Context, d *simpleDual) (steps int, stop Stop) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	for ; steps < simpleMaxSteps; steps++ {
		if floor, ceiling := d.biasRange(); floor-ceiling <= s.Tolerance {
			return steps, Converged
		}
		if ctx.Err() != nil {
			return steps, Interrupted
		}
		i, direction := d.worstViolator(d.bias())
		j, found := d.randomPartner(i, direction, s.Tolerance/partnerSlopeDivisor, random)
		if !found {
			break
		}
		d.solvePair(i, j, direction)
	}
	return steps, Stalled
}
