package solver_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hinge/hinge/solver"
)

var long = flag.Bool("long", false, "also run the cases that take many seconds each")

// A large C and a wide kernel leave float32 errors of about the tolerance, and
// reweighing a class moves hundreds of alphas the same way at once.
func TestTheGapHoldsAtTheEdgeOfFloat32(t *testing.T) {
	type window struct {
		pattern string
		seed    uint64
	}
	windows := []window{{"none", 0}, {"far out", 2}}
	if *long {
		windows = append(windows, window{"duplicates", 1}) // its nearly singular blocks take many large Newton steps
	}
	onEachPath(t, func(t *testing.T) {
		for _, w := range windows {
			t.Run(fmt.Sprint(w.pattern, " ", w.seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(w.seed, 9))
				s := scenario{stream{random: random, features: 2, pattern: w.pattern}, solver.SMO{C: 100, Tolerance: 0.001}, solver.RBF{Gamma: 0.05}, true}
				s.add(1200)
				warm := s.smo.Warm()
				for _, how := range []string{"slide", "weigh a class", "slide", "evict at random"} {
					p := s.problem(s.kernel)
					certify(t, s.judge(p), mustSolve(t, warm, p), s.smo.Tolerance)
					s.change(how, 100, nil)
				}
			})
		}
	})
}
