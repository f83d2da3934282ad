package solver

import (
	"cmp"
	"context"
	"math"

	"github.com/hinge/hinge/internal/setting"
)

func init() {
	RegisterSolver("smo", "the exact SVM, by two-level second-order SMO; slides from one optimum to the next",
		SMO{}.withDefaults(), func(s SMO) (Solver, error) { return s, s.validate() })
}

// SMO is the production Solver. It works on the vector path with the built-in
// kernels. When it reports Converged, the KKT gap, recomputed in float64 from
// the alphas, is within twice the tolerance. A field left zero takes its default.
type SMO struct {
	C            float64      `yaml:"c" doc:"the price of slack; .inf is a hard margin"`
	Tolerance    float64      `yaml:"tolerance" doc:"the KKT gap at which to stop"`
	Loss         string       `yaml:"loss" doc:"hinge, or squared_hinge for squared slack"`
	ClassWeights ClassWeights `yaml:"class_weights" doc:"balanced, or a factor on C for each label, as {fraud: 20}"`
	CacheMB      int          `yaml:"cache_mb" doc:"the most MiB of kernel rows kept for wide data, over all class pairs"`
	Nu           float64      `yaml:"nu" doc:"for task detect: the share of the rows that lie outside the boundary"`
	Epsilon      float64      `yaml:"epsilon" doc:"for task regress: the error that costs nothing, in standard deviations of the label"`
}

const (
	hingeLoss   = "hinge"
	squaredLoss = "squared_hinge"
)

const (
	defaultC         = 10
	defaultTolerance = 1e-3 // as in LIBSVM
	defaultCacheMB   = 256
	// With LIBSVM's usual ν of a few percent, the anomalies in a window would be its boundary.
	defaultNu      = 0.5
	defaultEpsilon = 0.1

	minTolerance = 1e-12   // a few thousand float64 roundings of a v near 1
	maxCacheMB   = 1 << 20 // a TiB, so that the size in bytes cannot overflow
)

func (s SMO) withDefaults() SMO {
	s.C, s.Tolerance = cmp.Or(s.C, defaultC), cmp.Or(s.Tolerance, defaultTolerance)
	s.Loss, s.CacheMB = cmp.Or(s.Loss, hingeLoss), cmp.Or(s.CacheMB, defaultCacheMB)
	s.Nu, s.Epsilon = cmp.Or(s.Nu, defaultNu), cmp.Or(s.Epsilon, defaultEpsilon)
	return s
}

func (s SMO) validate() error {
	switch {
	case !(s.C > 0):
		return setting.Errorf("c", "must be above 0, not %v", s.C)
	case !(s.Tolerance >= minTolerance && s.Tolerance <= 1):
		return setting.Errorf("tolerance", "must be from %v to 1, not %v", minTolerance, s.Tolerance)
	case s.Loss != hingeLoss && s.Loss != squaredLoss:
		return setting.Errorf("loss", "there is no loss %q; %s", s.Loss, setting.Suggest(s.Loss, []string{hingeLoss, squaredLoss}))
	case s.CacheMB < 1 || s.CacheMB > maxCacheMB:
		return setting.Errorf("cache_mb", "must be from 1 to %d, not %d", maxCacheMB, s.CacheMB)
	case !(s.Nu > 0 && s.Nu < 1):
		return setting.Errorf("nu", "must be above 0 and below 1, not %v", s.Nu)
	case !positive(s.Epsilon):
		return setting.Errorf("epsilon", "must be finite and above 0, not %v; try 0.001 for next to none", s.Epsilon)
	}
	return s.ClassWeights.validate()
}

func (s SMO) hardMargin() bool { return math.IsInf(s.C, 1) }

// Solve implements Solver.
func (s SMO) Solve(ctx context.Context, p Problem) (Result, error) {
	if p.smallAndStarted() {
		return s.solveSmall(ctx, p)
	}
	return s.Warm().Solve(ctx, p)
}

// Warm implements Warmer.
func (s SMO) Warm() Solver { return &dual{SMO: s.withDefaults()} }

// ClassWeight implements ClassWeighter.
func (s SMO) ClassWeight(label string, rows, total, classes int) float64 {
	return s.ClassWeights.of(label, rows, total, classes)
}
