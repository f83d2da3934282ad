package main

import "fmt"

func (a *neon) newLabel(kind string) string {
	a.labels++
	return fmt.Sprint(kind, a.labels)
}

func (a *neon) label(name string) { fmt.Fprintf(a.code, "%s:\n", name) }

// scoped frees the general registers that body takes.
func (a *neon) scoped(body func()) {
	before := a.registers
	body()
	a.registers = before
}

// while repeats body for as long as left is at least step, taking step off it each time.
// It counts one step ahead, so that the subtraction is also the comparison.
func (a *neon) while(left register, step int, body func()) {
	top, done := a.newLabel("loop"), a.newLabel("done")
	a.emit("SUBS $%d, %s", step, left)
	a.emit("BLT %s", done)
	a.label(top)
	a.scoped(body)
	a.emit("SUBS $%d, %s", step, left)
	a.emit("BGE %s", top)
	a.label(done)
	a.advance(step, left)
}

// until runs body, which raises pointer, once and then until pointer reaches end.
func (a *neon) until(pointer, end register, body func()) {
	top := a.newLabel("loop")
	a.label(top)
	a.scoped(body)
	a.emit("CMP %s, %s", end, pointer)
	a.emit("BLO %s", top)
}

// ifBit runs body if bit number n of r is set.
func (a *neon) ifBit(r register, n int, body func()) {
	done := a.newLabel("done")
	a.emit("TBZ $%d, %s, %s", n, r, done)
	a.scoped(body)
	a.label(done)
}

// eachLine runs body once for each line in the named slice, and moves the pointers on by a line.
func (a *neon) eachLine(slice string, pointers []register, body func()) {
	a.while(a.length(slice), a.lanes(), func() {
		body()
		a.advance(neonLineBytes, pointers...)
	})
}
