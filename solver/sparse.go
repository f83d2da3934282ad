package solver

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/compute/sparse"
)

// sparseMatrix is K for sparse rows. Most of those are free support vectors, which move
// in every slide, so it keeps each row that it computes for as long as there is room.
type sparseMatrix[T simd.Float] struct {
	ops   *simd.Ops[T]
	form  gram.Form
	head  sparse.Head
	index *sparse.Sliding
	cache rowCache[T]

	diagonals, scales []float64 // by slot
	epsilon, largest  float64   // of T
}

func newSparseMatrix[T simd.Float](d *dual) (m *sparseMatrix[T], fits bool) {
	m = &sparseMatrix[T]{ops: simd.For[T](), form: d.precision.form, head: sparse.Head(d.layout.dense)}
	m.cache.ops, m.cache.fill = m.ops, m.fill
	m.epsilon, m.largest = gram.Epsilon[T](), gram.Largest[T]()
	m.index, d.v = sparse.NewSliding(m.form, m.head, d.rows), nil
	return m, m.measure(d, firstSlots(len(d.rows)))
}

// measure makes room for the rows at these slots, and reports whether their kernel values fit in T.
func (m *sparseMatrix[T]) measure(d *dual, slots []int32) (fits bool) {
	n := len(d.rows)
	d.v = append(d.v, make([]float64, m.ops.Padded(n)-len(d.v))...)
	m.diagonals, m.scales = scratch.Resized(m.diagonals, n), scratch.Resized(m.scales, n)
	for _, slot := range slots {
		m.diagonals[slot], m.scales[slot] = 1, 1
		if x := d.rows[slot : slot+1]; m.form.Family != gram.RBF {
			m.form.Exact(m.diagonals[slot:], x, x)
		}
		// A value is rounded only once it is whole, so its error goes by its size.
		switch squares := m.diagonals[slot]; m.form.Family {
		case gram.Polynomial:
			squares = m.form.Gamma*math.Abs(m.head.Dot(d.rows[slot], d.rows[slot])) + math.Abs(m.form.Coef0)
			m.scales[slot] = math.Pow(squares, float64(m.form.Degree)/2)
		case gram.Linear:
			m.scales[slot] = math.Sqrt(math.Abs(squares))
		default:
		}
	}
	return allFit(m.scales, slots, m.largest)
}

// fill computes rows of K against all the slots.
func (m *sparseMatrix[T]) fill(d *dual, rows [][]T, slots []int32) {
	cores.Split(len(slots), m.index.Work(), d.workers, func(from, to int) {
		space := scratch.Get[sparse.RowSpace]()
		defer scratch.Put(space)
		for j := from; j < to; j++ {
			narrow(rows[j], m.index.Row(space, d.rows[slots[j]]))
			rows[j][slots[j]] = T(m.diagonals[slots[j]])
		}
	})
}

// narrow copies values, and pads them with zeros.
func narrow[T simd.Float](dst []T, values []float64) {
	clear(dst[len(values):])
	dst = dst[:len(values)]
	for i, v := range values {
		dst[i] = T(v)
	}
}

// value implements pairMatrix.
func (m *sparseMatrix[T]) value(d *dual, i, j int32) float64 {
	if row := m.cache.row(i); row != nil {
		return float64(row[j])
	}
	var k [1]float64
	m.form.Exact(k[:], d.rows[i:i+1], d.rows[j:j+1])
	return k[0]
}

func (m *sparseMatrix[T]) addRows(d *dual, t terms) {
	if m.form.Family == gram.Linear && !m.oneBlock(d) {
		floats.Add(d.v[:len(d.rows)], m.index.Products(m.head.Sum(pick(d.rows, t.slots), t.coef)))
		return
	}
	m.cache.admit(d, t.slots, always)
	m.cache.addEachRow(d, m.cache.addRows(d, t))
}

func (m *sparseMatrix[T]) insert(d *dual, slots []int32) bool {
	if !m.measure(d, slots) {
		return false
	}
	m.index.Update(d.rows, slots)
	m.cache.lengthen(d, len(slots), func(slot int32) bool { return d.beta[slot] != 0 })
	m.cache.admit(d, slots, always)
	m.cache.insertByRows(d, slots)
	return true
}

func (m *sparseMatrix[T]) dropRows(slots []int32) { m.cache.drop(slots) }

// oneBlock holds while every row can be kept, as steps then work on those rows as they are.
func (m *sparseMatrix[T]) oneBlock(d *dual) bool {
	return len(d.rows) <= maxBlock && len(d.rows) <= m.cache.capacity(d)
}

func (m *sparseMatrix[T]) optimise(ctx context.Context, d *dual, chosen []int32, level, target float64) (moves terms, steps int) {
	b, whole := scratch.Get[block[T]](), m.oneBlock(d)
	defer scratch.Put(b)
	if whole {
		chosen = firstSlots(len(d.rows))
	}
	b.reset(m.ops, kernelRoundings*m.epsilon, len(chosen))
	for i, slot := range chosen {
		b.set(i, d.beta[slot], d.low[slot], d.high[slot], T(d.v[slot]-level), T(m.diagonals[slot]+d.ridge[slot]))
	}
	if whole {
		kept := len(m.cache.slots)
		b.fetch = func(i int) { m.lendRow(d, b, i, 2+(len(m.cache.slots)-kept)/4) }
	} else {
		m.copyRows(d, b, chosen)
	}
	steps = b.descend(ctx, T(target), maxBlockSteps(len(chosen)))
	for i, slot := range chosen {
		if whole && b.rows[i] != nil && d.ridge[i] != 0 {
			b.rows[i][i] = T(m.diagonals[i]) // without the ridge again
		}
		d.move(&moves, slot, b.beta[i])
	}
	clear(b.rows)
	b.fetch = nil
	return moves, steps
}

// lendRow gives a block of all the slots a kept row. One that is missing is computed along with
// the rows likeliest to be touched next, up to so many in all, so that every core has work.
func (m *sparseMatrix[T]) lendRow(d *dual, b *block[T], i, atOnce int) {
	if c := &m.cache; c.row(int32(i)) == nil {
		c.admit(d, b.likeliest(i, min(atOnce, rowsAtOnce), func(k int) bool { return c.row(int32(k)) == nil }), always)
	}
	if b.rows[i] = m.cache.use(int32(i)); d.ridge[i] != 0 {
		b.rows[i][i] = b.diagonal[i]
	}
}

// copyRows has a block of some of the slots take its rows from those that are kept, or else from an index of its own.
func (m *sparseMatrix[T]) copyRows(d *dual, b *block[T], slots []int32) {
	index := sparse.NewIndex(m.form, m.head, pick(d.rows, slots))
	write := func(i int) {
		if kept := m.cache.row(slots[i]); kept != nil {
			gather(b.rows[i], kept, slots)
			clear(b.rows[i][len(slots):])
		} else {
			values := scratch.Get[[]float64]()
			defer scratch.Put(values)
			*values = index.Row(*values, d.rows[slots[i]])
			narrow(b.rows[i], (*values)[:len(slots)])
		}
		b.rows[i][i] = b.diagonal[i]
	}
	b.fetch = func(i int) { b.newRow(i); write(i) }
	var sure []int // to be touched
	for i, slot := range slots {
		if d.freedom[slot] == free {
			b.newRow(i)
			sure = append(sure, i)
		}
	}
	cores.Split(len(sure), index.Work(), d.workers, func(from, to int) {
		for _, i := range sure[from:to] {
			write(i)
		}
	})
}

func (m *sparseMatrix[T]) exactSums(rows, vectors Rows, coef []float64, workers int) []float64 {
	sum := gram.Terms{Vectors: make([]int, len(vectors)), Coef: coef}
	for j := range sum.Vectors {
		sum.Vectors[j] = j
	}
	return sparse.NewIndex(m.form, m.head, rows).Sums(vectors, []gram.Terms{sum}, workers)[0]
}

func (m *sparseMatrix[T]) closeSums(d *dual, rows, vectors Rows, coef []float64) []float64 {
	return m.exactSums(rows, vectors, coef, d.workers)
}

func (m *sparseMatrix[T]) diagonal() []float64                    { return m.diagonals }
func (m *sparseMatrix[T]) errorScales() ([]float64, float64)      { return m.scales, m.epsilon }
func (*sparseMatrix[T]) worn() (layout, centre bool)              { return false, false }
func (*sparseMatrix[T]) plane(*dual) (w []float64, shift float64) { return nil, 0 }
