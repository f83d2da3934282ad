package main

// A tile is lines 0 to 3 of the registers: one of sums for each record. Line 4 is left to its user.
var (
	panelLine    = vline(5)
	recordValues = span(24, 8)
)

// columnLoader loads the records' values in the next few columns into
// recordValues, and returns a function that says which element each became.
type columnLoader func(columns int) (element func(column, r int) int)

// denseColumns sets the tile to the dot products of a panel's first columns with so many records.
func (a *neon) denseColumns(panel, dense register, records int, loadValues columnLoader) {
	left, line := a.register(), a.register()
	a.emit("SUB $1, %s, %s", dense, left)
	a.emit("ADD $%d, %s, %s", neonLineBytes, panel, line)
	take := func(columns int, instruction string) {
		element := loadValues(columns)
		for c := range columns {
			a.loadAll(panelLine, line, c*neonLineBytes)
			for r := range records {
				a.byElement(instruction, vline(r), panelLine, recordValues, element(c, r))
			}
		}
		a.advance(columns*neonLineBytes, line)
	}
	take(1, "fmul")
	a.while(left, 4, func() { take(4, "fmla") })
	a.ifBit(left, 1, func() { take(2, "fmla") })
	a.ifBit(left, 0, func() { take(1, "fmla") })
}

// sparseEntry adds to record r's line the product of one entry with the panel's line that it names.
func (a *neon) sparseEntry(panel register, r int, entries register, offset int) {
	a.loadAll(panelLine, a.index(panel, a.move("MOVWU", entries.at(offset))), 0)
	a.load(recordValues, entries, offset+a.size, a.size)
	a.byElement("fmla", vline(r), panelLine, recordValues, 0)
}
