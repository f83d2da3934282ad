package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// Format frames a stored value: a line that names it, a version byte, the
// fields, and a CRC-32C of all that.
type Format struct {
	Name    string
	Version byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Encode frames the fields that walk visits, which take about size bytes.
func (f Format) Encode(size int, walk func(*Coder)) []byte {
	c := Coder{data: append(append(make([]byte, 0, size), f.Name...), '\n', f.Version)}
	walk(&c)
	return binary.LittleEndian.AppendUint32(c.data, crc32.Checksum(c.data, castagnoli))
}

// Decode checks the frame, and fills the fields that walk visits.
func (f Format) Decode(data []byte, walk func(*Coder)) error {
	rest, ok := bytes.CutPrefix(data, []byte(f.Name+"\n"))
	if !ok {
		return fmt.Errorf("this is not a %s", f.Name)
	}
	end := len(data) - crc32.Size
	if len(rest) <= crc32.Size || crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return fmt.Errorf("the %s is damaged or cut short: its checksum is wrong", f.Name)
	}
	if rest[0] != f.Version {
		return fmt.Errorf("the %s has format version %d, but this release reads version %d; upgrade hinge", f.Name, rest[0], f.Version)
	}
	if err := Decode(rest[1:len(rest)-crc32.Size], walk); err != nil {
		return fmt.Errorf("the %s is damaged: %w", f.Name, err)
	}
	return nil
}
