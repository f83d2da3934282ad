package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is an instruction set at one precision.
type target struct {
	isa     string
	bytes   int // of a vector register
	size    int // of an element
	vectors int // registers that span a line of a panel

	constants map[string]operand.Mem
}

// line is the bytes in a line of a panel.
func (t target) line() int { return t.vectors * t.bytes }

// vector returns vector register number n. They are placed by hand, since the
// tiles use all sixteen that AVX2 has.
func vector(n, bytes int) reg.Register {
	return reg.Vector.Lookup(reg.Index(n), map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[bytes])
}

// registers is how many vector registers there are.
func (t target) registers() int { return t.bytes / 2 }

func (t target) v(n int) reg.Register { return vector(n, t.bytes) }

// at addresses vector number n from base.
func (t target) at(base reg.Register, n int) operand.Mem {
	return operand.Mem{Base: base, Disp: n * t.bytes}
}

// element addresses base[index].
func (t target) element(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: uint8(t.size)}
}

// pick returns the choice for the target's precision.
func pick[T any](t target, single, double T) T {
	if t.size == 4 {
		return single
	}
	return double
}

// float emits a packed instruction, whose name lacks the PS or PD. Operands are
// in Go's order, the destination last. The assembler checks their forms.
func (t target) float(name string, operands ...operand.Op) {
	emit(name+pick(t, "PS", "PD"), operands...)
}

// integer is float for an instruction on integers of the same width.
func (t target) integer(name string, operands ...operand.Op) {
	emit(name+pick(t, "D", "Q"), operands...)
}

// bits emits VPAND, VPOR or VPXOR, which AVX-512 spells with a width.
func (t target) bits(name string, operands ...operand.Op) {
	if t.bytes == 64 {
		name += "Q"
	}
	emit(name, operands...)
}

func (t target) broadcast(from operand.Mem, to reg.Register) {
	emit("VBROADCAST"+pick(t, "SS", "SD"), from, to)
}

func (t target) zero(r reg.Register) { t.bits("VPXOR", r, r, r) }

func emit(opcode string, operands ...operand.Op) {
	build.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, Inputs: operands})
}

// base, length and number load an argument into a new register.
func base(name string) reg.Register   { return build.Load(build.Param(name).Base(), build.GP64()) }
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }
func number(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// argument addresses a scalar argument.
func argument(name string) operand.Mem { return address(build.Param(name)) }

func address(c gotypes.Component) operand.Mem {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

var labels int

// while repeats body for as long as left is at least step, taking step off it each time.
func while(left reg.Register, step int, body func()) {
	labels++
	top, done := fmt.Sprint("loop", labels), fmt.Sprint("done", labels)
	build.CMPQ(left, operand.U32(step))
	build.JL(operand.LabelRef(done))
	build.Label(top)
	body()
	build.SUBQ(operand.U32(step), left)
	build.CMPQ(left, operand.U32(step))
	build.JGE(operand.LabelRef(top))
	build.Label(done)
}

// ifBit runs body if a bit of r is set.
func ifBit(r reg.Register, bit int, body func()) {
	labels++
	done := fmt.Sprint("done", labels)
	build.TESTQ(operand.U32(bit), r)
	build.JE(operand.LabelRef(done))
	body()
	build.Label(done)
}

// eachLine runs body once for each line in the named slice. Its argument gives
// the address of a vector of the current line in any slice of that length.
func (t target) eachLine(slice string, body func(at func(base reg.Register, n int) operand.Mem)) {
	left, i, lanes := length(slice), build.GP64(), t.line()/t.size
	build.XORQ(i, i)
	while(left, lanes, func() {
		body(func(base reg.Register, n int) operand.Mem { return t.element(base, i).Offset(n * t.bytes) })
		advance(i, lanes)
	})
}

func advance(r reg.Register, by int) { build.ADDQ(operand.U32(by), r) }

func (t target) eachVector(body func(n int)) {
	for n := range t.vectors {
		body(n)
	}
}

// until runs body, which raises counter, once and then until counter reaches limit.
func until(counter reg.Register, limit operand.Op, body func()) {
	labels++
	top := fmt.Sprint("loop", labels)
	build.Label(top)
	body()
	build.CMPQ(counter, limit)
	build.JL(operand.LabelRef(top))
}
