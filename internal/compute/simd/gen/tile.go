package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group is how many records share each load of a panel's line. It must match package simd.
const group = 4

// The registers of a tile: a line of sums for each record, a line of the panel, and one value of a record.
func (t target) sum(record, n int) reg.Register { return t.v(record*t.vectors + n) }
func (t target) lanes(n int) reg.Register       { return t.v(group*t.vectors + n) }
func (t target) value() reg.Register            { return t.v((group + 1) * t.vectors) }

// denseColumns sets the tile to the dot products of a panel's first columns with
// so many records. Value addresses their values, until next moves it on by some columns.
//
// When two threads share a core, every instruction counts, those of a loop too.
func (t target) denseColumns(panel reg.Register, records int, value func(column, r int) operand.Mem, next func(columns int)) {
	left, line := number("dense"), build.GP64()
	build.LEAQ(operand.Mem{Base: panel, Disp: t.line()}, line)
	take := func(columns int, instruction string) {
		for c := range columns {
			t.eachVector(func(n int) { t.float("VMOVU", t.at(line, c*t.vectors+n), t.lanes(n)) })
			for r := range records {
				t.broadcast(value(c, r), t.value())
				t.eachVector(func(n int) { t.float(instruction, t.lanes(n), t.value(), t.sum(r, n)) })
			}
		}
		advance(line, columns*t.line())
		next(columns)
	}
	take(1, "VMUL")
	build.DECQ(left)
	while(left, 4, func() { take(4, "VFMADD231") })
	ifBit(left, 2, func() { take(2, "VFMADD231") })
	ifBit(left, 1, func() { take(1, "VFMADD231") })
}

// sparseEntry adds to record r's line the product of one entry with the panel's line that it names.
func (t target) sparseEntry(panel reg.Register, r int, entry operand.Mem) {
	line := build.GP64()
	build.MOVL(entry, line.As32())
	build.LEAQ(t.element(panel, line), line)
	t.broadcast(entry.Offset(t.size), t.value())
	t.eachVector(func(n int) { t.float("VFMADD231", t.at(line, n), t.value(), t.sum(r, n)) })
}
