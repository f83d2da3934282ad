package solver_test

import (
	"context"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/hinge/hinge/solver"
)

// countdown is a context that ends once it has been asked so many times, which
// makes a budget that does not depend on the machine's speed.
type countdown struct {
	context.Context
	end  context.CancelFunc
	left atomic.Int64
}

func endAfterPolls(t *testing.T, polls int64) *countdown {
	r := &countdown{}
	r.Context, r.end = context.WithCancel(t.Context())
	r.left.Store(polls)
	return r
}

func (r *countdown) Err() error {
	if r.left.Add(-1) < 0 {
		r.end()
	}
	return r.Context.Err()
}

func (r *countdown) Done() <-chan struct{} {
	_ = r.Err() // this counts as a poll
	return r.Context.Done()
}

func TestAnInterruptedSolveCarriesOn(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		s := stream{random: rand.New(rand.NewPCG(1, 0)), features: 3}
		s.add(1200)
		warm := solver.SMO{C: 10, Tolerance: 0.001}.Warm()
		for range 2 {
			p := s.problem(solver.RBF{Gamma: 1})
			checker := judge(p, 10, false)
			var r solver.Result
			calls := int64(0)
			for ; r.Stop != solver.Converged; calls++ {
				var err error
				r, err = warm.Solve(endAfterPolls(t, calls), p)
				if err != nil || r.Stop == solver.Stalled || calls > 200 {
					t.Fatalf("call %d: %v, %v", calls, r.Stop, err)
				}
				if err := checker.Feasible(r.Alpha); err != nil || math.IsNaN(r.Bias) || math.IsInf(r.Bias, 0) {
					t.Fatalf("call %d gave no usable point: bias %v, %v", calls, r.Bias, err)
				}
			}
			if calls < 2 {
				t.Error("an ended context did not interrupt it")
			}
			certify(t, checker, r, 0.001)
			s.change("slide", 300, nil)
		}
	})
}

func TestTheWindowMayMoveWhileInterrupted(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		s := scenario{stream{random: rand.New(rand.NewPCG(2, 0)), features: 3}, solver.SMO{C: 10, Tolerance: 0.001}, solver.RBF{Gamma: 1}, true}
		s.add(500)
		warm := s.smo.Warm()
		for round := range int64(18) {
			r, err := warm.Solve(endAfterPolls(t, round%6), s.problem(s.kernel))
			if err != nil {
				t.Fatal(err)
			}
			s.change([]string{"slide", "weigh a class", "slide", "weigh rows"}[round%4], 60, r.Alpha)
			if round%5 == 4 {
				s.step(t, warm)
			}
		}
	})
}

func TestARefusedProblemDoesNotSpoilAWarmSolver(t *testing.T) {
	s := scenario{stream{random: rand.New(rand.NewPCG(3, 0)), features: 2}, solver.SMO{C: 10, Tolerance: 0.001}, solver.Polynomial{Gamma: 0.5, Coef0: 1, Degree: 3}, true}
	s.add(60)
	warm := s.smo.Warm()
	s.step(t, warm)
	for _, bad := range []float64{math.NaN(), math.Inf(1), 1e200} {
		s.change("slide", 10, nil)
		last := len(s.x) - 1
		s.x[last][0] = bad
		if r, err := warm.Solve(t.Context(), s.problem(s.kernel)); err == nil {
			t.Errorf("a row with %v was accepted: %v", bad, r.Stop)
		}
		s.evict(func(i int) bool { return i == last })
		s.step(t, warm)
	}
}
