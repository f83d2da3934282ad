package solver

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/sparse"
)

// Rows is a mat.Matrix whose rows are separate slices of one length, so that a
// window, its class pairs and its models can share them without copying.
type Rows [][]float64

// Dims returns the number of rows and columns.
func (r Rows) Dims() (rows, columns int) {
	if len(r) == 0 {
		return 0, 0
	}
	return len(r), len(r[0])
}

// At returns the value in row i, column j.
func (r Rows) At(i, j int) float64 { return r[i][j] }

// T returns the transpose, without copying.
func (r Rows) T() mat.Matrix { return mat.Transpose{Matrix: r} }

// rowsOf views m as Rows, and copies only a matrix that is not stored by row.
func rowsOf(m mat.Matrix) Rows {
	switch rows := m.(type) {
	case Rows:
		return rows
	case sparse.Matrix:
		return rows.Points
	}
	n, features := m.Dims()
	if n == 0 {
		return nil
	}
	viewer, ok := m.(mat.RawRowViewer)
	if !ok {
		viewer = mat.DenseCopyOf(m)
	}
	rows := make(Rows, n)
	for i := range rows {
		rows[i] = viewer.RawRowView(i)[:features]
	}
	return rows
}

// rowLayout says how to read what rowsOf returns. Only SMO and the Decider are given sparse rows, and only with a built-in kernel.
type rowLayout struct {
	dense  int  // the values that each row begins with
	sparse bool // the rows are points, which go on after those
}

func layoutOf(m mat.Matrix) rowLayout {
	if points, ok := m.(sparse.Matrix); ok {
		return rowLayout{dense: int(points.Head), sparse: true}
	}
	if m == nil {
		return rowLayout{}
	}
	_, features := m.Dims()
	return rowLayout{dense: features}
}

// form tells the vector path what a kernel computes on such rows.
func (l rowLayout) form(kernel Kernel) gram.Form {
	if l.sparse {
		return sparse.Head(l.dense).Form(formOf(kernel))
	}
	return formOf(kernel)
}
