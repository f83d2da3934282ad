package model

import (
	"cmp"
	"fmt"
)

// What a kept row takes beside its values, in bytes: its structs, and its places in queues, maps and solvers.
const (
	rowBytes    = 200
	waiterBytes = 200
	pairBytes   = 160 // for each pair of classes that it is in
	textBytes   = 16  // a string's header
)

const defaultStateBytes = 4 << 30

// memoryLimit shares limits.state_bytes out. What waits for a label may take
// half, and the window the rest, so that neither can starve the other.
//
// It goes by an estimate, and never by the heap, so that a replay agrees.
type memoryLimit struct {
	total int64
	batch int64 // the numbers of one batch, spread to the width of the schema
}

func newMemoryLimit(limits Limits) memoryLimit {
	total := int64(cmp.Or(limits.StateBytes, defaultStateBytes))
	return memoryLimit{total: total, batch: max(total/4, int64(limits.DecodedBytes))}
}

func (m memoryLimit) forWaiting() int64 { return m.total / 2 }

func (m memoryLimit) forWindow(waiting int64) int64 { return m.total - min(waiting, m.forWaiting()) }

// checkBatch refuses rows that are small only until their empty and sparse columns are spelled out.
func (m memoryLimit) checkBatch(rows int, s *schema) error {
	if size := int64(rows) * s.valueBytes(); size > m.batch {
		return fmt.Errorf("%d rows of %d features take %d MiB, too much of limits.state_bytes, which is %v; send smaller batches", rows, s.numbers+s.texts, size>>20, Bytes(m.total))
	}
	return nil
}

// checkWidening refuses a wider schema that the waiting rows have no room for. The window makes room instead.
func (m memoryLimit) checkWidening(waiting int64) error {
	if waiting > m.forWaiting() {
		return fmt.Errorf("these wider rows would take those that wait for labels past half of limits.state_bytes, which is %v; raise it, or shorten labels.wait", Bytes(m.total))
	}
	return nil
}

// valueBytes is the size of an example's slices. s may be nil.
func (s *schema) valueBytes() int64 {
	if s == nil {
		return 0
	}
	return int64(8*s.numbers + textBytes*s.texts)
}

// textLength counts the bytes of an example's id and texts.
func (e *example) textLength() (n int64) {
	for _, text := range e.texts {
		n += int64(len(text))
	}
	return n + int64(len(e.id.text))
}

// entryBytes estimates the size of the points' entries, in examples whose texts have that length. s may be nil.
func (s *schema) entryBytes(textLength int64) int64 {
	const size = 16
	switch {
	case s == nil || !s.isSparse():
		return 0
	case len(s.worded) > 0: // about one for each byte
		return size * textLength
	}
	return size * textLength / entryBytes
}
