package solver

// Result is a decision function g, and what its Solver knows about it. A number
// that the Solver cannot know is NaN.
type Result struct {
	// Alpha has a value for each row; those other than 0 are the support vectors.
	// It is never below 0 but for Regress, where it has the sign of the row's error.
	// It is nil if the Solver finds W without them.
	Alpha []float64
	// W is set for the linear kernel, where g(x) = W·x + Bias.
	W    []float64
	Bias float64

	// Margins holds for each row yᵢg(xᵢ); g(xᵢ) for Detect; the error yᵢ − g(xᵢ) for Regress. It may be nil.
	Margins []float64
	// AtBound counts the alphas that have reached their Cᵢ.
	AtBound int

	Norm       float64 // ‖w‖; the model's margin is its inverse
	Objective  float64 // the minimised dual, as LIBSVM prints it
	Gap        float64 // the largest violation of the KKT conditions by a pair of rows
	DualityGap float64 // the primal objective less the maximised dual
	Tolerance  float64 // how far Margins may be from their values at the optimum

	Iterations int
	Stop       Stop
}

// Stop says why a Solver ended.
type Stop int

// The reasons to stop. The zero Stop is none of them.
const (
	Converged   Stop = iota + 1 // the Solver's own test of success passed
	Interrupted                 // the context ended; a warm Solver carries on from here
	Stalled                     // more steps do not help, or their limit was reached
)

func (s Stop) String() string {
	switch s {
	case Converged:
		return "converged"
	case Interrupted:
		return "interrupted"
	case Stalled:
		return "stalled"
	}
	return "not started"
}
