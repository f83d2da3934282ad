//go:build amd64 || arm64

package simd

type narrowFunc = func(panel []float32, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64)

// narrowInBlocks returns a Narrow that gives the assembly all the whole blocks that there are.
func narrowInBlocks(assembly narrowFunc) narrowFunc {
	const blockRows, blockColumns = 8, 4
	return func(panel []float32, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64) {
		for whole := len(centre) - len(centre)%blockColumns; len(rows) >= blockRows && whole > 0; {
			for _, x := range rows[:blockRows] {
				_ = x[len(centre)-1] // a caller's short row must not be read past its end
			}
			assembly(panel, squares, rows, centre[:whole], lines, scale)
			for lane := 0; lane < blockRows && whole < len(centre); lane++ {
				squares[lane] += narrowRow(panel[lane:], rows[lane][whole:], centre[whole:], lines[whole:], scale)
			}
			panel, squares, rows = panel[blockRows:], squares[blockRows:], rows[blockRows:]
		}
		narrow(panel, squares, rows, centre, lines, scale)
	}
}
