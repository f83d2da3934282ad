package main

func (a *neon) dots() {
	a.function("dots", "func(dst, panels, records []T, index []int32, dense, recordLen, panelLen int)")
	dst, panel, first, dense, recordLen := a.base("dst"), a.base("panels"), a.base("records"), a.number("dense"), a.number("recordLen")
	a.until(panel, a.index(panel, a.length("panels")), func() {
		index, left := a.base("index"), a.length("index")
		for _, count := range []int{group, 1} {
			a.while(left, count, func() {
				records := make([]register, count)
				for r := range records {
					records[r] = a.move("MOVW", index.at(4*r))
					a.emit("MUL %s, %s", recordLen, records[r])
					a.index(first, records[r])
				}
				a.multiply(panel, dense, records)
				a.addOffsets(panel, records)
				a.store(span(0, count*neonLineVectors), dst)
				a.advance(4*count, index)
				a.advance(count*neonLineBytes, dst)
			})
		}
		a.emit("MOVD %s, %s", a.index(panel, a.number("panelLen")), panel)
	})
	a.emit("RET")
}

// multiply sets the tile to the dot products of a panel with the records.
func (a *neon) multiply(panel, dense register, records []register) {
	cursors := make([]register, len(records))
	for r, record := range records {
		cursors[r] = a.register()
		a.emit("ADD $%d, %s, %s", recordHead*a.size, record, cursors[r])
	}
	a.denseColumns(panel, dense, len(records), func(columns int) func(column, r int) int {
		const each = 2 // registers hold four columns of a record at either precision
		for r, cursor := range cursors {
			a.load(recordValues[each*r:], cursor, 0, columns*a.size)
		}
		a.advance(columns*a.size, cursors...)
		return func(column, r int) int { return each*r*a.perVector() + column }
	})

	// Entries are taken for as long as any record has one left.
	entries := a.move("MOVWU", records[0].at(a.size))
	for _, record := range records[1:] {
		a.scoped(func() {
			own := a.move("MOVWU", record.at(a.size))
			a.emit("CMP %s, %s", entries, own)
			a.emit("CSEL GT, %s, %s, %[2]s", own, entries)
		})
	}
	a.while(entries, 1, func() {
		for r, cursor := range cursors {
			a.sparseEntry(panel, r, cursor, 0)
		}
		a.advance(2*a.size, cursors...)
	})
}

// addOffsets comes last, for the reason that it does on x86.
func (a *neon) addOffsets(panel register, records []register) {
	a.loadAll(panelLine, panel, 0)
	for r, record := range records {
		offset := recordValues[r : r+1]
		a.broadcast(offset, record)
		a.float("fadd", vline(r), vline(r), offset)
		a.float("fadd", vline(r), vline(r), panelLine)
	}
}

func (a *neon) spin() {
	const chains = 24 // must match package simd
	a.function("spin", "func(rounds int)")
	a.zero(span(0, chains+1))
	a.while(a.number("rounds"), 1, func() { a.float("fmla", span(0, chains), vregs{chains}, vregs{chains}) })
	a.emit("RET")
}
