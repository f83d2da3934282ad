package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/hinge/hinge/internal/stored"
)

// Format frames a stored value: a line that names it, a version byte, the
// fields, and a CRC-32C of all that. The frame is the same in every version,
// which is how a reader tells a newer value from a damaged one.
type Format struct {
	Name    string
	Version byte // the one that is written, and the newest that is read
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Encode frames the fields that walk visits, which take about size bytes.
func (f Format) Encode(size int, walk func(*Coder)) []byte {
	c := Coder{data: make([]byte, 0, size)}
	f.Append(&c, walk)
	return c.data
}

// Append writes what Encode would return into c, which saves a copy of it.
func (f Format) Append(c *Coder, walk func(*Coder)) {
	start := len(c.data)
	inner := Coder{data: append(append(c.data, f.Name...), '\n', f.Version), version: int(f.Version)}
	walk(&inner)
	c.data = binary.LittleEndian.AppendUint32(inner.data, crc32.Checksum(inner.data[start:], castagnoli))
}

// Decode checks the frame, and fills the fields that walk visits, which must
// read every version up to f.Version. A newer one is a [stored.NewerError].
func (f Format) Decode(data []byte, walk func(*Coder)) error {
	rest, ok := bytes.CutPrefix(data, []byte(f.Name+"\n"))
	if !ok {
		return fmt.Errorf("this is not a %s", f.Name)
	}
	end := len(data) - crc32.Size
	if len(rest) <= crc32.Size || crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return fmt.Errorf("the %s is damaged or cut short: its checksum is wrong", f.Name)
	}
	version := int(rest[0])
	if err := stored.Check(f.Name, version, int(f.Version)); err != nil {
		return err
	}
	if err := decode(rest[1:len(rest)-crc32.Size], version, walk); err != nil {
		return fmt.Errorf("the %s is damaged: %w", f.Name, err)
	}
	return nil
}
