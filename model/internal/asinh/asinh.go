// Package asinh has an inverse hyperbolic sine that is quick enough to take of every cell that is scored.
package asinh

import "math"

// The curve is cut into cubic pieces, 2^pieceBits for each doubling of 1 + |x|,
// so the leading bits of that number say which piece to take.
const (
	pieceBits = 5
	doublings = 16
	dropped   = 52 - pieceBits // of a float64's fraction
	firstBits = 1023 << pieceBits
)

// piece is a cubic in the distance from its start.
type piece struct{ start, value, slope, square, cube float64 }

var pieces = func() (all [doublings << pieceBits]piece) {
	start := func(i int) float64 { return math.Float64frombits(uint64(firstBits+i)<<dropped) - 1 }
	for i := range all {
		// The cubic has the curve's value and slope at both ends.
		a, b := start(i), start(i+1)
		slopeA, slopeB, chord := 1/math.Hypot(1, a), 1/math.Hypot(1, b), (math.Asinh(b)-math.Asinh(a))/(b-a)
		all[i] = piece{a, math.Asinh(a), slopeA, (3*chord - 2*slopeA - slopeB) / (b - a), (slopeA + slopeB - 2*chord) / ((b - a) * (b - a))}
	}
	return all
}()

// Of returns asinh(x) to within 1e-7.
func Of(x float64) float64 {
	one := [1]float64{x}
	Each(one[:])
	return one[0]
}

// Each replaces each value by what Of returns for it.
func Each(values []float64) {
	for {
		values = values[eachNear(values):]
		if len(values) == 0 {
			return
		}
		values[0], values = math.Asinh(values[0]), values[1:]
	}
}

// eachNear stops at the first value that has no piece, and says how far it got. A loop with no call in it keeps to registers.
func eachNear(values []float64) (done int) {
	const signBit = 1 << 63
	for i, x := range values {
		bits := math.Float64bits(x)
		size := math.Float64frombits(bits &^ signBit)
		at := math.Float64bits(1+size)>>dropped - firstBits
		if at >= uint64(len(pieces)) {
			return i
		}
		p := &pieces[at]
		t := size - p.start
		values[i] = math.Float64frombits(math.Float64bits(p.value+t*p.slope+t*t*(p.square+t*p.cube)) | bits&signBit)
	}
	return len(values)
}
