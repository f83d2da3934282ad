package solver_test

import (
	"bufio"
	"compress/gzip"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hinge/hinge/solver"
)

func readRows(t *testing.T, path string) (x solver.Rows, y []float64) {
	f, _ := os.Open(path)
	var r io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		r, _ = gzip.NewReader(f)
	}
	width := 0
	for s := bufio.NewScanner(r); s.Scan(); {
		fs := strings.Fields(s.Text())
		l, _ := strconv.ParseFloat(fs[0], 64)
		row := make([]float64, 20)
		for _, c := range fs[1:] {
			a, b, _ := strings.Cut(c, ":")
			i, _ := strconv.Atoi(a)
			row[i-1], _ = strconv.ParseFloat(b, 64)
			width = max(width, i)
		}
		x, y = append(x, row), append(y, l)
	}
	for i := range x {
		x[i] = x[i][:width]
	}
	return x, y
}
