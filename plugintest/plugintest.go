// Package plugintest checks that a plugin keeps the promises that the rest of
// hinge relies on. Register the plugin, then name it as a config would:
//
//	func TestLaplace(t *testing.T) {
//		plugintest.Kernel(t, "{type: laplace, gamma: 0.5}")
//	}
//
// Each function reports the first broken promise as a test error. Kernels and
// solvers are called from several goroutines, so run the tests with -race too.
package plugintest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/solver"
)

// conform checks a plugin's declaration, and then its behaviour. Check gets the
// choice with every option spelled out, which is how a model file stores it.
func conform(t testing.TB, kind, choice string, check func(spelledOut string) error) {
	t.Helper()
	err := guarded(func() error {
		info, err := plugin.Resolve(kind, choice)
		if err != nil {
			return err
		}
		if err := checkDeclaration(info); err != nil {
			return err
		}
		return check(info.Choice())
	})
	if err != nil {
		t.Errorf("%s %s: %v", kind, choice, err)
	}
}

func checkDeclaration(info plugin.Info) error {
	if info.Doc == "" {
		return fmt.Errorf("%s is registered with no description", info.Name)
	}
	for _, option := range info.Options {
		if option.Doc == "" {
			return fmt.Errorf("the option %s has no doc tag", option.Name)
		}
	}
	again, err := plugin.Resolve(info.Kind, info.Choice())
	if err != nil {
		return fmt.Errorf("its options are written as %s, which does not read back: %w", info.Choice(), err)
	}
	if again.Choice() != info.Choice() {
		return fmt.Errorf("its options are written as %s, but read back as %s", info.Choice(), again.Choice())
	}
	return nil
}

// guarded turns a panic into an error, so that the other tests still run.
func guarded(check func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return check()
}

func concurrently(check func() error) error {
	var group errgroup.Group
	for range 4 {
		group.Go(func() error { return guarded(check) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("on several goroutines at once: %w", err)
	}
	return nil
}

// twoClasses returns rows with each value between −1 and 1. Their first feature
// leaves a band of the given width between the classes; a negative one is an overlap.
func twoClasses(n, features int, band float64) (x solver.Rows, y []float64) {
	random := rand.New(rand.NewPCG(1, 0))
	x, y = make(solver.Rows, n), make([]float64, n)
	for i := range x {
		for range features {
			x[i] = append(x[i], 2*random.Float64()-1)
		}
		y[i] = float64(i%2*2 - 1)
		x[i][0] = y[i] * (band/2 + (1-band/2)*random.Float64())
	}
	return x, y
}

func sameRows(a, b solver.Rows) bool { return slices.EqualFunc(a, b, slices.Equal) }

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func within(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}
