// Package simd holds a few numeric loops four times over: for AVX-512, AVX2 and
// NEON, and in portable Go. The best that the processor has is chosen at start, unless
// the environment variable HINGE_SIMD names another.
//
// The loops work on lines of Ops.Lanes elements, and check no bounds. Each equals,
// but for rounding, the plain loop of the same name in portable.go.
package simd

//go:generate go run -C gen . -pkg simd -out ../vector_amd64.s -stubs ../vector_amd64.go
//go:generate go run -C gen . -neon ../vector_arm64

// Float is an element type.
type Float interface{ float32 | float64 }

// Ops is the primitives of one path at one precision. Unless it says otherwise,
// each wants slices of whole lines.
//
// A panel holds Lanes rows, transposed: a line of their offsets, then a line for
// each column. A record holds one row: its offset, its number of entries, and its
// values in the first columns, which are called dense. There is at least one. Each
// entry gives another column's value, after the position of its line in a panel.
// Zeros fill the rest.
type Ops[T Float] struct {
	Lanes int

	// Narrow puts up to Lanes rows into a panel, but for their offsets. Column f
	// becomes (x[f] − centre[f])·scale, in the line that starts at lines[f]. It
	// sets squares to the sum of those values' squares for each row.
	Narrow func(panel []T, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64)

	// Dots writes a line to dst for each of one or more panels and, within
	// that, for each record in index: the two offsets plus the dot product.
	Dots func(dst, panels, records []T, index []int32, dense, recordLen, panelLen int)

	// ExpSum adds to one line of sums, for each term of one or more groups (see
	// AppendGroup), coef·2^d, where d is its dot product with one panel, without
	// the offsets. It stores none of the values between. Each coef·2^d must lie
	// between 2^−120 and 2^120 in size; at float64, between 2^−900 and 2^900.
	ExpSum func(sums []float64, panel, groups []T, dense int)

	// ToFixed and FixedDots are nil unless they are quicker on the path than Dots.
	//
	// ToFixed sets dst to a line of units, followed by the lines of x as 16-bit
	// multiples of those, two to an element. It sets a line of growth to what the
	// rounding adds to each lane's sum of squares. The lines of x are a multiple of FixedStep.
	ToFixed func(dst, x, growth []T)
	// FixedDots is Dots for rows whose dense values come from ToFixed.
	FixedDots func(dst, panels, records []T, index []int32, dense, recordLen, panelLen int)

	// Exp2 replaces x, which must be below 64, by 2^x. NaN and exponents far
	// below zero give a negligible number.
	Exp2 func(x []T)
	// Tanh replaces x by (2^x − 1) / (2^x + 1), which is tanh(x·ln2/2).
	Tanh func(x []T)
	// Power replaces x by x^degree, for a degree of 1 or more.
	Power func(x []T, degree int)

	// Accumulate adds, to one line of sums, coef[j] times the line that starts at tile[at[j]].
	Accumulate func(sums []float64, tile []T, at []int32, coef []T)
	// AddScaled adds coef·x to sums.
	AddScaled func(sums []float64, x []T, coef float64)
	// AddFour is AddScaled for four rows in turn.
	AddFour func(sums []float64, x0, x1, x2, x3 []T, coef0, coef1, coef2, coef3 float64)
	// AddProducts adds coef[i]·x[i] to sums[i%Lanes].
	AddProducts func(sums []float64, x []T, coef []float64)

	// Step takes by·(a − b) from v, and returns where v − penalty is then largest.
	Step func(v, a, b, penalty []T, by T) (top int)
	// Partner returns where d² / max(topDiagonal + diagonal − 2·row, floor) is largest,
	// and the largest d, for d = max(top − v − penalty, 0).
	Partner func(v, row, diagonal, penalty []T, top, topDiagonal, floor T) (best int, drop T)
}

// Padded rounds a number of values up to whole lines.
func (o *Ops[T]) Padded(n int) int { return (n + o.Lanes - 1) / o.Lanes * o.Lanes }

// MaxSearch is the longest slice that Step and Partner take. They compare float32
// values to three digits only, as they keep the position in the remaining bits.
const MaxSearch = 1 << 12

// FixedStep is how many columns FixedDots takes at a time.
const FixedStep = 16
