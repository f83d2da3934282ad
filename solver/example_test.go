package solver_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/solver"
)

// The widest band between two classes rests on the rows nearest to it.
func ExampleSMO() {
	x := mat.NewDense(4, 2, []float64{
		1, 1,
		0, 0,
		3, 3,
		5, 4,
	})
	hardMargin := solver.SMO{C: math.Inf(1), Tolerance: 1e-6}
	r, err := hardMargin.Solve(context.Background(), solver.Problem{X: x, Y: []float64{-1, -1, 1, 1}, Kernel: solver.Linear{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: w = %.2f, b = %.2f, margin %.3f\n", r.Stop, r.W, r.Bias, 1/r.Norm)
	fmt.Printf("alpha = %.2f\n", r.Alpha)
	// Output:
	// converged: w = [0.50 0.50], b = -2.00, margin 1.414
	// alpha = [0.25 0.00 0.25 0.00]
}

// A window of four rows slides over a stream. Keys tell the solver which rows it has already seen.
func ExampleSMO_Warm() {
	x := mat.NewDense(6, 1, []float64{2, 4, 1, 7, 0, 9})
	y := []float64{-1, 1, -1, 1, -1, 1}
	keys := []uint64{0, 1, 2, 3, 4, 5}

	warm := solver.SMO{C: 10, Tolerance: 1e-6}.Warm()
	for from := range 3 {
		to := from + 4
		window := solver.Problem{X: x.Slice(from, to, 0, 1), Y: y[from:to], Keys: keys[from:to], Kernel: solver.Linear{}}
		r, err := warm.Solve(context.Background(), window)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("rows %d to %d: the boundary is at %.1f\n", from, to-1, -r.Bias/r.W[0])
	}
	// Output:
	// rows 0 to 3: the boundary is at 3.0
	// rows 1 to 4: the boundary is at 2.5
	// rows 2 to 5: the boundary is at 4.0
}

// No line separates exclusive or, but an RBF kernel does.
func ExampleDecider() {
	x := mat.NewDense(4, 2, []float64{0, 0, 1, 1, 0, 1, 1, 0})
	y := []float64{-1, -1, 1, 1}
	kernel := solver.RBF{Gamma: 1}
	r, err := solver.SMO{C: 10, Tolerance: 1e-6}.Solve(context.Background(), solver.Problem{X: x, Y: y, Kernel: kernel})
	if err != nil {
		log.Fatal(err)
	}

	g := solver.Function{Bias: r.Bias}
	for i, alpha := range r.Alpha {
		if alpha > 0 {
			g.Vectors, g.Coef = append(g.Vectors, i), append(g.Coef, alpha*y[i])
		}
	}
	decider, err := solver.NewDecider(kernel, x, []solver.Function{g})
	if err != nil {
		log.Fatal(err)
	}
	decisions := make([]float64, 2)
	decider.Decide(decisions, mat.NewDense(2, 2, []float64{0.1, 0.9, 0.9, 0.9}))
	fmt.Printf("%+.2f\n", decisions)
	// Output: [+0.74 -0.74]
}

// Any registered solver can be made from the text that a config would hold.
func ExampleNewSolver() {
	p := solver.Problem{X: mat.NewDense(4, 1, []float64{-3, -1, 1, 2}), Y: []float64{-1, -1, 1, 1}, Kernel: solver.Linear{}}
	for _, choice := range []string{"{type: simple_smo, c: 1}", "perceptron"} {
		s, err := solver.NewSolver(choice)
		if err != nil {
			log.Fatal(err)
		}
		r, err := s.Solve(context.Background(), p)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %v, dual objective %.1f\n", choice, r.Stop, r.Objective)
	}
	// Output:
	// {type: simple_smo, c: 1}: converged, dual objective -0.5
	// perceptron: converged, dual objective NaN
}
