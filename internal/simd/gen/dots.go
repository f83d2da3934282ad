package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group is how many records share each load of a panel's line.
const group = 4

// The registers of a tile: a line of sums for each record, a line of the panel, and one value of a record.
func (t target) sum(record, n int) reg.Register { return t.v(record*t.vectors + n) }
func (t target) lanes(n int) reg.Register       { return t.v(group*t.vectors + n) }
func (t target) value() reg.Register            { return t.v((group + 1) * t.vectors) }

func (t target) dots(name string, sparse bool) {
	t.function(name, "func(dst, panels, records []T, index []int32, recordLen, panelLen int)")
	dst, panel := base("dst"), base("panels")
	panelsEnd := build.AllocLocal(8)
	end := length("panels")
	build.LEAQ(t.element(panel, end), end)
	build.MOVQ(end, panelsEnd)
	recordLen := number("recordLen")

	build.Label("panel")
	index, left := base("index"), length("index")
	for _, records := range []int{group, 1} {
		while(left, records, func() {
			t.addOffsets(panel, t.tile(panel, index, recordLen, records, sparse))
			for n := range records * t.vectors {
				t.float("VMOVU", t.v(n), t.at(dst, n))
			}
			advance(index, 4*records)
			advance(dst, t.line()*records)
		})
	}
	build.LEAQ(t.element(panel, number("panelLen")), panel)
	build.CMPQ(panel, panelsEnd)
	build.JB(operand.LabelRef("panel"))
	finish()
}

// tile takes the dot products of one panel with a few records, whose addresses it returns.
func (t target) tile(panel, index, recordLen reg.Register, count int, sparse bool) (records []reg.Register) {
	sum, lanes, value := t.sum, t.lanes, t.value()
	first := base("records")
	records = make([]reg.Register, count)
	for r := range records {
		records[r] = build.GP64()
		build.MOVLQSX(operand.Mem{Base: index, Disp: 4 * r}, records[r])
		build.IMULQ(recordLen, records[r])
		build.LEAQ(t.element(first, records[r]), records[r])
		t.eachVector(func(n int) { t.zero(sum(r, n)) })
	}

	k, line := build.GP64(), build.GP64()
	build.MOVQ(operand.U32(1), k)
	if sparse {
		until(k, recordLen, func() {
			for r, record := range records {
				build.MOVL(t.element(record, k), line.As32())
				build.LEAQ(t.element(panel, line), line)
				t.broadcast(t.element(record, k).Offset(t.size), value)
				t.eachVector(func(n int) { t.float("VFMADD231", t.at(line, n), value, sum(r, n)) })
			}
			advance(k, 2)
		})
		return records
	}
	// Several columns to a turn, since the loop's own instructions count when a core is shared by two threads.
	left := first
	build.LEAQ(operand.Mem{Base: recordLen, Disp: -1}, left)
	build.LEAQ(operand.Mem{Base: panel, Disp: t.line()}, line)
	for _, columns := range []int{4, 1} {
		while(left, columns, func() {
			for c := range columns {
				t.eachVector(func(n int) { t.float("VMOVU", t.at(line, c*t.vectors+n), lanes(n)) })
				for r, record := range records {
					t.broadcast(t.element(record, k).Offset(c*t.size), value)
					t.eachVector(func(n int) { t.float("VFMADD231", lanes(n), value, sum(r, n)) })
				}
			}
			advance(line, columns*t.line())
			advance(k, columns)
		})
	}
	return records
}

// addOffsets comes last, as they are larger than the dot product and would coarsen the rounding of each term.
func (t target) addOffsets(panel reg.Register, records []reg.Register) {
	sum, lanes, value := t.sum, t.lanes, t.value()
	t.eachVector(func(n int) { t.float("VMOVU", t.at(panel, n), lanes(n)) })
	for r, record := range records {
		t.broadcast(operand.Mem{Base: record}, value)
		t.eachVector(func(n int) { t.float("VADD", value, sum(r, n), sum(r, n)) })
		t.eachVector(func(n int) { t.float("VADD", lanes(n), sum(r, n), sum(r, n)) })
	}
}

// spin does nothing but independent multiply-adds, to measure the machine's peak.
func (t target) spin() {
	const chains = 12
	t.function("spin", "func(rounds int)")
	for n := range chains + 1 {
		t.zero(t.v(n))
	}
	while(number("rounds"), 1, func() {
		for n := range chains {
			t.float("VFMADD231", t.v(chains), t.v(chains), t.v(n))
		}
	})
	finish()
}
