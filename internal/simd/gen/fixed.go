package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A 32-bit sum takes the products of a run of values. The unit is such that no half
// of a run is longer than halfRunLength, so that the sum fits, as each value does in 16 bits.
const (
	fixedRun      = 128
	halfRunLength = 32760
	fixedStep     = 16 // must match package simd
)

func (t target) toFixed() {
	t.function("toFixed", "func(dst, x []T) (growth T)")
	dst, x, left := base("dst"), base("x"), length("x")
	unit, factor, growth, halves, rounded, change := t.v(2), t.v(3), t.v(0), []reg.Register{t.v(4), t.v(5)}, t.v(6), t.v(7)
	t.findUnit(unit)
	emit("VMOVSS", vector(2, 16), operand.Mem{Base: dst})
	t.float("VDIV", unit, t.constant("one", factor), factor)
	t.zero(growth)
	while(left, fixedStep, func() {
		for n, half := range halves {
			t.float("VMUL", t.at(x, n), factor, half)
			emit("VCVTPS2DQ", half, half)
			emit("VCVTDQ2PS", half, rounded)
			t.float("VMOVU", rounded, change)
			t.float("VFMSUB213", t.at(x, n), unit, change)
			t.float("VFMADD213", t.at(x, n), unit, rounded)
			t.float("VFMADD231", rounded, change, growth) // a² − b² = (a + b)(a − b)
		}
		emit("VPACKSSDW", halves[1], halves[0], halves[0])
		emit("VMOVDQU", halves[0], operand.Mem{Base: dst, Disp: t.size})
		advance(x, 2*t.bytes)
		advance(dst, t.bytes)
	})
	t.total(0)
	emit("VMOVSS", vector(0, 16), address(build.Return("growth")))
	finish()
}

// findUnit fills a register with the unit for x. It uses registers 0, 1 and 4.
func (t target) findUnit(unit reg.Register) {
	x, end, stop, longest := base("x"), length("x"), build.GP64(), t.constant("leastSquare", unit)
	build.LEAQ(t.element(x, end), end)
	until(x, end, func() {
		lesser(stop, operand.Mem{Base: x, Disp: fixedRun / 2 * t.size}, end)
		t.zero(t.v(0))
		until(x, stop, func() {
			t.float("VMOVU", t.at(x, 0), t.v(4))
			t.float("VFMADD231", t.v(4), t.v(4), t.v(0))
			advance(x, t.bytes)
		})
		t.total(0)
		t.float("VMAX", t.v(0), longest, longest)
	})
	t.float("VSQRT", longest, unit)
	t.float("VDIV", t.constant("halfRunLength", t.v(0)), unit, unit)
}

// total fills register n with the sum of its eight elements. It uses the next.
func (t target) total(n int) {
	emit("VPERM2F128", operand.U8(1), t.v(n), t.v(n), t.v(n+1))
	t.float("VADD", t.v(n+1), t.v(n), t.v(n))
	t.float("VHADD", t.v(n), t.v(n), t.v(n))
	t.float("VHADD", t.v(n), t.v(n), t.v(n))
}

// lesser sets dst to the lesser of an address and limit.
func lesser(dst reg.Register, address operand.Mem, limit reg.Register) {
	build.LEAQ(address, dst)
	build.CMPQ(dst, limit)
	build.CMOVQGT(limit, dst)
}

func (t target) fixedDots() {
	t.function("fixedDots", "func(dst, panels, records []T, index []int32, dense, recordLen, panelLen int)")
	t.eachTile(func(dst, panel reg.Register, records []reg.Register) {
		sums := len(records) * t.vectors
		t.zero(t.v(0))
		for n := range sums {
			t.float("VMOVU", t.v(0), t.at(dst, n))
		}
		k, line, stop, end := build.GP64(), build.GP64(), build.GP64(), number("dense")
		advance(end, recordHead)
		build.MOVQ(operand.U32(recordHead+1), k)
		build.LEAQ(operand.Mem{Base: panel, Disp: 2 * t.line()}, line)
		until(k, end, func() {
			for n := range sums {
				t.zero(t.v(n))
			}
			lesser(stop, operand.Mem{Base: k, Disp: fixedRun / 2}, end)
			until(k, stop, func() { t.fixedColumns(line, k, records) })
			for n := range sums {
				emit("VCVTDQ2PS", t.v(n), t.v(n))
				t.float("VADD", t.at(dst, n), t.v(n), t.v(n))
				t.float("VMOVU", t.v(n), t.at(dst, n))
			}
		})
		for r, record := range records {
			t.broadcast(operand.Mem{Base: record, Disp: recordHead * t.size}, t.value())
			t.eachVector(func(n int) {
				t.float("VMUL", t.at(panel, t.vectors+n), t.sum(r, n), t.sum(r, n))
				t.float("VMUL", t.value(), t.sum(r, n), t.sum(r, n))
			})
		}
		t.addEntries(panel, records, k)
	})
}

// fixedColumns takes a step of pairs. Products need a register, so the last vector of each line stays in memory.
func (t target) fixedColumns(line, k reg.Register, records []reg.Register) {
	const columns = fixedStep / 2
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
