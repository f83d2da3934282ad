package simd

import (
	"math"
	"slices"
)

// portableLanes is as many sums as any processor keeps in registers.
const portableLanes = 8

func portable[T Float]() Ops[T] {
	return Ops[T]{
		Lanes: portableLanes, Narrow: narrow[T], Dots: dots[T], ExpSum: expSum[T],
		Exp2: exp2[T], Tanh: tanh[T], Power: power[T],
		Accumulate: accumulate[T], AddScaled: addScaled[T], AddFour: addFour[T], AddProducts: addProducts[T],
		Step: step[T], Partner: partner[T],
	}
}

func line[T Float](x []T, from int) *[portableLanes]T {
	return (*[portableLanes]T)(x[from : from+portableLanes])
}

func narrow[T Float](panel []T, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64) {
	for lane, x := range rows {
		squares[lane] = narrowRow(panel[lane:], x, centre, lines, scale)
	}
}

func narrowRow[T Float](lane []T, x, centre []float64, lines []int32, scale float64) (squares float64) {
	x, lines = x[:len(centre)], lines[:len(centre)]
	var other float64 // two alternating sums, so that each addition need not wait for the last
	for f, c := range centre {
		v := (x[f] - c) * scale
		lane[lines[f]] = T(v)
		squares, other = other, squares+v*v
	}
	return squares + other
}

func dots[T Float](dst, panels, records []T, index []int32, dense, recordLen, panelLen int) {
	for panel := range slices.Chunk(panels, panelLen) {
		for _, r := range index {
			values, record := line(dst, 0), records[int(r)*recordLen:][:recordLen]
			dotLine(values, panel, record[RecordHead:][:dense], record[RecordHead+dense:][:2*Integer(&record[1])], 1)
			for lane, offset := range line(panel, 0) {
				values[lane] = values[lane] + record[0] + offset
			}
			dst = dst[portableLanes:]
		}
	}
}

// dotLine sets a line to the dot products of a panel with every stride'th of the dense values and of the entries.
func dotLine[T Float](dst *[portableLanes]T, panel, dense, entries []T, stride uint) {
	var s0, s1, s2, s3, s4, s5, s6, s7 T
	for k, at := uint(0), portableLanes; k < uint(len(dense)); k, at = k+stride, at+portableLanes {
		p, v := line(panel, at), dense[k]
		s0, s1, s2, s3 = s0+p[0]*v, s1+p[1]*v, s2+p[2]*v, s3+p[3]*v
		s4, s5, s6, s7 = s4+p[4]*v, s5+p[5]*v, s6+p[6]*v, s7+p[7]*v
	}
	for k := uint(1); k < uint(len(entries)); k += 2 * stride {
		p, v := line(panel, Integer(&entries[k-1])), entries[k]
		s0, s1, s2, s3 = s0+p[0]*v, s1+p[1]*v, s2+p[2]*v, s3+p[3]*v
		s4, s5, s6, s7 = s4+p[4]*v, s5+p[5]*v, s6+p[6]*v, s7+p[7]*v
	}
	*dst = [...]T{s0, s1, s2, s3, s4, s5, s6, s7}
}

func expSum[T Float](sums []float64, panel, groups []T, dense int) {
	var values [portableLanes]T
	sum := (*[portableLanes]float64)(sums)
	for len(groups) > 0 {
		entries := 2 + Group*dense
		tables := entries + 2*Group*Integer(&groups[0])
		for r := range Group {
			dotLine(&values, panel, groups[2+r:entries], groups[min(entries+2*r, tables):tables], Group)
			coef := float64(groups[tables+r*tableLen[T]()])
			for lane, v := range &values {
				sum[lane] += coef * FastExp2(float64(v))
			}
		}
		groups = groups[tables+Group*tableLen[T]():]
	}
}

// fractions holds the bits of 2^(i/256).
var fractions = func() (table [256]uint64) {
	for i := range table {
		table[i] = math.Float64bits(math.Exp2(float64(i) / 256))
	}
	return table
}()

// FastExp2 is math.Exp2 for exponents within ±1,000, and several times quicker: a
// table takes it to the nearest 256th, and a short series the rest of the way.
func FastExp2(e float64) float64 {
	const rounder = 3 << 43 // adding it leaves the count of 256ths in the low bits
	n := math.Float64bits(e + rounder)
	r := (e - (e + rounder - rounder)) * math.Ln2
	return math.Float64frombits(fractions[n&255]+n>>8<<52) * (1 + r + r*r*(1.0/2+r*(1.0/6+r*(1.0/24))))
}

func exp2[T Float](x []T) {
	for i, v := range x {
		exponent := -64.0 // also for NaN
		if v > -64 {
			exponent = float64(v)
		}
		x[i] = T(FastExp2(exponent))
	}
}

func tanh[T Float](x []T) {
	for i, v := range x {
		x[i] = min(v, 64)
	}
	exp2(x)
	for i, v := range x {
		x[i] = (v - 1) / (v + 1)
	}
}

func power[T Float](x []T, degree int) {
	for i, v := range x {
		for range degree - 1 {
			x[i] *= v
		}
	}
}

func accumulate[T Float](sums []float64, tile []T, at []int32, coef []T) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for j, from := range at {
		p, v := line(tile, int(from)), coef[j]
		s0, s1, s2, s3 = s0+float64(p[0]*v), s1+float64(p[1]*v), s2+float64(p[2]*v), s3+float64(p[3]*v)
		s4, s5, s6, s7 = s4+float64(p[4]*v), s5+float64(p[5]*v), s6+float64(p[6]*v), s7+float64(p[7]*v)
	}
	for lane, s := range [...]float64{s0, s1, s2, s3, s4, s5, s6, s7} {
		sums[lane] += s
	}
}

func addScaled[T Float](sums []float64, x []T, coef float64) {
	sums = sums[:len(x)]
	for i, v := range x {
		sums[i] += coef * float64(v)
	}
}

func addFour[T Float](sums []float64, x0, x1, x2, x3 []T, coef0, coef1, coef2, coef3 float64) {
	sums, x1, x2, x3 = sums[:len(x0)], x1[:len(x0)], x2[:len(x0)], x3[:len(x0)]
	for i, v := range x0 {
		sums[i] = sums[i] + coef0*float64(v) + coef1*float64(x1[i]) + coef2*float64(x2[i]) + coef3*float64(x3[i])
	}
}

func addProducts[T Float](sums []float64, x []T, coef []float64) {
	for i, v := range x {
		sums[i%portableLanes] += coef[i] * float64(v)
	}
}

func step[T Float](v, a, b, penalty []T, by T) (top int) {
	a, b, penalty = a[:len(v)], b[:len(v)], penalty[:len(v)]
	largest := T(math.Inf(-1))
	for i := range v {
		v[i] -= by * (a[i] - b[i])
		if candidate := v[i] - penalty[i]; candidate > largest {
			top, largest = i, candidate
		}
	}
	return top
}

func partner[T Float](v, row, diagonal, penalty []T, top, topDiagonal, floor T) (best int, drop T) {
	row, diagonal, penalty = row[:len(v)], diagonal[:len(v)], penalty[:len(v)]
	var gain T
	for i := range v {
		d := top - v[i] - penalty[i]
		if d > drop {
			drop = d
		}
		// Comparing products avoids a division, and a branch on the sign of d, for nearly every i.
		if curvature := topDiagonal + diagonal[i] - 2*row[i]; d*T(math.Abs(float64(d))) > gain*curvature && d > 0 {
			if g := d * d / max(curvature, floor); g > gain {
				best, gain = i, g
			}
		}
	}
	return best, drop
}
