package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tableBytes is the size of a term's table of coefficients. It must match package simd.
const tableBytes = 16

// expSum is the hot primitive. A tile fills most registers, so its running sums wait on the stack.
func (t target) expSum() {
	t.function("expSum", "func(sums []float64, panel, groups []T, dense int)")
	stack := build.GP64()
	build.LEAQ(build.AllocLocal((2+len(t.monicSeries()))*t.line()).Offset(t.bytes-1), stack)
	build.ANDQ(operand.I32(-t.bytes), stack)
	running := func(n int) operand.Mem { return t.at(stack, n) }
	restart := func() {
		t.zero(t.v(0))
		t.eachVector(func(n int) { t.float("VMOVU", t.v(0), running(n)) })
	}
	restart()
	series := t.holdSeries(t.at(stack, t.vectors))

	sums, panel, at, end := base("sums"), base("panel"), base("groups"), length("groups")
	build.LEAQ(t.element(at, end), end)
	until(at, end, func() {
		entries, flush := build.GP64(), build.GP64()
		build.MOVL(operand.Mem{Base: at}, entries.As32())
		build.MOVL(operand.Mem{Base: at, Disp: t.size}, flush.As32())
		advance(at, 2*t.size)
		t.denseColumns(panel, group,
			func(column, r int) operand.Mem { return operand.Mem{Base: at, Disp: (column*group + r) * t.size} },
			func(columns int) { advance(at, columns*group*t.size) })
		while(entries, 1, func() {
			for r := range group {
				t.sparseEntry(panel, r, operand.Mem{Base: at, Disp: 2 * r * t.size})
			}
			advance(at, 2*group*t.size)
		})

		t.constant("tableRounder", t.lanes(2))
		for r := range group {
			t.addTerm(r, operand.Mem{Base: at, Disp: r * tableBytes}, series, running)
		}
		advance(at, group*tableBytes)
		t.eachVector(func(n int) { t.float("VMOVU", t.v(n), running(n)) })
		ifBit(flush, 1, func() {
			t.flush(sums)
			restart()
		})
	})
	finish()
}

// holdSeries puts the unrounder and then the polynomial's coefficients, each a whole vector, in registers
// that a tile leaves over, or else in memory.
func (t target) holdSeries(memory operand.Mem) (series []operand.Op) {
	names := []string{"unrounder"}
	for n := range t.monicSeries() {
		names = append(names, fmt.Sprint("monic", n))
	}
	for n, name := range names {
		if spare := (group+1)*t.vectors + 1 + n; spare < t.registers() {
			series = append(series, t.constant(name, t.v(spare)))
			continue
		}
		t.float("VMOVU", t.constant(name, t.value()), memory.Offset(n*t.bytes))
		series = append(series, memory.Offset(n*t.bytes))
	}
	return series
}

// addTerm adds record r's share to the running sums, which take the place of the
// first record's line. Each exponent is rounded to a step of the table. The whole
// part of that goes straight into the bits of the table's entry, and what rounding
// left goes through a polynomial.
func (t target) addTerm(r int, table operand.Mem, series []operand.Op, running func(n int) operand.Mem) {
	power, other, rounder := t.lanes(0), t.lanes(1), t.lanes(2)
	unrounder, series := series[0], series[1:]
	emit(map[int]string{32: "VBROADCASTF128", 64: "VBROADCASTF32X4"}[t.bytes], table, t.value())
	t.eachVector(func(n int) {
		x, entry := t.sum(r, n), t.value()
		t.float("VADD", rounder, x, power)
		t.float("VSUB", unrounder, power, other)
		t.float("VSUB", other, x, x)
		if t.size == 4 {
			t.float("VPERMIL", power, t.value(), other)
			entry = other
		}
		t.integer("VPSLL", operand.U8(pick(t, 21, 52)), power, power)
		t.integer("VPADD", entry, power, power)

		if highest := series[len(series)-1]; t.size == 4 {
			t.float("VMOVU", highest, other)
			t.float("VFMADD231", x, x, other)
		} else {
			t.float("VADD", highest, x, other)
		}
		for term := len(series) - 2; term >= 0; term-- {
			t.float("VFMADD213", series[term], x, other)
		}
		if r == 0 {
			t.float("VMOVU", running(n), t.v(n))
		}
		t.float("VFMADD231", power, other, t.v(n))
	})
}

// flush adds the running sums, in the first line of the tile, to sums.
func (t target) flush(sums reg.Register) {
	emit("VBROADCASTSD", t.constants["leading"], t.value())
	t.eachVector(func(n int) {
		t.widen(n, func(doubles reg.Register, place int) {
			emit("VFMADD213PD", t.at(sums, place), t.value(), doubles)
			emit("VMOVUPD", doubles, t.at(sums, place))
		})
	})
}
