package main

import "fmt"

// Go's assembler lacks nearly all vector float instructions. They are written as
// words, each with its Arm syntax in a comment, which a test assembles and compares.

// These are the encodings for four float32 values, with all registers zero.
var (
	binaryWords = map[string]uint32{
		"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00,
		"fmla": 0x4e20cc00, "fmls": 0x4ea0cc00, "frecps": 0x4e20fc00, "faddp": 0x6e20d400,
		"fmin": 0x4ea0f400, "fmaxnm": 0x4e20c400, "fmaxnmp": 0x6e20c400,
	}
	byElementWords = map[string]uint32{"fmul": 0x4f809000, "fmla": 0x4f801000}
)

const (
	frecpeWord = 0x4ea1d800
	fcvtlWord  = 0x0e617800
	fcvtnWord  = 0x0e616800

	doubleBit    = 1 << 22
	upperHalfBit = 1 << 30
)

func (a *neon) word(bits uint32, d, n, m vreg, format string, operands ...any) {
	a.emit("WORD $0x%08x // %s", bits|uint32(m<<16|n<<5|d), fmt.Sprintf(format, operands...))
}

// arrangement returns what sets the precision in Arm's syntax and in a word.
func (a *neon) arrangement() (suffix string, bit uint32) {
	return pick(a.precision(), "4s", "2d"), pick[uint32](a.precision(), 0, doubleBit)
}

// float sets d to n and m combined. FMLA adds their product to d, and FMLS takes it off.
func (a *neon) float(name string, d, n, m vregs) {
	suffix, bit := a.arrangement()
	for i, to := range d {
		a.word(binaryWords[name]|bit, to, n.nth(i), m.nth(i), "%s v%d.%s, v%d.%[3]s, v%[5]d.%[3]s", name, to, suffix, n.nth(i), m.nth(i))
	}
}

// byElement is float with one value in place of m: the k'th of those that values hold.
func (a *neon) byElement(name string, d, n, values vregs, k int) {
	suffix, bit := a.arrangement()
	m, lane := values[k/a.perVector()], k%a.perVector()
	laneBits := uint32(pick(a.precision(), lane>>1<<11|lane&1<<21, lane<<11))
	for i, to := range d {
		a.word(byElementWords[name]|bit|laneBits, to, n[i], m, "%s v%d.%s, v%d.%[3]s, v%[5]d.%s[%d]", name, to, suffix, n[i], m, suffix[1:], lane)
	}
}

// estimateReciprocal is right to eight bits.
func (a *neon) estimateReciprocal(d, n vregs) {
	suffix, bit := a.arrangement()
	for i, to := range d {
		a.word(frecpeWord|bit, to, n[i], 0, "frecpe v%d.%s, v%d.%[2]s", to, suffix, n[i])
	}
}

// widen returns a line as float64 values. At float32 it puts them in spare, which is two lines long.
func (a *neon) widen(line, spare vregs) vregs {
	if a.size == 8 {
		return line
	}
	for i, from := range line {
		a.word(fcvtlWord, spare[2*i], from, 0, "fcvtl v%d.2d, v%d.2s", spare[2*i], from)
		a.word(fcvtlWord|upperHalfBit, spare[2*i+1], from, 0, "fcvtl2 v%d.2d, v%d.4s", spare[2*i+1], from)
	}
	return spare
}

// toSingle rounds two vectors of float64 into one of float32.
func (a *neon) toSingle(d vreg, pair vregs) {
	a.word(fcvtnWord, d, pair[0], 0, "fcvtn v%d.2s, v%d.2d", d, pair[0])
	a.word(fcvtnWord|upperHalfBit, d, pair[1], 0, "fcvtn2 v%d.4s, v%d.2d", d, pair[1])
}
