//go:build !noarrow

package solver_test

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// readRows reads a file that has a list column and a label, of which 1 is the positive class.
func readRows(t *testing.T, path string) (x solver.Rows, y []float64) {
	t.Helper()
	file, err := arrowio.Open(path, arrowio.FileOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for rows, err := range file.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		for _, column := range rows.Columns {
			if column.Kind == model.List {
				x = slices.AppendSeq(x, slices.Chunk(slices.Clone(column.Floats), column.Width))
			}
			for _, label := range column.Ints {
				y = append(y, map[bool]float64{true: 1, false: -1}[label == 1])
			}
		}
	}
	return x, y
}
