package json

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

var byteOrderMark = []byte("\uFEFF")

// Starts reports whether a payload starts as JSON rows do. No Arrow message does.
func Starts(payload []byte) bool {
	for _, c := range bytes.TrimPrefix(payload, byteOrderMark) {
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c == '{' || c == '['
		}
	}
	return false
}

// decoder is the memory of one message after another, which saves a small one most of its time.
type decoder struct {
	scanner
	payload bytes.Buffer // the tokenizer reads this type in place
	schema  []byte
	names   []string // of the table's columns
	held    int      // no fewer than the cells that its columns have room for
}

var (
	decoders = sync.Pool{New: func() any { return new(decoder) }}
	headers  columnar.Cache[columnar.Header]
)

// Decode reads an object, an array of objects, or several of either. It takes time and memory
// in proportion to the payload's size and limits.DecodedBytes, and its error is a *refusal.Error.
func Decode(payload []byte, limits model.Limits) (_ columnar.Table, err error) {
	defer refusal.Catch(&err)
	d := decoders.Get().(*decoder)
	defer d.release()
	d.payload = *bytes.NewBuffer(bytes.TrimPrefix(payload, byteOrderMark))
	d.reset(&d.payload, limits)
	for d.next() {
		d.budget.Check(d.rows*len(d.columns), columnar.CellBytes) // an absent field is a cell too
	}
	var found vectors
	found.find(&d.scanner)
	parts := found.parts(d.columns)
	columns := make([]columnar.Column, 0, len(d.columns))
	d.schema, d.names = d.schema[:0], d.names[:0]
	for _, c := range d.columns {
		var out columnar.Column
		var k kind
		name, isValues := found.owner(c.name)
		switch {
		case name == "":
			name = c.name
			out, k = d.convertAsFound(c)
		case isValues:
			out, k = d.joinVector(name, found[name], parts[name]), found[name].code()
		default:
			continue
		}
		columns, d.names = append(columns, out), append(d.names, name)
		d.schema = append(binary.AppendUvarint(append(d.schema, byte(k)), uint64(len(name))), name...)
	}
	return d.table(headers.Get(d.schema, func() *columnar.Header { return headerOf(d.names, columns) }), columns), nil
}

// release lets go of a decoder that has met many names or cells, since each name keeps its memory.
func (d *decoder) release() {
	const manyNames, manyCells = 1 << 11, 1 << 18
	d.held += d.rows * len(d.columns)
	if len(d.known) < manyNames && d.held < manyCells {
		decoders.Put(d)
	}
}
