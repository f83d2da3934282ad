package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// narrowStep is the values that narrow takes at a time. It must match package simd.
const narrowStep = 8

// narrow waits on memory, so the AVX-512 path uses the AVX2 one.
func (t target) narrow() {
	t.function("narrow", "func(dst []T, x, centre []float64, scale float64) (squares float64)")
	dst, x, centre, left := base("dst"), base("x"), base("centre"), length("x")
	const parts = narrowStep / 4
	v, scale := t.v(parts), t.v(parts+1)
	emit("VBROADCASTSD", argument("scale"), scale)
	for n := range parts {
		t.zero(t.v(n))
	}
	while(left, narrowStep, func() {
		for n := range parts {
			emit("VMOVUPD", t.at(x, n), v)
			emit("VSUBPD", t.at(centre, n), v, v)
			emit("VMULPD", scale, v, v)
			emit("VFMADD231PD", v, v, t.v(n))
			narrowed := vector(parts, 4*t.size)
			if t.size == 4 {
				emit("VCVTPD2PSY", v, narrowed)
			}
			t.float("VMOVU", narrowed, operand.Mem{Base: dst, Disp: 4 * n * t.size})
		}
		advance(x, 8*narrowStep)
		advance(centre, 8*narrowStep)
		advance(dst, t.size*narrowStep)
	})
	emit("VADDPD", t.v(1), t.v(0), t.v(0))
	low, high := vector(0, 16), vector(1, 16)
	upperHalf(0, t.bytes, high)
	emit("VADDPD", high, low, low)
	emit("VHADDPD", low, low, low)
	emit("VMOVSD", low, address(build.Return("squares")))
	finish()
}
