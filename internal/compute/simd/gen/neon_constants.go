package main

import (
	"fmt"
	"math"
)

// neonConstantBytes is how much of the table a constant fills, so that one paired load gives two copies.
const neonConstantBytes = 2 * neonVectorBytes

// fineSeries is exp2Series with a term more, for ExpSum at float32. The error of a polynomial, unlike
// that of rounding, adds up over like terms, and gram's estimates of the noise leave no room for it.
var fineSeries = []float64{1, 0.693147182, 0.240226477, 0.0555035993, 0.00961850584, 0.00133908074, 0.000153264715} // minimax; off by 3e-9

func (a *neon) declareConstants() {
	a.constants = map[string]int{}
	offset := 0
	declare := func(name string, count int, element func(lane int) uint64) {
		a.constants[name] = offset
		fmt.Fprintf(a.code, "\n// %s\n", name)
		for lane := 0; lane < count/a.size; lane += 8 / a.size {
			word := pick(a.precision(), element(lane)|element(lane+1)<<32, element(lane))
			fmt.Fprintf(a.code, "DATA %s<>+%d(SB)/8, $0x%016x\n", a.symbol("constants"), offset, word)
			offset += 8
		}
	}
	integer := func(name string, bits uint64) { declare(name, neonConstantBytes, func(int) uint64 { return bits }) }
	floatBits := func(v float64) uint64 {
		return pick(a.precision(), uint64(math.Float32bits(float32(v))), math.Float64bits(v))
	}
	float := func(name string, v float64) { integer(name, floatBits(v)) }

	const positionMask = 1<<indexBits - 1
	declare("positions", neonLineBytes, func(lane int) uint64 { return uint64(lane) })
	integer("lanes", uint64(a.lanes()))
	integer("positionMask", positionMask)
	integer("lowest", floatBits(-math.MaxFloat32)&^positionMask) // a search that meets only NaN gives position 0
	float("one", 1)
	float("two", 2)
	a.precision().exp2Constants(float)
	if a.size == 4 {
		for n, c := range fineSeries {
			float(fmt.Sprint("fine", n), c)
		}
	}
	fmt.Fprintf(a.code, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", a.symbol("constants"), offset)
}

// useConstants gives the function a register that points at the table.
func (a *neon) useConstants() { a.table = a.move("MOVD", "$"+a.symbol("constants")+"<>(SB)") }

func (a *neon) declared(name string) bool {
	_, found := a.constants[name]
	return found
}

// constant fills one register, or an even number, with the named constant.
func (a *neon) constant(name string, to vregs) vregs {
	if !a.declared(name) {
		panic("no constant " + name)
	}
	for n := 0; n < len(to); n += 2 {
		a.loadAll(to[n:min(n+2, len(to))], a.table, a.constants[name])
	}
	return to
}
