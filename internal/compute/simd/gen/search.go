package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A search overwrites the low bits of each candidate with its position, so that
// a plain maximum finds both. It keeps two running maxima, to halve their latency.
const (
	bestReg     = 0 // and 1
	positionReg = 2
	strideReg   = 3
	maskReg     = 4
	firstFree   = 5
)

func (t target) startSearch() {
	t.constant("lowest", t.v(bestReg))
	t.constant("lowest", t.v(bestReg+1))
	t.float("VMOVU", t.constants["lane0"], t.v(positionReg))
	t.constant("lanes", t.v(strideReg))
	t.constant("valueMask", t.v(maskReg))
}

func (t target) consider(n int, candidate reg.Register) {
	t.bits("VPAND", t.v(maskReg), candidate, candidate)
	t.bits("VPOR", t.v(positionReg), candidate, candidate)
	t.float("VMAX", candidate, t.v(bestReg+n%2), t.v(bestReg+n%2))
	t.integer("VPADD", t.v(strideReg), t.v(positionReg), t.v(positionReg))
}

func (t target) endSearch(result string) {
	t.largest(bestReg)
	position := build.GP64()
	build.VMOVQ(vector(bestReg, 16), position)
	build.ANDQ(operand.U32(1<<indexBits-1), position)
	build.Store(position, build.Return(result))
}

// largest leaves the maximum of registers n and n+1 in the first element of n.
func (t target) largest(n int) {
	t.float("VMAX", t.v(n+1), t.v(n), t.v(n))
	for bytes := t.bytes; bytes > 16; bytes /= 2 {
		upperHalf(n, bytes, vector(n+1, bytes/2))
		t.float("VMAX", vector(n+1, bytes/2), vector(n, bytes/2), vector(n, bytes/2))
	}
	for shift := 8; shift >= t.size; shift /= 2 {
		emit("VPSRLDQ", operand.U8(shift), vector(n, 16), vector(n+1, 16))
		t.float("VMAX", vector(n+1, 16), vector(n, 16), vector(n, 16))
	}
}

func (t target) step() {
	t.function("step", "func(v, a, b, penalty []T, by T) (top int)")
	v, a, b, penalty := base("v"), base("a"), base("b"), base("penalty")
	by, x := t.v(firstFree), t.v(firstFree+1)
	t.broadcast(argument("by"), by)
	t.startSearch()
	t.eachLine("v", func(at func(reg.Register, int) operand.Mem) {
		t.eachVector(func(n int) {
			t.float("VMOVU", at(a, n), x)
			t.float("VSUB", at(b, n), x, x)
			t.float("VFNMADD213", at(v, n), by, x)
			t.float("VMOVU", x, at(v, n))
			t.float("VSUB", at(penalty, n), x, x)
			t.consider(n, x)
		})
	})
	t.endSearch("top")
	finish()
}

func (t target) partner() {
	t.function("partner", "func(v, row, diagonal, penalty []T, top, topDiagonal, floor T) (best int, drop T)")
	v, row, diagonal, penalty := base("v"), base("row"), base("diagonal"), base("penalty")
	const dropReg = firstFree // and the next
	top, topDiagonal, floor, two, zero := t.v(dropReg+2), t.v(dropReg+3), t.v(dropReg+4), t.v(dropReg+5), t.v(dropReg+6)
	drop, curvature := t.v(dropReg+7), t.v(dropReg+8)
	t.broadcast(argument("top"), top)
	t.broadcast(argument("topDiagonal"), topDiagonal)
	t.broadcast(argument("floor"), floor)
	t.constant("two", two)
	t.zero(zero)
	t.zero(t.v(dropReg))
	t.zero(t.v(dropReg + 1))
	t.startSearch()
	t.eachLine("v", func(at func(reg.Register, int) operand.Mem) {
		t.eachVector(func(n int) {
			t.float("VSUB", at(v, n), top, drop)
			t.float("VSUB", at(penalty, n), drop, drop)
			t.float("VMAX", zero, drop, drop)
			t.float("VMAX", drop, t.v(dropReg+n%2), t.v(dropReg+n%2))
			t.float("VADD", at(diagonal, n), topDiagonal, curvature)
			t.float("VFNMADD231", at(row, n), two, curvature)
			t.float("VMAX", floor, curvature, curvature)
			t.float("VMUL", drop, drop, drop)
			if t.size == 4 { // a rough reciprocal ranks as well, and is quicker
				emit(map[int]string{32: "VRCPPS", 64: "VRCP14PS"}[t.bytes], curvature, curvature)
				t.float("VMUL", curvature, drop, drop)
			} else {
				t.float("VDIV", curvature, drop, drop)
			}
			t.consider(n, drop)
		})
	})
	t.endSearch("best")
	t.largest(dropReg)
	emit("VMOV"+pick(t, "SS", "SD"), vector(dropReg, 16), address(build.Return("drop")))
	finish()
}
