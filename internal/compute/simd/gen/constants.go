package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// indexBits is how many low bits of a float give way to its position. It must match package simd.
const indexBits = 12

// quarticShift is near 1/ln 2, where the series of 2^f has no cubic term. As whole steps of the table, it is added for nothing along with the rounder.
const quarticShift = 1.5

// exp2Series returns the coefficients, lowest first, of a polynomial for 2^f on [−½, ½].
func (t target) exp2Series() []float64 {
	if t.size == 4 {
		return []float64{1.00000007, 0.693146967, 0.240221197, 0.0555071327, 0.00967554133, 0.00132764718} // minimax; off by under 1e-7
	}
	taylor := []float64{1}
	for n := 1; n <= 12; n++ {
		taylor = append(taylor, taylor[n-1]*math.Ln2/float64(n))
	}
	return taylor
}

// monicSeries is like exp2Series, but on the range that a term's table leaves, and
// divided by leadingTerm. That saves a multiplication, and the last coefficient is 1 and left out.
// At float32 it is a quartic in f + quarticShift, whose cubic term is 0 and left out too.
func (t target) monicSeries() []float64 {
	if t.size == 4 {
		return []float64{38.9209023, 24.0234604, 12.4555359} // minimax for f on [−⅛, ⅛]; off by under 1.3e-8
	}
	series := t.exp2Series()
	for n := range series {
		series[n] /= t.leadingTerm()
	}
	return series[:len(series)-1]
}

func (t target) leadingTerm() float64 {
	return pick(t, 0.0092555270765, t.exp2Series()[len(t.exp2Series())-1])
}

// exp2Constants declares those that every instruction set needs for 2^x.
func (t target) exp2Constants(float func(name string, v float64)) {
	// Exponents stop well short of the subnormal numbers, which are slow.
	float("minExponent", pick(t, -64.0, -256.0))
	float("maxExponent", 64)
	// Adding this rounds to a whole number, which it leaves in the low bits.
	float("rounder", pick(t, float64(3<<22), float64(3<<51)))
	for n, c := range t.exp2Series() {
		float(fmt.Sprint("series", n), c)
	}
}

func (t *target) declareConstants() {
	table := build.GLOBL(fmt.Sprintf("constants%sF%d", t.isa, t.size*8), build.RODATA|build.NOPTR)
	t.constants = map[string]operand.Mem{}
	t.constants["leading"] = table // a float64 at either precision
	build.DATA(0, operand.U64(math.Float64bits(t.leadingTerm())))
	offset := 8
	integer := func(name string, bits uint64) {
		t.constants[name] = table.Offset(offset)
		build.DATA(offset, pick[operand.Constant](*t, operand.U32(uint32(bits)), operand.U64(bits)))
		offset += t.size
	}
	float := func(name string, v float64) {
		integer(name, pick(*t, uint64(math.Float32bits(float32(v))), math.Float64bits(v)))
	}
	for lane := range t.bytes / t.size {
		integer(fmt.Sprint("lane", lane), uint64(lane))
	}
	integer("lanes", uint64(t.bytes/t.size))
	integer("valueMask", math.MaxUint64&^(1<<indexBits-1))
	float("one", 1)
	float("two", 2)
	float("halfRunLength", halfRunLength)
	float("leastSquare", 1e-20) // keeps the product of two units clear of the subnormal numbers
	float("lowest", -math.MaxFloat32)
	t.exp2Constants(float)
	// Adding this rounds to a step of a term's table: a quarter, or at float64 a whole number.
	float("tableRounder", pick(*t, float64(3<<20), float64(3<<51)))
	float("unrounder", pick(*t, 3<<20+quarticShift, float64(3<<51)))
	for n, c := range t.monicSeries() {
		float(fmt.Sprint("monic", n), c)
	}
}

// constant fills a register with the named constant.
func (t target) constant(name string, r reg.Register) reg.Register {
	t.broadcast(t.constants[name], r)
	return r
}
