package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fixedRun is the pairs of values that one 32-bit sum takes. It must match package simd.
const fixedRun = 128 / 2

func (t target) toFixed() {
	t.function("toFixed", "func(dst, x []T, factor T) (squares float64)")
	dst, x, left := base("dst"), base("x"), length("x")
	total, factor, low, high := t.v(0), t.v(1), t.v(2), t.v(3)
	t.broadcast(argument("factor"), factor)
	t.zero(total)
	while(left, 16, func() {
		for n, half := range []reg.Register{low, high} {
			emit("VMULPS", t.at(x, n), factor, half)
			emit("VCVTPS2DQ", half, half)
		}
		emit("VPACKSSDW", high, low, low)
		emit("VMOVDQU", low, t.at(dst, 0))
		emit("VPMADDWD", low, low, low)
		emit("VCVTDQ2PS", low, low)
		emit("VADDPS", low, total, total)
		advance(x, 2*t.bytes)
		advance(dst, t.bytes)
	})
	upperHalf(0, t.bytes, vector(1, 16))
	emit("VADDPS", vector(1, 16), vector(0, 16), vector(0, 16))
	emit("VCVTPS2PD", vector(0, 16), total)
	returnTotal("squares")
	finish()
}

func (t target) fixedDots() {
	t.function("fixedDots", "func(dst, panels, records []T, index []int32, dense, recordLen, panelLen int)")
	t.eachTile(func(dst, panel reg.Register, records []reg.Register) {
		sums := len(records) * t.vectors
		t.zero(t.v(0))
		for n := range sums {
			t.float("VMOVU", t.v(0), t.at(dst, n))
		}
		k, line, stop := build.GP64(), build.GP64(), build.GP64()
		build.MOVQ(operand.U32(recordHead), k)
		build.LEAQ(operand.Mem{Base: panel, Disp: recordHead * t.line()}, line)
		until(k, argument("recordLen"), func() {
			for n := range sums {
				t.zero(t.v(n))
			}
			build.LEAQ(operand.Mem{Base: k, Disp: fixedRun}, stop)
			build.CMPQ(stop, argument("recordLen"))
			build.CMOVQGT(argument("recordLen"), stop)
			until(k, stop, func() { t.fixedColumns(line, k, records) })
			for n := range sums {
				emit("VCVTDQ2PS", t.v(n), t.v(n))
				t.float("VADD", t.at(dst, n), t.v(n), t.v(n))
				t.float("VMOVU", t.v(n), t.at(dst, n))
			}
		})
		for r, record := range records {
			t.broadcast(operand.Mem{Base: record, Disp: t.size}, t.value())
			t.eachVector(func(n int) {
				t.float("VMUL", t.at(panel, t.vectors+n), t.sum(r, n), t.sum(r, n))
				t.float("VMUL", t.value(), t.sum(r, n), t.sum(r, n))
			})
		}
	})
}

// fixedColumns takes eight pairs. Products need a register, so the last vector of each line stays in memory.
func (t target) fixedColumns(line, k reg.Register, records []reg.Register) {
	const columns = 8
	last := t.vectors - 1
	product := t.lanes(last)
	for c := range columns {
		var pairs []operand.Op
		for n := range last {
			t.float("VMOVU", t.at(line, c*t.vectors+n), t.lanes(n))
			pairs = append(pairs, t.lanes(n))
		}
		pairs = append(pairs, t.at(line, c*t.vectors+last))
		for r, record := range records {
			t.broadcast(t.element(record, k).Offset(c*t.size), t.value())
			t.eachVector(func(n int) {
				emit("VPMADDWD", pairs[n], t.value(), product)
				emit("VPADDD", product, t.sum(r, n), t.sum(r, n))
			})
		}
	}
	advance(line, columns*t.line())
	advance(k, columns)
}
