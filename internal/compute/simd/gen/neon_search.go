package main

// As on x86, a search overwrites the low bits of each candidate with its position.
// It keeps a whole line of running maxima. Registers from 10 on are left to its user.
var (
	bestLine, positionLine = vline(0), vline(1)
	stride, positionMask   = vregs{8}, vregs{9}
)

func (a *neon) startSearch() {
	a.useConstants()
	a.constant("lowest", bestLine)
	a.loadAll(positionLine, a.table, a.constants["positions"])
	a.constant("lanes", stride)
	a.constant("positionMask", positionMask)
}

func (a *neon) consider(candidates vregs) {
	a.bits("VBIT", candidates, positionLine, positionMask)
	a.float("fmaxnm", bestLine, bestLine, candidates)
	a.native("VADD", positionLine, positionLine, stride)
}

func (a *neon) endSearch(result string) {
	a.largest(bestLine)
	position := a.register()
	a.emit("VMOV V%d.S[0], %s", bestLine[0], position)
	a.emit("AND $%d, %s", 1<<indexBits-1, position)
	a.emit("MOVD %s, %s", position, a.result(result))
}

// largest leaves the maximum of a line in its first element.
func (a *neon) largest(line vregs) {
	first := line[:1]
	a.float("fmaxnm", line[:2], line[:2], line[2:])
	a.float("fmaxnm", first, first, line[1:2])
	for left := a.perVector(); left > 1; left /= 2 {
		a.float("fmaxnmp", first, first, first)
	}
}

func (a *neon) step() {
	a.function("step", "func(v, a, b, penalty []T, by T) (top int)")
	v, rowA, rowB, penalty := a.base("v"), a.base("a"), a.base("b"), a.base("penalty")
	by, x, change, other := vregs{10}, vline(5), vline(6), vline(7)
	a.broadcastParam(by, a.param("by"))
	a.startSearch()
	a.eachLine("v", []register{v, rowA, rowB, penalty}, func() {
		a.loadAll(change, rowA, 0)
		a.loadAll(other, rowB, 0)
		a.loadAll(x, v, 0)
		a.float("fsub", change, change, other)
		a.loadAll(other, penalty, 0)
		a.float("fmls", x, change, by)
		a.store(x, v)
		a.float("fsub", x, x, other)
		a.consider(x)
	})
	a.endSearch("top")
	a.emit("RET")
}

func (a *neon) partner() {
	a.function("partner", "func(v, row, diagonal, penalty []T, top, topDiagonal, floor T) (best int, drop T)")
	v, row, diagonal, penalty := a.base("v"), a.base("row"), a.base("diagonal"), a.base("penalty")
	top, topDiagonal, floor, two, zero := vregs{10}, vregs{11}, vregs{12}, vregs{13}, vregs{14}
	largestDrop, drop, curvature, other := vline(4), vline(5), vline(6), vline(7)
	a.startSearch()
	a.broadcastParam(top, a.param("top"))
	a.broadcastParam(topDiagonal, a.param("topDiagonal"))
	a.broadcastParam(floor, a.param("floor"))
	a.constant("two", two)
	a.zero(zero)
	a.zero(largestDrop)
	a.eachLine("v", []register{v, row, diagonal, penalty}, func() {
		a.loadAll(drop, v, 0)
		a.loadAll(other, penalty, 0)
		a.float("fsub", drop, top, drop)
		a.float("fsub", drop, drop, other)
		a.loadAll(curvature, diagonal, 0)
		a.loadAll(other, row, 0)
		a.float("fadd", curvature, curvature, topDiagonal)
		a.float("fmls", curvature, other, two)
		a.float("fmaxnm", drop, drop, zero)
		a.float("fmaxnm", curvature, curvature, floor)
		a.float("fmaxnm", largestDrop, largestDrop, drop)
		a.float("fmul", drop, drop, drop)
		if a.size == 4 { // Neoverse divides slowly. The estimate alone is too rough to rank by, so one Newton step follows.
			a.estimateReciprocal(other, curvature)
			a.float("frecps", curvature, curvature, other)
			a.float("fmul", drop, drop, other)
			a.float("fmul", drop, drop, curvature)
		} else {
			a.float("fdiv", drop, drop, curvature)
		}
		a.consider(drop)
	})
	a.endSearch("best")
	a.largest(largestDrop)
	a.emit("%s F%d, %s", pick(a.precision(), "FMOVS", "FMOVD"), largestDrop[0], a.result("drop"))
	a.emit("RET")
}
