package main

// narrow is for float32 only.
func (a *neon) narrow() {
	a.function("narrow", "func(panel []T, squares []float64, rows [][]float64, centre []float64, lines []int32, scale float64)")
	const sliceBytes = 24
	squares, block, spare := span(0, narrowRows), span(8, narrowRows), vline(4)
	x, centre, scale, wide := span(20, 2), span(22, 2), vregs{24}, a.wide()
	wide.broadcastParam(scale, a.param("scale"))
	a.zero(squares)
	headers, rows := a.base("rows"), make([]register, narrowRows)
	for r := range rows {
		rows[r] = a.move("MOVD", headers.at(sliceBytes*r))
	}
	panel, centres, lines := a.base("panel"), a.base("centre"), a.base("lines")
	a.while(a.length("centre"), narrowColumns, func() {
		a.loadAll(centre, centres, 0)
		for r, row := range rows {
			a.loadAll(x, row, 0)
			wide.float("fsub", x, x, centre)
			wide.float("fmul", x, x, scale)
			wide.float("fmla", vregs{squares[r], squares[r]}, x, x)
			a.toSingle(block[r], x)
		}
		a.transpose(block[:4], spare)
		a.transpose(block[4:], spare)
		for column := range narrowColumns {
			a.store(vregs{block[column], block[4+column]}, a.index(panel, a.move("MOVW", lines.at(4*column))))
		}
		a.advance(8*narrowColumns, append(rows, centres)...)
		a.advance(4*narrowColumns, lines)
	})
	wide.float("faddp", spare, vregs{0, 2, 4, 6}, vregs{1, 3, 5, 7})
	a.store(spare, a.base("squares"))
	a.emit("RET")
}

// transpose turns the 4 × 4 block in four registers. Interleaving its halves twice does that.
func (a *neon) transpose(block, spare vregs) {
	interleave := func(to, from vregs) {
		a.native("VZIP1", vregs{to[0], to[2]}, from[:2], from[2:])
		a.native("VZIP2", vregs{to[1], to[3]}, from[:2], from[2:])
	}
	interleave(spare, block)
	interleave(block, spare)
}
