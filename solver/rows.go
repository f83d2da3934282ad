package solver

import "gonum.org/v1/gonum/mat"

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
	if rows, ok := m.(Rows); ok {
		return rows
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
