package main

import (
	"errors"
	"math"

	"github.com/hinge/hinge/solver"
)

func init() {
	solver.RegisterKernel("laplace", "exp(−‖x−x′‖₁/width): like rbf, but less swayed by one wild feature", laplaceOptions{Width: 2}, newLaplace)
}

type laplaceOptions struct {
	Width float64 `yaml:"width" doc:"the mean difference in a feature at which the kernel falls to 1/e"`
}

func newLaplace(o laplaceOptions, shape solver.Shape) (solver.Kernel, error) {
	if !(o.Width > 0) {
		return nil, errors.New("width must be above 0")
	}
	return laplace{reach: o.Width * float64(shape.Features)}, nil
}

type laplace struct{ reach float64 }

// Gram implements solver.Kernel.
func (k laplace) Gram(dst []float64, a, b solver.Rows) {
	for i, x := range a {
		for j, z := range b {
			distance := 0.0
			for f := range x {
				distance += math.Abs(x[f] - z[f])
			}
			dst[i*len(b)+j] = math.Exp(-distance / k.reach)
		}
	}
}
