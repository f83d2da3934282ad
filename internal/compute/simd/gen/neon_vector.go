package main

import "fmt"

// A line is four vectors. A tile then has sixteen independent sums, which is what
// four multiply-add units with a latency of four cycles need.
const (
	neonVectorBytes = 16
	neonLineVectors = 4
	neonLineBytes   = neonLineVectors * neonVectorBytes
)

// vreg is the number of a vector register.
type vreg int

// vregs is several registers, to each of which an instruction is applied in turn.
type vregs []vreg

// span returns count registers in a row.
func span(first vreg, count int) (v vregs) {
	for n := range vreg(count) {
		v = append(v, first+n)
	}
	return v
}

// vline returns the n'th of the eight lines that the registers hold.
func vline(n int) vregs { return span(vreg(n*neonLineVectors), neonLineVectors) }

// nth lets a single register stand for a whole line of the same.
func (v vregs) nth(n int) vreg { return v[n%len(v)] }

func (a *neon) lanes() int     { return neonLineBytes / a.size }
func (a *neon) perVector() int { return neonVectorBytes / a.size }

// wide returns the same writer at float64.
func (a *neon) wide() *neon { return &neon{size: 8, code: a.code} }

// typed spells a register with its elements, for Go's assembler.
func (a *neon) typed(v vreg) string {
	return fmt.Sprintf("V%d.%s", v, pick(a.precision(), "S4", "D2"))
}

// load fills registers from memory, in pairs. A count of bytes below a vector's fills the low end of one.
func (a *neon) load(to vregs, from register, offset, count int) {
	if opcode, single := map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}[count]; single {
		a.emit("%s %s, F%d", opcode, from.at(offset), to[0])
		return
	}
	for n := 0; n < count/neonVectorBytes; n += 2 {
		a.emit("FLDPQ %s, (F%d, F%d)", from.at(offset+n*neonVectorBytes), to[n], to[n+1])
	}
}

func (a *neon) loadAll(to vregs, from register, offset int) {
	a.load(to, from, offset, len(to)*neonVectorBytes)
}

func (a *neon) store(from vregs, to register) {
	for n := 0; n < len(from); n += 2 {
		a.emit("FSTPQ (F%d, F%d), %s", from[n], from[n+1], to.at(n*neonVectorBytes))
	}
}

// broadcast fills a register with the element at an address.
func (a *neon) broadcast(to vregs, from register) { a.emit("VLD1R (%s), [%s]", from, a.typed(to[0])) }

// broadcastParam is broadcast for an argument, addressed by param.
func (a *neon) broadcastParam(to vregs, param string) {
	a.emit("%s %s, F%d", pick(a.precision(), "FMOVS", "FMOVD"), param, to[0])
	a.emit("VDUP V%d.%s[0], %s", to[0], pick(a.precision(), "S", "D"), a.typed(to[0]))
}

func (a *neon) zero(v vregs) {
	for _, r := range v {
		a.emit("VMOVI $0, V%d.B16", r)
	}
}

// native emits an instruction that Go's assembler knows. Here, as in float, the destination comes first.
func (a *neon) native(opcode string, d, n, m vregs) {
	for i, to := range d {
		a.emit("%s %s, %s, %s", opcode, a.typed(m.nth(i)), a.typed(n.nth(i)), a.typed(to))
	}
}

// bits is native for an instruction on plain bits.
func (a *neon) bits(opcode string, d, n, m vregs) {
	for i, to := range d {
		a.emit("%s V%d.B16, V%d.B16, V%d.B16", opcode, m.nth(i), n.nth(i), to)
	}
}
