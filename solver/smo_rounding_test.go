package solver_test

import (
	"math/rand/v2"
	"testing"

	"github.com/hinge/hinge/solver"
)

// A large C and a wide kernel leave float32 errors of about the tolerance, and
// reweighing a class moves hundreds of alphas the same way at once.
func TestTheGapHoldsAtTheEdgeOfFloat32(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		for seed, oddity := range []string{"none", "duplicates", "far out"} {
			random := rand.New(rand.NewPCG(uint64(seed), 9))
			s := scenario{stream{random: random, features: 2, oddity: oddity}, solver.SMO{C: 100, Tolerance: 0.001}, solver.RBF{Gamma: 0.05}, true}
			s.add(1200)
			warm := s.smo.Warm()
			for _, how := range []string{"slide", "weigh a class", "slide", "evict at random"} {
				p := s.problem(s.kernel)
				certify(t, s.judge(p), mustSolve(t, warm, p), s.smo.Tolerance)
				s.change(how, 100, nil)
			}
		}
	})
}
