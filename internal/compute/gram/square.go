package gram

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Square holds the kernel values of a few rows with each other. It narrows the
// rows once, and computes each row of values when that is first wanted.
type Square struct {
	Codec   Codec[float32]
	Records Records[float32] // a record is filled in only when it is needed

	panels Panels[float32]
	values []float32 // the rows that have been computed, in that order
	starts []int     // of each row there, or −1
	padded int
	index  [1]int32
	sum    Sum[float32]
}

// Reset makes s the Square of these rows, reusing its memory. The family must not be Custom.
func (s *Square) Reset(form Form, rows [][]float64) {
	c, p, r := &s.Codec, &s.panels, &s.Records
	c.resetDense(form, rows)
	p.codec, p.rows, r.codec, r.rows, r.anyFar = c, rows, c, rows, false
	s.padded = p.Padded()
	r.resize()
	p.data = scratch.Resized(p.data, p.count()*p.panelLen())
	c.narrowAll(p.data, r.offsetFactor, rows)
	for i, squares := range r.offsetFactor {
		r.Diagonal[i] = c.diagonal(rows[i], squares)
		r.ErrorScale[i] = c.errorScale(squares, r.Diagonal[i], c.dense)
		r.offsetFactor[i] = 1 // nothing here uses ExpSum, so it need only tell the far rows
		if c.far(squares) {
			r.offsetFactor[i], r.anyFar = 0, true
		}
	}
	s.values, s.starts = scratch.Resized(s.values[:0], len(rows)*p.Padded())[:0], scratch.Resized(s.starts, len(rows))
	for i := range s.starts {
		s.starts[i] = -1
	}
}

// Release lets go of the rows.
func (s *Square) Release() { s.panels.rows, s.Records.rows = nil, nil }

// Padded is the length of a row of values.
func (s *Square) Padded() int { return s.padded }

// Row returns the kernel values of row i with all rows, and then zeros. Changes to them last until Reset.
func (s *Square) Row(i int) []float32 {
	p, r, padded := &s.panels, &s.Records, s.padded
	if start := s.starts[i]; start >= 0 {
		return s.values[start:][:padded]
	}
	s.starts[i], s.values, s.index[0] = len(s.values), s.values[:len(s.values)+padded], int32(i)
	row := s.values[s.starts[i]:]
	s.fillRecord(i)
	Row(row, p, r, &s.index)
	clear(row[len(p.rows):])
	row[i] = float32(r.Diagonal[i])
	return row
}

// AddSum adds Σ coef[j]·(row index[j]) to sums. Unless it has all those rows, it computes them tile by tile, which is quicker, and keeps none.
func (s *Square) AddSum(sums []float64, index []int32, coef []float64) {
	if !slices.ContainsFunc(index, func(i int32) bool { return s.starts[i] < 0 }) {
		for j, i := range index {
			s.Codec.Ops.AddScaled(sums, s.Row(int(i)), coef[j])
		}
		return
	}
	for _, i := range index {
		s.fillRecord(int(i))
	}
	s.sum.reset(&s.Records, index, coef, false)
	s.sum.AddTo(sums, &s.panels, 1)
}

func (s *Square) fillRecord(i int) {
	lanes, panelLen := s.Codec.Ops.Lanes, s.panels.panelLen()
	s.Codec.copyLane(s.Records.record(int32(i)), s.panels.data[i/lanes*panelLen:][i%lanes:panelLen])
}

// resetDense makes c a Codec in which every column is dense, reusing its memory.
// For few rows, choosing a layout would take longer than any layout saves.
func (c *Codec[T]) resetDense(form Form, rows [][]float64) {
	features := len(rows[0])
	c.Form, c.Ops, c.scale, c.head = form, simd.For[T](), form.scale(), features
	c.layout, c.lines = layout{Centre: scratch.Zeroed(c.Centre, features), dense: features}, scratch.Resized(c.lines, features)
	for f := range c.lines {
		c.lines[f] = int32((1 + f) * c.Ops.Lanes)
	}
	c.setLineStarts()
	if form.Family != RBF {
		return
	}
	count := min(sampleRows, len(rows))
	for i := range count {
		floats.AddScaled(c.Centre, 1/float64(count), rows[(2*i+1)*len(rows)/(2*count)])
	}
}

// narrowAll fills as many panels as the rows take, and sets squares to ‖x̃‖² for each row.
func (c *Codec[T]) narrowAll(panels []T, squares []float64, rows [][]float64) {
	lanes := c.Ops.Lanes
	clear(panels[len(panels)-c.panelLen():])
	for from := 0; from < len(rows); from, panels = from+lanes, panels[c.panelLen():] {
		to := min(from+lanes, len(rows))
		c.narrow(panels, squares[from:to], rows[from:to])
	}
}
