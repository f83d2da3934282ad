package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// recordHead is the elements of a record that come before its values. It must match package simd.
const recordHead = 2

func (t target) dots() {
	t.function("dots", "func(dst, panels, records []T, index []int32, dense, recordLen, panelLen int)")
	t.eachTile(func(_, panel reg.Register, records []reg.Register) {
		k := build.GP64()
		build.MOVQ(operand.U32(recordHead), k)
		next := func(by int) { advance(k, by) }
		t.denseColumns(panel, len(records), func(column, r int) operand.Mem { return t.element(records[r], k).Offset(column * t.size) }, next)
		t.addEntries(panel, records, k)
	})
}

// addEntries takes the records' entries, from element k on, for as long as any has one left.
func (t target) addEntries(panel reg.Register, records []reg.Register, k reg.Register) {
	entries := build.GP64()
	build.MOVL(operand.Mem{Base: records[0], Disp: t.size}, entries.As32())
	for _, record := range records[1:] {
		build.CMPL(entries.As32(), operand.Mem{Base: record, Disp: t.size})
		build.CMOVLLT(operand.Mem{Base: record, Disp: t.size}, entries.As32())
	}
	while(entries, 1, func() {
		for r, record := range records {
			t.sparseEntry(panel, r, t.element(record, k))
		}
		advance(k, 2)
	})
}

// eachTile goes over the panels and, within that, over a few records at a time.
// Multiply leaves their dot products in the tile, and may use its place in dst meanwhile.
func (t target) eachTile(multiply func(dst, panel reg.Register, records []reg.Register)) {
	dst, panel := base("dst"), base("panels")
	panelsEnd := build.AllocLocal(8)
	end := length("panels")
	build.LEAQ(t.element(panel, end), end)
	build.MOVQ(end, panelsEnd)

	build.Label("panel")
	index, left := base("index"), length("index")
	for _, count := range []int{group, 1} {
		while(left, count, func() {
			first, records := base("records"), make([]reg.Register, count)
			for r := range records {
				records[r] = build.GP64()
				build.MOVLQSX(operand.Mem{Base: index, Disp: 4 * r}, records[r])
				build.IMULQ(argument("recordLen"), records[r])
				build.LEAQ(t.element(first, records[r]), records[r])
			}
			multiply(dst, panel, records)
			t.addOffsets(panel, records)
			for n := range count * t.vectors {
				t.float("VMOVU", t.v(n), t.at(dst, n))
			}
			advance(index, 4*count)
			advance(dst, t.line()*count)
		})
	}
	build.LEAQ(t.element(panel, number("panelLen")), panel)
	build.CMPQ(panel, panelsEnd)
	build.JB(operand.LabelRef("panel"))
	finish()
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
