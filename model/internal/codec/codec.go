// Package codec reads and writes a compact binary format. One function, which
// walks a value and hands each field to a Coder, serves in both directions, so
// the two cannot disagree. Reading checks every count against the bytes left.
package codec

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Coder writes the fields that it is shown, or fills them in. After an error
// it does nothing, so a walk need not check as it goes.
type Coder struct {
	data    []byte // written so far, or to be read
	read    int    // bytes of it; moving a slice along would call on the garbage collector each time
	reading bool
	version int
	err     error
}

// Encode returns the bytes of the fields that walk visits.
func Encode(walk func(*Coder)) []byte {
	var c Coder
	walk(&c)
	return c.data
}

// Decode fills the fields that walk visits, which must use up data.
func Decode(data []byte, walk func(*Coder)) error { return decode(data, 0, walk) }

func decode(data []byte, version int, walk func(*Coder)) error {
	c := Coder{data: data, reading: true, version: version}
	walk(&c)
	c.Check(c.left() == 0, "length")
	return c.err
}

// Reading says whether c fills fields in.
func (c *Coder) Reading() bool { return c.reading }

// Version is that of the Format being read or written, or 0 outside any. A walk
// skips the fields that an older version lacks, and gives them their values.
func (c *Coder) Version() int { return c.version }

// Check fails a read unless ok, and reports whether all is well so far.
func (c *Coder) Check(ok bool, what string) bool {
	if !ok && c.reading && c.err == nil {
		c.failWrong(what)
	}
	return c.err == nil
}

func (c *Coder) failWrong(what string) { c.fail(fmt.Errorf("it has a wrong %s", what)) }

func (c *Coder) fail(err error) { c.err, c.read = err, len(c.data) }

// left is the bytes that are yet to be read.
func (c *Coder) left() int { return len(c.data) - c.read }

// OK reports whether all is well so far.
func (c *Coder) OK() bool { return c.err == nil }

// take returns the next n bytes, or nil if there are not so many.
func (c *Coder) take(n int) []byte {
	if !c.Check(n <= c.left(), "length") {
		return nil
	}
	c.read += n
	return c.data[c.read-n : c.read : c.read]
}

// Rest reads all the bytes that are left, as a view of the input.
func (c *Coder) Rest() []byte { return c.take(c.left()) }

// Section codes the fields that walk visits behind their length, so that the
// walk cannot read past them, and an error can say where it arose.
func (c *Coder) Section(name string, walk func(*Coder)) {
	const lengthBytes = 8 // fixed, since it is written after the fields
	if !c.reading {
		start := len(c.data)
		c.data = append(c.data, make([]byte, lengthBytes)...)
		walk(c)
		binary.LittleEndian.PutUint64(c.data[start:], uint64(len(c.data)-start-lengthBytes))
		return
	}
	header := c.take(lengthBytes)
	if !c.OK() || !c.Check(binary.LittleEndian.Uint64(header) <= uint64(c.left()), "length") {
		return
	}
	if err := decode(c.take(int(binary.LittleEndian.Uint64(header))), c.version, walk); err != nil {
		c.fail(fmt.Errorf("%w in the section %q", err, name))
	}
}

// Nested codes fields whose layout goes by another Format's version, behind that version.
func (c *Coder) Nested(f Format, walk func(*Coder)) {
	outer := c.version
	c.version = int(f.Version)
	if Int(c, &c.version); c.Check(0 < c.version && c.version <= int(f.Version), "version") {
		walk(c)
	}
	c.version = outer
}

// Int codes a whole number.
func Int[T ~int | ~int32 | ~int64 | ~uint8 | ~uint64](c *Coder, v *T) {
	if !c.reading {
		c.writeInt(int64(*v))
		return
	}
	read, size := binary.Varint(c.data[c.read:])
	if c.Check(size > 0 && int64(T(read)) == read, "number") {
		*v, c.read = T(read), c.read+size
	}
}

// writeInt is binary.AppendVarint, but appends in place, which mostly changes only the length.
func (c *Coder) writeInt(n int64) {
	zigzag := uint64(n<<1 ^ n>>63)
	for ; zigzag >= 0x80; zigzag >>= 7 {
		c.data = append(c.data, byte(zigzag)|0x80)
	}
	c.data = append(c.data, byte(zigzag))
}

// Bool codes true or false.
func (c *Coder) Bool(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	Int(c, &n)
	if c.reading {
		*v = n != 0
	}
}

// Float codes a number exactly.
func (c *Coder) Float(v *float64) {
	if !c.reading {
		c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(*v))
	} else if b := c.take(8); b != nil {
		*v = math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
}

// Count codes the length of a sequence whose items take at least itemBytes
// each. It returns the length, which is 0 after an error.
func (c *Coder) Count(n, itemBytes int) int {
	if !c.reading {
		c.writeInt(int64(n))
		return n
	}
	Int(c, &n)
	if !c.Check(n == 0 || n > 0 && n <= c.left()/itemBytes, "count") {
		return 0
	}
	return n
}

// String codes text.
func String[T ~string](c *Coder, v *T) {
	switch n := c.Count(len(*v), 1); {
	case n == 0 && *v == "":
	case c.reading:
		*v = T(c.take(n))
	default:
		c.data = append(c.data, *v...)
	}
}

// Bytes codes a byte slice. What it reads is a view of the input.
func (c *Coder) Bytes(v *[]byte) {
	n := c.Count(len(*v), 1)
	if c.reading {
		*v = c.take(n)
	} else {
		c.data = append(c.data, *v...)
	}
}

// Slice codes a slice whose items take at least itemBytes each. An empty one reads as nil.
func Slice[T any](c *Coder, v *[]T, itemBytes int, item func(*Coder, *T)) {
	if n := c.Count(len(*v), itemBytes); c.reading {
		*v = nil
		if n > 0 {
			*v = make([]T, n)
		}
	}
	for i := 0; i < len(*v) && c.OK(); i++ {
		item(c, &(*v)[i])
	}
}

// Floats codes numbers exactly, in 1, 4 or 8 bytes each: the least that holds them all.
// It reads into the room that an empty slice has, if that is enough.
func (c *Coder) Floats(v *[]float64) {
	size := narrowest(*v)
	Int(c, &size)
	if !c.Check(size == 1 || size == 4 || size == 8, "size of number") {
		return
	}
	n := c.Count(len(*v), size)
	if !c.reading {
		c.data = appendFloats(c.data, *v, size)
		return
	}
	switch {
	case n == 0:
		*v = nil
	case len(*v) == 0 && cap(*v) >= n:
		*v = (*v)[:n]
	default:
		*v = make([]float64, n)
	}
	readFloats(*v, c.take(n*size), size)
}

func narrowest(values []float64) (size int) {
	size = 1
	for _, v := range values {
		if size == 1 && v >= 0 && v < 256 && float64(uint8(v)) == v && !math.Signbit(v) {
			continue
		}
		size = 4
		if float64(float32(v)) != v && !math.IsNaN(v) {
			return 8
		}
	}
	return size
}

func appendFloats(data []byte, values []float64, size int) []byte {
	for _, v := range values {
		switch size {
		case 1:
			data = append(data, uint8(v))
		case 4:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
		default:
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		}
	}
	return data
}

func readFloats(values []float64, data []byte, size int) {
	for i := range values {
		switch size {
		case 1:
			values[i] = float64(data[i])
		case 4:
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		default:
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
		}
	}
}
