package gram

import (
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Panels holds rows across the lanes of vector registers. The lanes past the
// last row compute numbers that mean nothing.
type Panels[T simd.Float] struct {
	codec        *Codec[T]
	rows         [][]float64
	data         []T
	offsetFactor []float64 // for each row; see Codec.offsetFactor
}

// packCost is the cycles that narrowing takes for each value.
const packCost = 2

// Reset makes p hold exactly these rows, reusing its memory.
func (p *Panels[T]) Reset(codec *Codec[T], rows [][]float64, workers int) {
	p.codec, p.rows = codec, rows
	if codec.Family == Custom {
		return
	}
	size, lanes := p.count()*p.panelLen(), codec.Ops.Lanes
	p.data, p.offsetFactor = scratch.Resized(p.data, size), scratch.Resized(p.offsetFactor, len(rows))
	if len(rows)%lanes != 0 {
		clear(p.data[size-p.panelLen():])
	}
	cores.Split(p.count(), packCost*p.panelLen(), workers, func(from, to int) {
		for panel := from; panel < to; panel++ {
			p.pack(panel*lanes, min((panel+1)*lanes, len(rows)))
		}
	})
}

// Update takes a list of rows, at least as long as the last, in which those at the given places are new.
// The codec must not be fixed.
func (p *Panels[T]) Update(rows [][]float64, changed []int32) {
	p.rows = rows
	if p.codec.Family == Custom {
		return
	}
	p.data = append(p.data, make([]T, p.count()*p.panelLen()-len(p.data))...)
	p.offsetFactor = scratch.Resized(p.offsetFactor, len(rows))
	for _, i := range changed {
		p.pack(int(i), int(i)+1)
	}
}

// pack takes some rows of one panel.
func (p *Panels[T]) pack(from, to int) {
	lanes, offsetFactor := p.codec.Ops.Lanes, p.offsetFactor[from:to]
	p.codec.narrow(p.data[from/lanes*p.panelLen()+from%lanes:], offsetFactor, p.rows[from:to])
	for i, squares := range offsetFactor {
		offsetFactor[i] = p.codec.offsetFactor(squares)
	}
}

// Padded is the number of rows, rounded up to whole panels.
func (p *Panels[T]) Padded() int { return p.count() * p.codec.Ops.Lanes }

func (p *Panels[T]) count() int { return (len(p.rows) + p.codec.Ops.Lanes - 1) / p.codec.Ops.Lanes }

func (p *Panels[T]) panelLen() int { return p.codec.panelLen() }

// rowsIn returns the rows of the panels [from, to).
func (p *Panels[T]) rowsIn(from, to int) [][]float64 {
	return p.rows[from*p.codec.Ops.Lanes : min(to*p.codec.Ops.Lanes, len(p.rows))]
}
