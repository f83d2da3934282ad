package main

// expSum is the hot primitive. Of a term's table it reads only the coefficient: NEON
// looks up by bytes, and making their indices costs more than a longer polynomial.
func (a *neon) expSum() {
	a.function("expSum", "func(sums []float64, panel, groups []T, dense int)")
	a.useConstants()
	sums, panel, at, dense := a.base("sums"), a.base("panel"), a.base("groups"), a.number("dense")
	running := vline(group)
	a.zero(running)
	a.until(at, a.index(at, a.length("groups")), func() {
		entries, flush := a.move("MOVWU", at.at(0)), a.move("MOVWU", at.at(a.size))
		a.advance(2*a.size, at)
		a.denseColumns(panel, dense, group, func(columns int) func(column, r int) int {
			a.load(recordValues, at, 0, columns*group*a.size)
			a.advance(columns*group*a.size, at)
			return func(column, r int) int { return column*group + r }
		})
		a.while(entries, 1, func() {
			for r := range group {
				a.sparseEntry(panel, r, at, 2*r*a.size)
			}
			a.advance(2*group*a.size, at)
		})
		for r := range group {
			a.addTerm(running, vline(r), at)
			a.advance(tableBytes, at)
		}
		a.ifBit(flush, 0, func() {
			a.addToSums(sums, running)
			a.zero(running)
		})
	})
	a.emit("RET")
}

// addTerm adds coef·2^x to the running sums. The whole part of x goes straight into the coefficient's bits.
func (a *neon) addTerm(running, x vregs, table register) {
	a.splitExponent(x, a.constant("rounder", seriesLines[1][:1]))
	coef := seriesLines[1][1:2]
	a.broadcast(coef, table)
	a.native("VADD", wholeLine, wholeLine, coef)
	a.float("fmla", running, wholeLine, a.series(pick(a.precision(), "fine", "series"), x))
}
