package model

import (
	"encoding/binary"
	"math"
)

// listCell is a sparse list as an example keeps it: a mark, so that it is never "", then a 32-bit index and a value for each entry.
type listCell string

const listMark, entryBytes = 1, 12

func newListCell() []byte { return append(make([]byte, 0, 256), listMark) }

func appendEntry(cell []byte, index int, v float64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(cell, uint32(index)), math.Float64bits(v))
}

func (c listCell) len() int { return len(c) / entryBytes }

// all yields each index and its value.
func (c listCell) all(yield func(int, float64) bool) {
	for at := 1; at+entryBytes <= len(c); at += entryBytes {
		entry := []byte(c[at : at+entryBytes])
		if !yield(int(binary.LittleEndian.Uint32(entry)), math.Float64frombits(binary.LittleEndian.Uint64(entry[4:]))) {
			return
		}
	}
}

// compact returns the cell of a dense list, whose first element has that index.
func compact(list []float64, first int) listCell {
	cell := newListCell()
	for place, v := range list {
		if v != 0 && !math.IsNaN(v) {
			cell = appendEntry(cell, first+place, v)
		}
	}
	return listCell(cell)
}

// spread writes the cell into a list of zeros, whose first element has that index. A missing one is all NaN.
func (c listCell) spread(list []float64, first int) {
	if c == "" {
		fill(list, math.NaN())
	}
	for index, v := range c.all {
		if place := index - first; 0 <= place && place < len(list) {
			list[place] = v
		}
	}
}

// isSound says whether a stored cell is one that could have been read.
func (c listCell) isSound() bool {
	last := -1
	for index, v := range c.all {
		if index <= last || index > MaxWidth || !(math.Abs(v) <= maxValue) {
			return false
		}
		last = index
	}
	return c == "" || len(c)%entryBytes == 1
}
