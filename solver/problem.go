package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Problem is a training set.
type Problem struct {
	X      mat.Matrix // one row an example; every value finite
	Y      []float64  // for each row: +1 or −1, and both must occur; any number for Regress; none for Detect
	Kernel Kernel
	Task   Task // only a Tasker takes another than Classify

	// Weights multiply the bound on alpha, row by row. Each is above 0. Nil means all 1.
	Weights []float64

	// Start holds alphas to begin from, such as those of a similar problem.
	// They need not be feasible. A solver may ignore them, as a warm one
	// does once it has alphas of its own.
	Start []float64

	// Keys name the rows for a warm solver, in rising order. A key that it saw
	// in its last problem must stand for the same values and Y. Without
	// Keys it starts afresh.
	Keys []uint64

	// Peers counts the other problems that are solved beside this one, as the
	// class pairs of one model are. Cores and cache are shared out among them.
	Peers int
}

// Solver optimises a Problem. The context is its budget: when that ends, Solve
// returns the point it has reached, with Stop set to Interrupted and no error.
// An error means that there is no usable result. Solve may be called from
// several goroutines at once.
type Solver interface {
	Solve(ctx context.Context, p Problem) (Result, error)
}

// Warmer is a Solver that can carry its state from one Problem to the next.
type Warmer interface {
	// Warm returns a Solver for one goroutine and one kernel, which tells the
	// rows it knows from new ones by Problem.Keys.
	Warm() Solver
}

// Checker is a Solver that cannot take every problem.
type Checker interface {
	// Check says why it cannot train with this kernel on up to this many
	// rows, or returns nil. Rows is 0 when the number is unknown.
	Check(k Kernel, rows int) error
}

// ClassWeighter is a Solver whose options weigh classes. Whoever knows the
// labels multiplies its answers into Problem.Weights.
type ClassWeighter interface {
	// ClassWeight is the weight of a class that has rows of the total rows,
	// among the given number of classes. Zero leaves the class out.
	ClassWeight(label string, rows, total, classes int) float64
}

// Errors that a Solver wraps when a well-formed Problem has no answer.
var (
	ErrNotSeparable = errors.New("the classes cannot be separated, so there is no hard margin; give solver.c a finite value")
	ErrOverflow     = errors.New("the kernel's values overflow; scale the features, or lower gamma or the degree")
)

// validate checks all but the values of X, which a warm solver reads only once.
func (p Problem) validate() error { return p.validateFrom(0) }

// validateFrom takes the Y and the Keys of the rows before first as checked.
func (p Problem) validateFrom(first int) error {
	if p.X == nil || p.Kernel == nil {
		return errors.New("a problem needs X and a Kernel")
	}
	n, features := p.X.Dims()
	switch {
	case features == 0:
		return errors.New("the matrix X has no columns")
	case len(p.Y) != n && p.Task != Detect:
		return fmt.Errorf("the matrix X has %d rows but Y has %d", n, len(p.Y))
	case p.Weights != nil && len(p.Weights) != n, p.Start != nil && len(p.Start) != n, p.Keys != nil && len(p.Keys) != n:
		return fmt.Errorf("each of Weights, Start and Keys must be nil or have a value for all %d rows", n)
	}
	if err := p.validateY(first); err != nil {
		return err
	}
	for i, w := range p.Weights {
		if !(w > 0 && w <= math.MaxFloat64) {
			return fmt.Errorf("row %d has the weight %v; it must be finite and above 0", i, w)
		}
	}
	for i := max(first, 1); i < len(p.Keys); i++ {
		if p.Keys[i] <= p.Keys[i-1] {
			return fmt.Errorf("the keys must rise, but row %d has %d after %d", i, p.Keys[i], p.Keys[i-1])
		}
	}
	return nil
}

func (p Problem) validateY(first int) error {
	sum := 0.0
	for i := first; i < len(p.Y); i++ {
		y := p.Y[i]
		if y*y != 1 && p.Task == Classify {
			return fmt.Errorf("row %d has Y = %v; it must be +1 or -1", i, y)
		}
		sum += y
	}
	switch {
	case p.Task == Classify && (!slices.Contains(p.Y, 1) || !slices.Contains(p.Y, -1)):
		return errors.New("the signs Y must hold both +1 and -1")
	case sum-sum != 0:
		return errors.New("the numbers Y must be finite")
	}
	return nil
}

func (p Problem) weight(i int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[i]
}

// checkFinite returns an error if row i, whose values are x, holds a NaN or an infinity.
func checkFinite(i int, x []float64) error {
	if sum := floats.Sum(x); sum-sum == 0 { // several times quicker than the loop
		return nil
	}
	for j, v := range x {
		if v-v != 0 {
			return fmt.Errorf("the matrix X has %v in row %d, column %d", v, i, j)
		}
	}
	return nil
}
