package main

import "fmt"

// The registers that take a line once it is float64, which at float32 is twice as long.
func (a *neon) wideLine(first vreg) vregs { return span(first, neonLineVectors*8/a.size) }

// addToSums adds a line, which must not be among the first four, to one of float64 in memory. It overwrites those four.
func (a *neon) addToSums(sums register, line vregs) {
	total := a.wideLine(0)
	a.loadAll(total, sums, 0)
	a.wide().float("fadd", total, total, a.widen(line, a.wideLine(8)))
	a.store(total, sums)
}

func (a *neon) accumulate() {
	a.function("accumulate", "func(sums []float64, tile []T, at []int32, coef []T)")
	tile, at, coef, left := a.base("tile"), a.base("at"), a.base("coef"), a.length("at")
	// Several partial sums keep the multipliers busy, and each one short.
	a.zero(span(0, group*neonLineVectors))
	for _, parts := range []int{group, 1} {
		a.while(left, parts, func() {
			a.load(recordValues, coef, 0, parts*a.size)
			for p := range parts {
				a.loadAll(panelLine, a.index(tile, a.move("MOVW", at.at(4*p))), 0)
				a.byElement("fmla", vline(p), panelLine, recordValues, p)
			}
			a.advance(4*parts, at)
			a.advance(a.size*parts, coef)
		})
	}
	total := vline(group)
	a.float("fadd", vline(0), vline(0), vline(1))
	a.float("fadd", vline(2), vline(2), vline(3))
	a.float("fadd", total, vline(0), vline(2))
	a.addToSums(a.base("sums"), total)
	a.emit("RET")
}

func (a *neon) addScaled() {
	a.function("addScaled", "func(sums []float64, x []T, coef float64)")
	sums, x := a.base("sums"), a.base("x")
	total, line, coef := a.wideLine(0), vline(4), vregs{20}
	a.wide().broadcastParam(coef, a.param("coef"))
	a.eachLine("x", []register{x}, func() {
		a.loadAll(line, x, 0)
		a.loadAll(total, sums, 0)
		a.wide().float("fmla", total, a.widen(line, a.wideLine(8)), coef)
		a.store(total, sums)
		a.advance(8*a.lanes(), sums)
	})
	a.emit("RET")
}

func (a *neon) addFour() {
	a.function("addFour", addFourSignature)
	sums, rows := a.base("sums"), make([]register, 4)
	total, line, coef := a.wideLine(0), vline(4), span(20, len(rows))
	for r := range rows {
		rows[r] = a.base(fmt.Sprint("x", r))
		a.wide().broadcastParam(coef[r:r+1], a.param(fmt.Sprint("coef", r)))
	}
	a.eachLine("x0", rows, func() {
		a.loadAll(total, sums, 0)
		for r, row := range rows {
			a.loadAll(line, row, 0)
			a.wide().float("fmla", total, a.widen(line, a.wideLine(8)), coef[r:r+1])
		}
		a.store(total, sums)
		a.advance(8*a.lanes(), sums)
	})
	a.emit("RET")
}

func (a *neon) addProducts() {
	a.function("addProducts", "func(sums []float64, x []T, coef []float64)")
	sums, x, coef := a.base("sums"), a.base("x"), a.base("coef")
	total, line, factors := a.wideLine(0), vline(4), a.wideLine(20)
	a.loadAll(total, sums, 0)
	a.eachLine("x", []register{x}, func() {
		a.loadAll(line, x, 0)
		a.loadAll(factors, coef, 0)
		a.wide().float("fmla", total, a.widen(line, a.wideLine(8)), factors)
		a.advance(8*a.lanes(), coef)
	})
	a.store(total, sums)
	a.emit("RET")
}
