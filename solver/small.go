package solver

import (
	"context"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// A small problem that starts near its optimum takes so few steps that choosing blocks, laying
// rows out and allocating would cost far more. So all its rows are one block, on memory that is reused.

// maxSmallRows keeps K within 4 MiB. At twice as many, steps over all the rows cost about as much as that saves.
const maxSmallRows = 1024

// smallSpace is the memory of one such Solve.
type smallSpace struct {
	dual   dual
	matrix smallMatrix
}

func (p Problem) smallAndStarted() bool {
	return p.Start != nil && len(p.Start) <= maxSmallRows && !layoutOf(p.X).sparse
}

func (s SMO) solveSmall(ctx context.Context, p Problem) (Result, error) {
	space := scratch.Get[smallSpace]()
	defer scratch.Put(space)
	d := &space.dual
	d.SMO, d.small = s.withDefaults(), &space.matrix
	result, err := d.Solve(ctx, p)
	d.rows, d.matrix = nil, nil
	space.matrix.Release()
	return result, err
}

// startSmall is restart for a dual that will see no other problem, and so need not copy this one.
func (d *dual) startSmall(p Problem, rows Rows) error {
	for i, x := range rows {
		if err := checkFinite(i, x); err != nil {
			return err
		}
	}
	n := len(rows)
	*d = dual{
		SMO: d.SMO, small: d.small, workers: d.workers, violatorsPerSide: minColdViolators,
		rows: rows, y: scratch.Resized(d.y, n), slots: scratch.Resized(d.slots, n), v: d.v, lastSupport: d.lastSupport,
		precision: precision{sizes: d.precision.sizes},
		beta:      scratch.Zeroed(d.beta, n), low: scratch.Resized(d.low, n), high: scratch.Resized(d.high, n),
		ridge: scratch.Resized(d.ridge, n), freedom: scratch.Resized(d.freedom, n),
	}
	for i := range p.Start {
		d.beta[i] = p.startOf(i)
	}
	if err := d.layOut(p); err != nil {
		return err
	}
	moves := d.small.noMoves()
	d.rebalance(moves, nil)
	d.apply(*moves)
	return nil
}

// smallMatrix is a float32 K that keeps each row that a step touches.
type smallMatrix struct {
	denseSums
	gram.Square
	block block[float32]
	moves terms
}

// reset also gives the dual a v of the right length, and reports whether K fits in float32.
func (m *smallMatrix) reset(d *dual) (fits bool) {
	m.Reset(d.precision.form, d.rows)
	d.v = scratch.Zeroed(d.v, m.Padded())
	return allFit(m.Records.ErrorScale, d.slots, m.Codec.Largest())
}

// noMoves returns an empty list, in the memory of the last.
func (m *smallMatrix) noMoves() *terms {
	m.moves = terms{m.moves.slots[:0], m.moves.coef[:0]}
	return &m.moves
}

func (m *smallMatrix) addRows(d *dual, t terms) { m.AddSum(d.v, t.slots, t.coef) }

func (m *smallMatrix) optimise(ctx context.Context, d *dual, _ []int32, level, target float64) (terms, int) {
	b, diagonal := &m.block, m.diagonal()
	b.reset(m.Codec.Ops, kernelRoundings*m.Codec.Epsilon(), len(d.beta))
	for i, beta := range d.beta {
		b.set(i, beta, d.low[i], d.high[i], float32(d.v[i]-level), float32(diagonal[i]+d.ridge[i]))
	}
	b.fetch = func(i int) {
		b.rows[i] = m.Row(i)
		b.rows[i][i] = b.diagonal[i]
	}
	steps, moves := b.descend(ctx, float32(target), maxBlockSteps(len(d.beta))), m.noMoves()
	for i, row := range b.rows {
		if row != nil { // else it has not moved
			row[i] = float32(diagonal[i]) // without the ridge again
			d.move(moves, int32(i), b.beta[i])
		}
	}
	b.fetch = nil
	return *moves, steps
}

func (m *smallMatrix) exactSums(rows, vectors Rows, coef []float64, workers int) []float64 {
	return m.Codec.Sums(rows, vectors, coef, workers)
}

func (m *smallMatrix) diagonal() []float64 { return m.Records.Diagonal }
func (*smallMatrix) oneBlock(*dual) bool   { return true }

// plane has nothing to give, as the linear kernel takes float64.
func (*smallMatrix) plane(*dual) (w []float64, shift float64) { return nil, 0 }

func (m *smallMatrix) errorScales() ([]float64, float64) {
	return m.Records.ErrorScale, m.Codec.Epsilon()
}

// It is never slid, so it takes in no rows and does not wear.

func (*smallMatrix) insert(*dual, []int32) bool  { return false }
func (*smallMatrix) dropRows([]int32)            {}
func (*smallMatrix) worn() (layout, centre bool) { return false, false }
