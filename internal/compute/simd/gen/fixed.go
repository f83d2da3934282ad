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

// The registers of toFixed and findUnits.
func (t target) unit(n int) reg.Register   { return t.v(n) }
func (t target) factor(n int) reg.Register { return t.v(t.vectors + n) }
func (t target) total(n int) reg.Register  { return t.v(2*t.vectors + n) }
func (t target) temp(n int) reg.Register   { return t.v(3*t.vectors + n) }

func (t target) toFixed() {
	t.function("toFixed", "func(dst, x, growth []T)")
	t.findUnits()
	dst, x, left := base("dst"), base("x"), length("x")
	t.eachVector(func(n int) {
		t.float("VMOVU", t.unit(n), t.at(dst, n))
		t.float("VDIV", t.unit(n), t.constant("one", t.factor(n)), t.factor(n))
		t.zero(t.total(n))
	})
	while(left, 2*t.line()/t.size, func() {
		advance(dst, t.line())
		t.eachVector(func(n int) {
			sum, difference := t.temp(2), t.temp(3)
			for half := range 2 {
				exact, integer := t.at(x, half*t.vectors+n), t.temp(half)
				t.float("VMUL", exact, t.factor(n), integer)
				emit("VCVTPS2DQ", integer, integer)
				emit("VCVTDQ2PS", integer, sum)
				t.float("VMOVU", sum, difference)
				t.float("VFMSUB213", exact, t.unit(n), difference)
				t.float("VFMADD213", exact, t.unit(n), sum)
				t.float("VFMADD231", sum, difference, t.total(n)) // a² − b² = (a + b)(a − b)
			}
			emit("VPSLLD", operand.U8(16), t.temp(1), t.temp(1))
			emit("VPSLLD", operand.U8(16), t.temp(0), t.temp(0))
			emit("VPSRLD", operand.U8(16), t.temp(0), t.temp(0))
			t.bits("VPOR", t.temp(1), t.temp(0), t.temp(0))
			t.float("VMOVU", t.temp(0), t.at(dst, n))
		})
		advance(x, 2*t.line())
	})
	growth := base("growth")
	t.eachVector(func(n int) { t.float("VMOVU", t.total(n), t.at(growth, n)) })
	finish()
}

func (t target) findUnits() {
	x, end, stop := base("x"), length("x"), build.GP64()
	build.LEAQ(t.element(x, end), end)
	t.eachVector(func(n int) { t.constant("leastSquare", t.unit(n)) })
	until(x, end, func() {
		minAddress(stop, operand.Mem{Base: x, Disp: fixedRun / 2 * t.line()}, end)
		t.eachVector(func(n int) { t.zero(t.total(n)) })
		until(x, stop, func() {
			t.eachVector(func(n int) {
				t.float("VMOVU", t.at(x, n), t.temp(0))
				t.float("VFMADD231", t.temp(0), t.temp(0), t.total(n))
			})
			advance(x, t.line())
		})
		t.eachVector(func(n int) { t.float("VMAX", t.total(n), t.unit(n), t.unit(n)) })
	})
	t.constant("halfRunLength", t.temp(0))
	t.eachVector(func(n int) {
		t.float("VSQRT", t.unit(n), t.unit(n))
		t.float("VDIV", t.temp(0), t.unit(n), t.unit(n))
	})
}

// minAddress sets dst to the lesser of an address and limit.
func minAddress(dst reg.Register, address operand.Mem, limit reg.Register) {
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
			minAddress(stop, operand.Mem{Base: k, Disp: fixedRun / 2}, end)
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

// fixedColumns takes a step of pairs. AVX-512's VNNI multiplies and adds at once. In AVX2
// the products need a register, so the last vector of each line stays in memory.
func (t target) fixedColumns(line, k reg.Register, records []reg.Register) {
	const columns = fixedStep / 2
	fused, product := t.isa == "AVX512", t.lanes(t.vectors-1)
	for c := range columns {
		var pairs []operand.Op
		t.eachVector(func(n int) {
			if pairs = append(pairs, t.at(line, c*t.vectors+n)); fused || n < t.vectors-1 {
				t.float("VMOVU", pairs[n], t.lanes(n))
				pairs[n] = t.lanes(n)
			}
		})
		for r, record := range records {
			t.broadcast(t.element(record, k).Offset(c*t.size), t.value())
			t.eachVector(func(n int) {
				if fused {
					emit("VPDPWSSD", pairs[n], t.value(), t.sum(r, n))
					return
				}
				emit("VPMADDWD", pairs[n], t.value(), product)
				emit("VPADDD", product, t.sum(r, n), t.sum(r, n))
			})
		}
	}
	advance(line, columns*t.line())
	advance(k, columns)
}
