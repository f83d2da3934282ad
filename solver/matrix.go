package solver

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// kernelMatrix is K for a dual's slots, at either precision. Only a small one is stored.
type kernelMatrix interface {
	// addRows adds a weighted sum of K's rows to v.
	addRows(d *dual, t terms)
	// insert takes in the new rows at these slots and sets their v to −Kβ. It
	// reports false if their kernel values do not fit its precision.
	insert(d *dual, slots []int32) bool
	// dropRows drops what it keeps for rows that have left.
	dropRows(slots []int32)
	// optimise moves the chosen β until their own gap is within target. Level is a guess at the bias, where their v will meet.
	optimise(ctx context.Context, d *dual, chosen []int32, level, target float64) (moves terms, steps int)

	// exactSums returns Σ coef[j]·K(x, vectors[j]) for each x in rows, in float64.
	exactSums(rows, vectors Rows, coef []float64, workers int) []float64
	diagonal() []float64
	errorScales() (bySlot []float64, epsilon float64)
	// closeSums is exactSums for many rows, on the vector path.
	closeSums(d *dual, rows, vectors Rows, coef []float64) []float64
	// oneBlock says whether optimise takes all the rows, whichever were chosen.
	oneBlock(d *dual) bool
	// worn says whether a new matrix would suit the present rows better, in its layout or in its centre.
	worn() (layout, centre bool)
	// plane returns w for the linear kernel, and what that adds to the bias. It is nil if the rows are sparse.
	plane(d *dual) (w []float64, shift float64)
}

// newKernelMatrix also gives the dual a v of the right length, and reports whether K fits in the precision.
func (d *dual) newKernelMatrix(double bool) (m kernelMatrix, fits bool) {
	switch {
	case d.layout.sparse && double:
		return newSparseMatrix[float64](d)
	case d.layout.sparse:
		return newSparseMatrix[float32](d)
	case double:
		return newMatrix[float64](d)
	case d.small != nil:
		return d.small, d.small.reset(d)
	}
	return newMatrix[float32](d)
}

// formOf tells the vector path what a kernel computes.
func formOf(kernel Kernel) gram.Form {
	form := gram.Form{Exact: func(dst []float64, a, b [][]float64) { kernel.Gram(dst, a, b) }}
	switch k := kernel.(type) {
	case Linear:
		form.Family = gram.Linear
	case RBF:
		form.Family, form.Gamma = gram.RBF, k.Gamma
	case Polynomial:
		form.Family, form.Gamma, form.Coef0, form.Degree = gram.Polynomial, k.Gamma, k.Coef0, k.Degree
	case Sigmoid:
		form.Family, form.Gamma, form.Coef0 = gram.Sigmoid, k.Gamma, k.Coef0
	}
	if form.Family != gram.Linear && !positive(form.Gamma) || form.Family == gram.Polynomial && form.Degree < 1 {
		form.Family = gram.Custom
	}
	return form
}

type matrix[T simd.Float] struct {
	denseSums
	codec   *gram.Codec[T]
	records gram.Records[T]
	panels  gram.Panels[T] // unused for the linear kernel
	cache   rowCache[T]

	smallSlide bool // the last one took in no more than fewTerms rows
}

func newMatrix[T simd.Float](d *dual) (m *matrix[T], fits bool) {
	m = &matrix[T]{codec: gram.NewCodec[T](d.precision.form, d.rows)}
	m.cache.ops, m.cache.fill = m.codec.Ops, m.fillRows
	cores.Each(2, d.workers, func(part int) { // in parallel, as each begins by allocating on one core
		if part == 0 {
			m.records.Reset(m.codec, d.rows, d.workers)
		} else if !m.linear() {
			m.panels.Reset(m.codec, d.rows, d.workers)
		}
	})
	d.v = make([]float64, m.codec.Ops.Padded(len(d.rows)))
	return m, m.fits(d.slots)
}

func (m *matrix[T]) linear() bool { return m.codec.Family == gram.Linear }

func (m *matrix[T]) fits(slots []int32) bool {
	return allFit(m.records.ErrorScale, slots, m.codec.Largest())
}

func allFit(errorScales []float64, slots []int32, largest float64) bool {
	return !slices.ContainsFunc(slots, func(slot int32) bool {
		r := errorScales[slot]
		return !(r*r < largest)
	})
}

// dotOverhead is a guess at the processor cycles that a dot product takes beside one for each feature.
const dotOverhead = 10

func (m *matrix[T]) addRows(d *dual, t terms) {
	if m.linear() {
		w := weightedSum(d.rows, t, m.codec.Centre)
		cores.Split(len(d.rows), dotOverhead+len(w), d.workers, func(from, to int) {
			for slot := from; slot < to; slot++ {
				d.v[slot] += centredDot(w, d.rows[slot], m.codec.Centre)
			}
		})
		return
	}
	if m.keepsRows() {
		t = m.addCachedRows(d, t)
	}
	if len(t.slots) <= fewTerms {
		m.cache.addEachRow(d, t)
	} else {
		gram.AddSum(d.v, &m.panels, &m.records, t.slots, t.coef, d.workers)
	}
}

func (m *matrix[T]) insert(d *dual, slots []int32) bool {
	m.records.Update(d.rows, slots, d.workers)
	if !m.fits(slots) {
		return false
	}
	d.v = append(d.v, make([]float64, m.codec.Ops.Padded(len(d.rows))-len(d.v))...)
	if m.linear() {
		w := weightedSum(d.rows, d.support(), m.codec.Centre)
		for _, slot := range slots {
			d.v[slot] = centredDot(w, d.rows[slot], m.codec.Centre)
		}
		return true
	}
	m.panels.Update(d.rows, slots)
	if m.beginSlide(d, len(slots)); m.smallSlide {
		m.cache.admit(d, slots, always)
		m.cache.insertByRows(d, slots)
		return true
	}
	added := scratch.Get[gram.Panels[T]]()
	defer scratch.Put(added)
	added.Reset(m.codec, pick(d.rows, slots), d.workers)
	sums := make([]float64, added.Padded())
	support := m.extendCachedRows(d, sums, added, slots, d.support())
	gram.AddSum(sums, added, &m.records, support.slots, support.coef, d.workers)
	for k, slot := range slots {
		d.v[slot] = sums[k]
	}
	return true
}

func (m *matrix[T]) exactSums(rows, vectors Rows, coef []float64, workers int) []float64 {
	if m.linear() {
		rows, vectors = centred(rows, m.codec.Centre), centred(vectors, m.codec.Centre)
	}
	return m.codec.Sums(rows, vectors, coef, workers)
}

func centred(rows Rows, centre []float64) Rows {
	moved := make(Rows, len(rows))
	for i, x := range rows {
		moved[i] = floats.SubTo(make([]float64, len(x)), x, centre)
	}
	return moved
}

func (m *matrix[T]) diagonal() []float64 { return m.records.Diagonal }
func (m *matrix[T]) oneBlock(*dual) bool { return false }
func (m *matrix[T]) worn() (layout, centre bool) {
	return m.records.TooManyEntries(), m.records.ManyFar()
}

func (m *matrix[T]) plane(d *dual) (w []float64, shift float64) {
	if !m.linear() {
		return nil, 0
	}
	w = weightedSum(d.rows, d.support(), m.codec.Centre)
	floats.Scale(-1, w)
	return w, -floats.Dot(w, m.codec.Centre)
}

// denseSums gives a matrix of dense rows its closeSums.
type denseSums struct{}

type float64Space struct {
	records gram.Records[float64]
	panels  gram.Panels[float64]
}

func (denseSums) closeSums(d *dual, rows, vectors Rows, coef []float64) []float64 {
	space := scratch.Get[float64Space]()
	defer scratch.Put(space)
	codec := gram.NewCodec[float64](d.precision.form, vectors)
	space.records.Reset(codec, vectors, d.workers)
	space.panels.Reset(codec, rows, d.workers)
	sums := make([]float64, space.panels.Padded())
	gram.AddSum(sums, &space.panels, &space.records, firstSlots(len(vectors)), coef, d.workers)
	return sums
}

// firstSlots returns 0 to n−1.
func firstSlots(n int) []int32 {
	slots := make([]int32, n)
	for i := range slots {
		slots[i] = int32(i)
	}
	return slots
}

func (m *matrix[T]) errorScales() ([]float64, float64) {
	return m.records.ErrorScale, m.codec.Epsilon()
}

// weightedSum returns Σ coef·(row − centre).
func weightedSum(rows Rows, t terms, centre []float64) []float64 {
	w := make([]float64, len(centre))
	for j, slot := range t.slots {
		x, coef := rows[slot][:len(w)], t.coef[j]
		for f, c := range centre {
			w[f] += coef * (x[f] - c)
		}
	}
	return w
}

// centredDot returns w·(x − centre).
func centredDot(w, x, centre []float64) float64 {
	x, centre = x[:len(w)], centre[:len(w)]
	var sum, other float64 // two alternating sums, so that each addition need not wait for the last
	for f := range w {
		sum, other = other, sum+w[f]*(x[f]-centre[f])
	}
	return sum + other
}

func pick(rows Rows, slots []int32) Rows {
	picked := make(Rows, len(slots))
	for k, slot := range slots {
		picked[k] = rows[slot]
	}
	return picked
}
