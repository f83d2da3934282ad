package simd

// Adder adds scaled rows to some sums, as AddScaled would in the same order, but four at a time. That
// passes over the sums less often, and waits for the memory of several rows at once.
type Adder[T Float] struct {
	ops     *Ops[T]
	sums    []float64
	rows    [4][]T
	coef    [4]float64
	waiting int
}

// Adder returns one for rows that are as long as the sums.
func (o *Ops[T]) Adder(sums []float64) Adder[T] { return Adder[T]{ops: o, sums: sums} }

// Add may leave the row, which must not change meanwhile, to Finish.
func (a *Adder[T]) Add(row []T, coef float64) {
	a.rows[a.waiting], a.coef[a.waiting] = row[:len(a.sums)], coef
	if a.waiting++; a.waiting == len(a.rows) {
		a.ops.AddFour(a.sums, a.rows[0], a.rows[1], a.rows[2], a.rows[3], a.coef[0], a.coef[1], a.coef[2], a.coef[3])
		a.waiting = 0
	}
}

// Finish adds the rows that still wait.
func (a *Adder[T]) Finish() {
	for k, row := range a.rows[:a.waiting] {
		a.ops.AddScaled(a.sums, row, a.coef[k])
	}
	a.waiting = 0
}
