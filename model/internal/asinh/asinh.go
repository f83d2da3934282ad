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

// pieces holds the coefficients of each cubic, in the distance from its start.
var pieces = func() (all [doublings << pieceBits][4]float64) {
	start := func(i int) float64 { return math.Float64frombits(uint64(firstBits+i)<<dropped) - 1 }
	for i := range all {
		// The cubic has the curve's value and slope at both ends.
		a, b := start(i), start(i+1)
		slopeA, slopeB, chord := 1/math.Hypot(1, a), 1/math.Hypot(1, b), (math.Asinh(b)-math.Asinh(a))/(b-a)
		all[i] = [4]float64{math.Asinh(a), slopeA, (3*chord - 2*slopeA - slopeB) / (b - a), (slopeA + slopeB - 2*chord) / ((b - a) * (b - a))}
	}
	return all
}()

// Of returns asinh(x) to within 1e-7.
func Of(x float64) float64 {
	size := math.Abs(x)
	leading := math.Float64bits(1+size) >> dropped
	if leading-firstBits >= uint64(len(pieces)) {
		return math.Asinh(x)
	}
	p, t := &pieces[leading-firstBits], size-(math.Float64frombits(leading<<dropped)-1)
	return math.Copysign(p[0]+t*(p[1]+t*(p[2]+t*p[3])), x)
}
