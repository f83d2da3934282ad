package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The registers of a curve: each vector's input, its result, a spare, and one for constants.
func (t target) input(n int) reg.Register  { return t.v(n) }
func (t target) result(n int) reg.Register { return t.v(t.vectors + n) }
func (t target) spare(n int) reg.Register  { return t.v(2*t.vectors + n) }
func (t target) scratch() reg.Register     { return t.v(3 * t.vectors) }

// curve replaces each line of x by the result of body.
func (t target) curve(body func()) {
	x := base("x")
	t.eachLine("x", func(at func(reg.Register, int) operand.Mem) {
		t.eachVector(func(n int) { t.float("VMOVU", at(x, n), t.input(n)) })
		body()
		t.eachVector(func(n int) { t.float("VMOVU", t.result(n), at(x, n)) })
	})
	finish()
}

func (t target) exp2() {
	t.function("exp2", "func(x []T)")
	t.curve(t.exp2Line)
}

// exp2Line splits each input into a whole number, which goes straight into the
// exponent's bits, and a fraction, which goes through a polynomial.
func (t target) exp2Line() {
	c := t.constant("minExponent", t.scratch())
	t.eachVector(func(n int) { t.float("VMAX", c, t.input(n), t.input(n)) }) // in this order, NaN gives c
	t.constant("rounder", c)
	t.eachVector(func(n int) { t.float("VADD", c, t.input(n), t.spare(n)) })
	t.eachVector(func(n int) { t.float("VSUB", c, t.spare(n), t.result(n)) })
	t.eachVector(func(n int) { t.float("VSUB", t.result(n), t.input(n), t.input(n)) })
	degree := len(t.exp2Series()) - 1
	t.eachVector(func(n int) { t.constant(fmt.Sprint("series", degree), t.result(n)) })
	for term := degree - 1; term >= 0; term-- {
		t.constant(fmt.Sprint("series", term), c)
		t.eachVector(func(n int) { t.float("VFMADD213", c, t.input(n), t.result(n)) })
	}
	t.eachVector(func(n int) {
		t.integer("VPSLL", operand.U8(pick(t, 23, 52)), t.spare(n), t.spare(n))
		t.integer("VPADD", t.spare(n), t.result(n), t.result(n))
	})
}

func (t target) tanh() {
	t.function("tanh", "func(x []T)")
	t.curve(func() {
		c := t.constant("maxExponent", t.scratch())
		t.eachVector(func(n int) { t.float("VMIN", t.input(n), c, t.input(n)) })
		t.exp2Line()
		t.constant("one", c)
		t.eachVector(func(n int) {
			t.float("VADD", c, t.result(n), t.spare(n))
			t.float("VSUB", c, t.result(n), t.result(n))
			t.float("VDIV", t.spare(n), t.result(n), t.result(n))
		})
	})
}

func (t target) power() {
	t.function("power", "func(x []T, degree int)")
	t.curve(func() {
		t.eachVector(func(n int) { t.float("VMOVU", t.input(n), t.result(n)) })
		left := number("degree")
		build.DECQ(left)
		while(left, 1, func() {
			t.eachVector(func(n int) { t.float("VMUL", t.input(n), t.result(n), t.result(n)) })
		})
	})
}
