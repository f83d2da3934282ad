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

// Kernel checks a registered kernel on rows of several widths, with values
// between −1 and 1. It must fill every cell of a block with a finite value, be
// symmetric, give a pair of rows the same value in any block and from any
// instance, and leave the rows alone. The solver smo must reach an optimum with it.
func Kernel(t testing.TB, choice string) {
	t.Helper()
	conform(t, "kernel", choice, func(choice string) error {
		for _, features := range []int{1, 3, 20} {
			if err := checkKernel(t.Context(), choice, features); err != nil {
				return fmt.Errorf("with %d features: %w", features, err)
			}
		}
		return nil
	})
}

func checkKernel(ctx context.Context, choice string, features int) error {
	shape := solver.Shape{Features: features, Variance: float64(features) / 3}
	k, err := solver.NewKernel(choice, shape)
	if err != nil {
		return err
	}
	twin, err := solver.NewKernel(choice, shape)
	if err != nil {
		return err
	}
	x, y := twoClasses(40, features, -0.5)
	blocks := func(subject solver.Kernel) error {
		return checkBlocks(subject, pairwise(k), x)
	}
	if err := blocks(k); err != nil {
		return err
	}
	if original, _ := twoClasses(40, features, -0.5); !sameRows(x, original) {
		return errors.New("it changed the rows that it was given")
	}
	if err := blocks(twin); err != nil {
		return fmt.Errorf("a second instance with the same options differs: %w", err)
	}
	if err := concurrently(func() error { return blocks(k) }); err != nil {
		return err
	}
	return checkTraining(ctx, k, x, y)
}

func pairwise(k solver.Kernel) kkt.Kernel {
	return func(x, z []float64) float64 {
		var value [1]float64
		k.Gram(value[:], solver.Rows{x}, solver.Rows{z})
		return value[0]
	}
}

func checkBlocks(k solver.Kernel, pair kkt.Kernel, x solver.Rows) error {
	for _, block := range [][2]solver.Rows{{x[:1], x[1:2]}, {x[:3], x[3:20]}, {x[5:], x[:2]}, {x, x}, {nil, x}, {x, nil}} {
		a, b := block[0], block[1]
		dst := slices.Repeat([]float64{math.NaN()}, len(a)*len(b))
		k.Gram(dst, a, b)
		for at, got := range dst {
			i, j := at/len(b), at%len(b)
			switch {
			case !finite(got):
				return fmt.Errorf("in a block of %d × %d, cell (%d, %d) is %v; Gram must set each cell to a finite value", len(a), len(b), i, j, got)
			case !within(got, pair(a[i], b[j]), 1e-12):
				return fmt.Errorf("in a block of %d × %d, dst[%d*len(b)+%d] is %v, but that pair alone gives %v", len(a), len(b), i, j, got, pair(a[i], b[j]))
			case !within(got, pair(b[j], a[i]), 1e-12):
				return fmt.Errorf("it is not symmetric: %v one way, and %v the other", got, pair(b[j], a[i]))
			}
		}
	}
	return nil
}

func checkTraining(ctx context.Context, k solver.Kernel, x solver.Rows, y []float64) error {
	smo := solver.SMO{C: 1, Tolerance: 0.001}
	r, err := smo.Solve(ctx, solver.Problem{X: x, Y: y, Kernel: k})
	if err == nil {
		_, err = kkt.Problem{X: x, Y: y, C: kkt.Costs(len(y), smo.C, nil), Kernel: pairwise(k)}.Check(r.Alpha, r.Bias, 2*smo.Tolerance)
	}
	if err != nil {
		return fmt.Errorf("smo finds no optimum with it: %w", err)
	}
	return nil
}
