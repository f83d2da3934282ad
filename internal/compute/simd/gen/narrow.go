package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// narrow takes a block of so many rows and columns at a time. They must match package simd.
const narrowRows, narrowColumns = 8, 4

// narrow is for AVX2 and float32 only.
func (t target) narrow() {
	t.function("narrow", "func(panel []T, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64)")
	const firstValue = narrowRows // the registers before it sum each row's squares
	centre, factor, spare := t.v(13), t.v(14), 12
	t.zero(centre)
	emit("VBROADCASTSD", argument("scale"), factor)
	emit("VSUBPD", factor, centre, factor) // negated, as the rows are taken from the centre and not the other way
	headers, rows := base("rows"), make([]reg.Register, narrowRows)
	for r := range rows {
		rows[r] = build.GP64()
		build.MOVQ(operand.Mem{Base: headers, Disp: 24 * r}, rows[r])
		t.zero(t.v(r))
	}
	panel, centres, lines, f := base("panel"), base("centre"), base("lines"), build.GP64()
	build.XORQ(f, f)
	until(f, address(build.Param("centre").Len()), func() {
		emit("VMOVUPD", operand.Mem{Base: centres, Index: f, Scale: 8}, centre)
		for r, row := range rows { // each register gets a row in its lower half, and the fourth after it in its upper
			emit("VSUBPD", operand.Mem{Base: row, Index: f, Scale: 8}, centre, t.v(spare))
			emit("VMULPD", factor, t.v(spare), t.v(spare))
			emit("VFMADD231PD", t.v(spare), t.v(spare), t.v(r))
			if value := firstValue + r%4; r < 4 {
				emit("VCVTPD2PSY", t.v(spare), vector(value, 16))
			} else {
				emit("VCVTPD2PSY", t.v(spare), vector(spare, 16))
				emit("VINSERTF128", operand.U8(1), vector(spare, 16), t.v(value), t.v(value))
			}
		}
		t.transpose(firstValue, spare, func(column int, values reg.Register) {
			line := build.GP64()
			build.MOVLQSX(operand.Mem{Base: lines, Index: f, Scale: 4, Disp: 4 * column}, line)
			t.float("VMOVU", values, t.element(panel, line))
		})
		advance(f, narrowColumns)
	})

	squares := base("squares")
	for half := range 2 {
		a, b := t.v(4*half), t.v(4*half+2)
		emit("VHADDPD", t.v(4*half+1), a, a)
		emit("VHADDPD", t.v(4*half+3), b, b)
		emit("VPERM2F128", operand.U8(0x20), b, a, centre)
		emit("VPERM2F128", operand.U8(0x31), b, a, a)
		emit("VADDPD", centre, a, a)
		emit("VMOVUPD", a, t.at(squares, half))
	}
	finish()
}

// transpose hands over the columns of the 4 × 4 block in each half of four registers, which it overwrites.
func (t target) transpose(first, spare int, use func(column int, values reg.Register)) {
	a, b, c, d, e := t.v(first), t.v(first+1), t.v(first+2), t.v(first+3), t.v(spare)
	emit("VUNPCKLPS", b, a, e)
	emit("VUNPCKHPS", b, a, a)
	emit("VUNPCKLPS", d, c, b)
	emit("VUNPCKHPS", d, c, c)
	for n, pair := range [][2]reg.Register{{e, b}, {a, c}} {
		emit("VUNPCKLPD", pair[1], pair[0], d)
		use(2*n, d)
		emit("VUNPCKHPD", pair[1], pair[0], d)
		use(2*n+1, d)
	}
}
