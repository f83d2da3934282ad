package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (t target) accumulate() {
	t.function("accumulate", "func(sums []float64, tile []T, at []int32, coef []T)")
	tile, at, coef, left := base("tile"), base("at"), base("coef"), length("at")
	// Several partial sums keep the multipliers busy, and each one short.
	part := func(p, n int) reg.Register { return t.v(p*t.vectors + n) }
	value := t.v(group * t.vectors)
	for n := range group * t.vectors {
		t.zero(t.v(n))
	}
	for _, parts := range []int{group, 1} {
		while(left, parts, func() {
			for p := range parts {
				line := build.GP64()
				build.MOVLQSX(operand.Mem{Base: at, Disp: 4 * p}, line)
				build.LEAQ(t.element(tile, line), line)
				t.broadcast(operand.Mem{Base: coef, Disp: t.size * p}, value)
				t.eachVector(func(n int) { t.float("VFMADD231", t.at(line, n), value, part(p, n)) })
			}
			advance(at, 4*parts)
			advance(coef, t.size*parts)
		})
	}
	sums := base("sums")
	t.eachVector(func(n int) {
		t.float("VADD", part(1, n), part(0, n), part(0, n))
		t.float("VADD", part(3, n), part(2, n), part(2, n))
		t.float("VADD", part(2, n), part(0, n), part(0, n))
		t.widen(n, func(doubles reg.Register, place int) {
			emit("VADDPD", t.at(sums, place), doubles, doubles)
			emit("VMOVUPD", doubles, t.at(sums, place))
		})
	})
	finish()
}

// widen hands vector n of a line, held in register n, to use as vectors of float64, each with its place in the line.
func (t target) widen(n int, use func(doubles reg.Register, place int)) {
	if t.size == 8 {
		use(t.v(n), n)
		return
	}
	half, doubles := vector(group*t.vectors, t.bytes/2), t.v(group*t.vectors)
	emit("VCVTPS2PD", vector(n, t.bytes/2), doubles)
	use(doubles, 2*n)
	upperHalf(n, t.bytes, half)
	emit("VCVTPS2PD", half, doubles)
	use(doubles, 2*n+1)
}

// upperHalf copies the upper half of register n, of the given size, to another.
func upperHalf(n, bytes int, to reg.Register) {
	emit(map[int]string{32: "VEXTRACTF128", 64: "VEXTRACTF64X4"}[bytes], operand.U8(1), vector(n, bytes), to)
}

func (t target) addScaled() {
	t.function("addScaled", "func(sums []float64, x []T, coef float64)")
	sums, x, left, coef := base("sums"), base("x"), length("x"), t.v(15)
	emit("VBROADCASTSD", argument("coef"), coef)
	lanes, doubles := t.line()/t.size, t.bytes/8
	while(left, lanes, func() {
		for n := range lanes / doubles {
			emit(pick(t, "VCVTPS2PD", "VMOVUPD"), operand.Mem{Base: x, Disp: n * doubles * t.size}, t.v(n))
			emit("VFMADD213PD", t.at(sums, n), coef, t.v(n))
			emit("VMOVUPD", t.v(n), t.at(sums, n))
		}
		advance(x, t.line())
		advance(sums, 8*lanes)
	})
	finish()
}

const addFourSignature = "func(sums []float64, x0, x1, x2, x3 []T, coef0, coef1, coef2, coef3 float64)"

func (t target) addFour() {
	t.function("addFour", addFourSignature)
	sums, total, value := base("sums"), t.v(4), t.v(5)
	var rows [4]reg.Register
	for r := range rows {
		rows[r] = base(fmt.Sprint("x", r))
		emit("VBROADCASTSD", argument(fmt.Sprint("coef", r)), t.v(r))
	}
	lanes, doubles := t.line()/t.size, t.bytes/8
	while(length("x0"), lanes, func() {
		for n := range lanes / doubles {
			emit("VMOVUPD", t.at(sums, n), total)
			for r, row := range rows {
				emit(pick(t, "VCVTPS2PD", "VMOVUPD"), operand.Mem{Base: row, Disp: n * doubles * t.size}, value)
				emit("VFMADD231PD", value, t.v(r), total)
			}
			emit("VMOVUPD", total, t.at(sums, n))
		}
		for _, row := range rows {
			advance(row, t.line())
		}
		advance(sums, 8*lanes)
	})
	finish()
}

func (t target) addProducts() {
	t.function("addProducts", "func(sums []float64, x []T, coef []float64)")
	sums, x, left, coef, wide := base("sums"), base("x"), length("x"), base("coef"), t.v(15)
	lanes, doubles := t.line()/t.size, t.bytes/8
	for n := range lanes / doubles {
		emit("VMOVUPD", t.at(sums, n), t.v(n))
	}
	while(left, lanes, func() {
		for n := range lanes / doubles {
			emit(pick(t, "VCVTPS2PD", "VMOVUPD"), operand.Mem{Base: x, Disp: n * doubles * t.size}, wide)
			emit("VFMADD231PD", t.at(coef, n), wide, t.v(n))
		}
		advance(x, t.line())
		advance(coef, 8*lanes)
	})
	for n := range lanes / doubles {
		emit("VMOVUPD", t.v(n), t.at(sums, n))
	}
	finish()
}
