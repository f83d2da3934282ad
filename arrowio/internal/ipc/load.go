package ipc

import (
	"math"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// loader finds the columns of one record batch in its body, in order. Unlike
// the Arrow library's reader, it copies nothing, and allocates only what the budget allows.
type loader struct {
	*decoder
	rows                  int
	nodes, buffers, heaps []byte // what is left of the batch's three vectors
	body                  []byte
	compressed            bool
	codec                 byte
	version               int16
}

func (d *decoder) loaderOf(m message, batch metadata) loader {
	l := loader{
		decoder: d, body: m.body, version: m.int16At(messageVersion),
		rows:    batch.int64At(batchLength),
		nodes:   batch.vectorAt(batchNodes, nodeBytes),
		buffers: batch.vectorAt(batchBuffers, bufferBytes),
		heaps:   batch.vectorAt(batchHeaps, 8),
	}
	if l.rows < 0 {
		refusal.RaiseDamaged("a batch has %d rows", l.rows)
	}
	if compression, ok := batch.tableAt(batchCompression); ok {
		l.compressed, l.codec = true, compression.byteAt(compressionCodec)
	}
	return l
}

// appendTo appends the batch to columns, which have the plain forms of forms, and charges cells for it.
func (l *loader) appendTo(columns []columnar.Column, forms []*columnar.Form, cells *columnar.Budget) {
	cells.Check(l.rows, columnar.CellBytes*len(forms))
	if l.compressed {
		l.chargeDecompression()
	}
	for i, f := range forms {
		sent := l.column(f)
		if sent.Len != l.rows {
			refusal.RaiseDamaged("a column has %d rows in a batch of %d", sent.Len, l.rows)
		}
		cells.AppendColumn(&columns[i], &sent)
	}
	if len(l.nodes) > 0 {
		refusal.RaiseDamaged("a batch has more columns than its schema")
	}
}

func (l *loader) column(f *columnar.Form) columnar.Column {
	c := columnar.Column{Form: f, Len: popInt64(&l.nodes)}
	nullCount := popInt64(&l.nodes)
	if c.Len < 0 || c.Len > math.MaxInt32 {
		refusal.RaiseDamaged("an array has %d cells", c.Len)
	}
	validity, offsets, data := f.Buffers()
	if validity || l.version == version4 && (f.Shape == columnar.Union || f.Shape == columnar.DenseUnion) {
		if bitmap := l.buffer(); nullCount != 0 && c.Len > 0 {
			c.Validity = bitmap[:columnar.BitmapBytes(c.Len)]
		}
	}
	if offsets {
		c.Offsets = l.buffer()
	}
	if data {
		c.Data = l.buffer()
	}
	switch f.Shape {
	case columnar.DenseUnion:
		c.Offsets, c.Data = c.Data, c.Offsets
	case columnar.Views:
		for range popInt64(&l.heaps) {
			c.Heaps = append(c.Heaps, l.buffer())
		}
	}
	if l.schema.bigEndian {
		toLittleEndian(&c)
	}
	if f.Shape == columnar.Dictionary {
		c.Children = l.dictionaries[f.DictionaryID]
		if c.Children == nil { // a column of nulls needs none
			c.Children = []columnar.Column{{Form: columnar.NullForm}}
		}
		return c
	}
	for _, child := range f.ChildForms {
		c.Children = append(c.Children, l.column(child))
	}
	return c
}

// buffer returns the next buffer. A big-endian one never shares the message's memory, so it may be changed.
func (l *loader) buffer() []byte {
	b := l.popBuffer(&l.buffers)
	if b == nil {
		return nil
	}
	if l.compressed {
		if size := popInt64(&b); size != notCompressed {
			return l.decompress(b, size)
		}
	}
	if l.schema.bigEndian {
		l.budget.ChargeBuffer(len(b))
		return slices.Clip(slices.Clone(b))
	}
	return b
}

// popBuffer takes the next entry off a vector of buffers, and returns its bytes as they were sent.
func (l *loader) popBuffer(vector *[]byte) []byte {
	start, size := popInt64(vector), popInt64(vector)
	if size == 0 {
		return nil
	}
	return l.body[start:][:size:size]
}
