//go:build noarrow

package solver_test

import (
	"testing"

	"github.com/hinge/hinge/solver"
)

// The tag is for .ci/run's emulated tests: compiling Arrow for another architecture takes longer than they do.
func readRows(t *testing.T, _ string) (solver.Rows, []float64) {
	t.Skip("the tag noarrow leaves out the tests that read files")
	return nil, nil
}
