package main

import "fmt"

// The registers of 2^x. They leave lines 0 to 4 alone.
var (
	wholeLine   = vline(5)
	seriesLines = [2]vregs{vline(6), vline(7)}
)

// splitExponent leaves in x a fraction within ±½, and in wholeLine the rest, placed as a float's exponent is.
// Neoverse cores round and convert at a fraction of the rate at which they add, so it does neither.
func (a *neon) splitExponent(x, rounder vregs) {
	rounded := seriesLines[0]
	a.float("fadd", wholeLine, x, rounder)
	a.float("fsub", rounded, wholeLine, rounder)
	a.float("fsub", x, x, rounded)
	for _, v := range wholeLine {
		a.emit("VSHL $%d, %s, %[2]s", pick(a.precision(), 23, 52), a.typed(v))
	}
}

// series returns the line in which it leaves the named polynomial. FMLA overwrites the addend, so each step
// needs fresh copies of a coefficient. Loading them, unlike moving them, leaves the vector units free.
func (a *neon) series(name string, fraction vregs) vregs {
	degree := 0
	for a.declared(fmt.Sprint(name, degree+1)) {
		degree++
	}
	sum := a.constant(fmt.Sprint(name, degree), seriesLines[degree%2][:1])
	for term := degree - 1; term >= 0; term-- {
		next := a.constant(fmt.Sprint(name, term), seriesLines[term%2])
		a.float("fmla", next, fraction, sum)
		sum = next
	}
	return sum
}

// curve replaces each line of x by the line that body returns.
func (a *neon) curve(body func(input vregs) vregs) {
	x, input := a.base("x"), vline(0)
	a.eachLine("x", []register{x}, func() {
		a.loadAll(input, x, 0)
		a.store(body(input), x)
	})
	a.emit("RET")
}

// startExp2 loads the constants of 2^x into line 1, and returns what computes a line of it.
func (a *neon) startExp2() func(x vregs) vregs {
	a.useConstants()
	least, rounder := a.constant("minExponent", vregs{4}), a.constant("rounder", vregs{5})
	return func(x vregs) vregs {
		a.float("fmaxnm", x, x, least) // NaN gives the other
		a.splitExponent(x, rounder)
		a.native("VADD", x, wholeLine, a.series("series", x))
		return x
	}
}

func (a *neon) exp2() {
	a.function("exp2", "func(x []T)")
	a.curve(a.startExp2())
}

func (a *neon) tanh() {
	a.function("tanh", "func(x []T)")
	exp2 := a.startExp2()
	most, one, divisor := a.constant("maxExponent", vregs{8}), a.constant("one", vregs{9}), vline(3)
	a.curve(func(x vregs) vregs {
		a.float("fmin", x, x, most)
		x = exp2(x)
		a.float("fadd", divisor, x, one)
		a.float("fsub", x, x, one)
		a.float("fdiv", x, x, divisor)
		return x
	})
}

func (a *neon) power() {
	a.function("power", "func(x []T, degree int)")
	a.curve(func(x vregs) vregs {
		product, left := vline(1), a.number("degree")
		a.bits("VORR", product, x, x)
		a.emit("SUB $1, %s", left)
		a.while(left, 1, func() { a.float("fmul", product, product, x) })
		return product
	})
}
