package plugintest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

// Solver checks a registered solver with the linear and the RBF kernel, or
// whichever of them its Check accepts. It must separate easy classes, give a
// Result that agrees with itself, give the same one each time, heed weights,
// leave the problem alone, and stop with a usable point when the context has
// ended. If it is a solver.Warmer, it must follow a sliding window.
func Solver(t testing.TB, choice string) {
	t.Helper()
	conform(t, "solver", choice, func(choice string) error {
		s, err := solver.NewSolver(choice)
		if err != nil {
			return err
		}
		outcome := errors.New("its Check accepts neither the linear nor the RBF kernel")
		for _, k := range []solver.Kernel{solver.Linear{}, solver.RBF{Gamma: 0.5}} {
			if checker, ok := s.(solver.Checker); ok && checker.Check(k, trialRows) != nil {
				continue
			}
			if outcome = (trial{s, k}).run(t.Context()); outcome != nil {
				return fmt.Errorf("with %T: %w", k, outcome)
			}
		}
		return outcome
	})
}

const trialRows = 60

type trial struct {
	solver solver.Solver
	kernel solver.Kernel
}

func (t trial) run(ctx context.Context) error {
	for _, check := range []func(context.Context) error{t.separates, t.repeats, t.stops, t.weighs, t.slides} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t trial) problem(band float64) solver.Problem {
	x, y := twoClasses(trialRows, 3, band)
	return solver.Problem{X: x, Y: y, Kernel: t.kernel}
}

func (t trial) separates(ctx context.Context) error {
	p, original := t.problem(1), t.problem(1)
	_, margins, err := solve(ctx, t.solver, p)
	switch {
	case err != nil:
		return err
	case !sameRows(p.X.(solver.Rows), original.X.(solver.Rows)) || !slices.Equal(p.Y, original.Y):
		return errors.New("it changed the problem that it was given")
	case slices.Min(margins) <= 0:
		return errors.New("it does not separate two classes with a wide band between them")
	}
	return nil
}

func (t trial) repeats(ctx context.Context) error {
	_, first, err := solve(ctx, t.solver, t.problem(1))
	if err != nil {
		return err
	}
	again := func() error {
		_, margins, err := solve(ctx, t.solver, t.problem(1))
		if err == nil && !sameMargins(margins, first, 1e-9) {
			return errors.New("it gives one problem different answers; seed its random choices")
		}
		return err
	}
	if err := again(); err != nil {
		return err
	}
	return concurrently(again)
}

func (t trial) stops(ctx context.Context) error {
	ended, end := context.WithCancel(ctx)
	end()
	r, _, err := solve(ended, t.solver, t.problem(1))
	if err != nil {
		return fmt.Errorf("after its context ended: %w", err)
	}
	if r.Stop != solver.Interrupted {
		return fmt.Errorf("after its context ended, Stop is %q, not Interrupted", r.Stop)
	}
	return nil
}

func (t trial) weighs(ctx context.Context) error {
	p := t.problem(-1)
	_, plain, err := solve(ctx, t.solver, p)
	if errors.Is(err, solver.ErrNotSeparable) {
		return nil // a hard margin has no use for weights
	} else if err != nil {
		return err
	}
	p.Weights = slices.Repeat([]float64{0.01, 5}, trialRows/2)
	_, weighted, err := solve(ctx, t.solver, p)
	if err == nil && slices.Min(plain) < 0 && sameMargins(weighted, plain, 1e-9) {
		return errors.New("it ignores Weights")
	}
	return err
}

func (t trial) slides(ctx context.Context) error {
	warmer, ok := t.solver.(solver.Warmer)
	if !ok {
		return nil
	}
	warm := warmer.Warm()
	x, y := twoClasses(3*trialRows, 3, 0.5)
	for _, from := range []int{0, 1, 20, 20, 2 * trialRows} {
		p := solver.Problem{X: x[from : from+trialRows], Y: y[from : from+trialRows], Kernel: t.kernel}
		_, want, err := solve(ctx, t.solver, p)
		if err != nil {
			return err
		}
		for i := range trialRows {
			p.Keys = append(p.Keys, uint64(from+i))
		}
		_, got, err := solve(ctx, warm, p)
		if err != nil {
			return fmt.Errorf("warm, from row %d: %w", from, err)
		}
		if !sameMargins(got, want, 0.05) {
			return fmt.Errorf("on the window from row %d, its warm answer is not its cold one", from)
		}
	}
	return nil
}

// solve returns a Result that agrees with itself, and the margins that a model built from it would give.
func solve(ctx context.Context, s solver.Solver, p solver.Problem) (r solver.Result, margins []float64, err error) {
	if r, err = s.Solve(ctx, p); err != nil {
		return r, nil, err
	}
	if err := checkShape(p, r); err != nil {
		return r, nil, err
	}
	x := p.X.(solver.Rows)
	dual := kkt.Problem{X: x, Y: p.Y, Kernel: pairwise(p.Kernel)}.Function(r.Alpha)
	for i, y := range p.Y {
		g := dual(x[i]) + r.Bias
		if r.W != nil {
			byAlpha := g
			if g = kkt.Linear(r.W, x[i]) + r.Bias; r.Alpha != nil && !within(g, byAlpha, 1e-3) {
				return r, nil, fmt.Errorf("on row %d W gives %v, but Alpha gives %v", i, g, byAlpha)
			}
		}
		if !finite(g) {
			return r, nil, fmt.Errorf("its decision on row %d is %v", i, g)
		}
		margins = append(margins, y*g)
	}
	if r.Margins != nil && !sameMargins(r.Margins, margins, 0.01) {
		return r, nil, errors.New("its Margins are not y·g(x) for the function that it returns")
	}
	return r, margins, nil
}

func checkShape(p solver.Problem, r solver.Result) error {
	rows, features := p.X.Dims()
	_, linear := p.Kernel.(solver.Linear)
	switch {
	case r.Stop == 0:
		return errors.New("it does not set Stop")
	case r.W == nil && r.Alpha == nil:
		return errors.New("it sets neither Alpha nor W")
	case r.W != nil && !linear:
		return errors.New("it sets W, which is only for the linear kernel; refuse the others in a Check method")
	case r.W != nil && len(r.W) != features, r.Alpha != nil && len(r.Alpha) != rows:
		return fmt.Errorf("it gives %d alphas and %d weights, for %d rows of %d features", len(r.Alpha), len(r.W), rows, features)
	case r.Alpha != nil && slices.Min(r.Alpha) < 0:
		return errors.New("it gives a negative alpha")
	case r.Alpha == nil && (!math.IsNaN(r.Objective) || !math.IsNaN(r.Gap) || !math.IsNaN(r.DualityGap)):
		return errors.New("without Alpha it cannot know Objective, Gap or DualityGap, so they must be NaN")
	}
	return nil
}

func sameMargins(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return within(a, b, tolerance) })
}
