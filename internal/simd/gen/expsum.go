package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// expSum is the hot primitive. A tile fills most registers, so its running sums
// and the powers of two wait on the stack.
func (t target) expSum(name string, sparse bool) {
	t.function(name, "func(sums []float64, panel, records []T, index []int32, coef []T, recordLen int)")
	stack := build.GP64()
	build.LEAQ(build.AllocLocal((group+1)*t.line()+t.bytes).Offset(t.bytes-1), stack)
	build.ANDQ(operand.I32(-t.bytes), stack)
	running := func(n int) operand.Mem { return t.at(stack, group*t.vectors+n) }
	t.zero(t.v(0))
	t.eachVector(func(n int) { t.float("VMOVU", t.v(0), running(n)) })

	panel, index, left, coef, recordLen := base("panel"), base("index"), length("index"), base("coef"), number("recordLen")
	for _, records := range []int{group, 1} {
		while(left, records, func() {
			t.tile(panel, index, recordLen, records, sparse)
			// Splitting keeps the adders busy and the polynomial the multipliers, so they overlap.
			ahead := min(records, 2)
			for r := range records + ahead {
				if r < records {
					t.splitExponents(r, stack)
				}
				if r >= ahead {
					t.addRecord(r-ahead, stack, coef, running)
				}
			}
			t.eachVector(func(n int) { t.float("VMOVU", t.v(n), running(n)) })
			advance(index, 4*records)
			advance(coef, t.size*records)
		})
	}

	sums, leading := base("sums"), t.v(15)
	emit("VBROADCASTSD", t.constants["leading"], leading)
	t.eachVector(func(n int) {
		t.float("VMOVU", running(n), t.v(n))
		t.widen(n, func(doubles reg.Register, place int) {
			emit("VFMADD213PD", t.at(sums, place), leading, doubles)
			emit("VMOVUPD", doubles, t.at(sums, place))
		})
	})
	finish()
}

// splitExponents leaves the fraction of each of record r's exponents in its register,
// and puts the whole part on the stack, shifted to where a float keeps its exponent.
func (t target) splitExponents(r int, stack reg.Register) {
	rounder, rounded := t.constant("rounder", t.value()), t.lanes
	t.eachVector(func(n int) {
		t.float("VADD", rounder, t.sum(r, n), rounded(0))
		t.integer("VPSLL", operand.U8(pick(t, 23, 52)), rounded(0), rounded(1))
		t.float("VSUB", rounder, rounded(0), rounded(0))
		t.float("VMOVU", rounded(1), t.at(stack, r*t.vectors+n))
		t.float("VSUB", rounded(0), t.sum(r, n), t.sum(r, n))
	})
}

// addRecord adds record r's share to the running sums, which take the place of
// the first record's line. Its polynomial is divided by the leading term, which
// saves a multiplication.
func (t target) addRecord(r int, stack, coef reg.Register, running func(n int) operand.Mem) {
	fraction := func(n int) reg.Register { return t.sum(r, n) }
	value, c, degree := t.lanes, t.value(), len(t.exp2Series())-1
	t.constant(fmt.Sprint("monic", degree-1), c)
	t.eachVector(func(n int) { t.float("VADD", c, fraction(n), value(n)) })
	for term := degree - 2; term >= 0; term-- {
		t.constant(fmt.Sprint("monic", term), c)
		t.eachVector(func(n int) { t.float("VFMADD213", c, fraction(n), value(n)) })
	}
	t.broadcast(operand.Mem{Base: coef, Disp: r * t.size}, c)
	t.eachVector(func(n int) {
		t.integer("VPADD", t.at(stack, r*t.vectors+n), value(n), value(n))
		if r == 0 {
			t.float("VMOVU", running(n), t.v(n))
		}
		t.float("VFMADD231", c, value(n), t.v(n))
	})
}
