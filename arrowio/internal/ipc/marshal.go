package ipc

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

var endOfStream = []byte{0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0}

// encodeSchema returns the first part of a stream with these fields.
func encodeSchema(fields []columnar.Field) []byte {
	var columns []arrow.Field
	var indexes []string
	for _, f := range fields {
		columns = append(columns, arrow.Field{Name: f.Name, Type: f.Type, Nullable: true})
		if f.Sparse != "" {
			columns[len(columns)-1].Metadata = arrow.NewMetadata([]string{sparseKey}, []string{f.Sparse})
		}
		if f.Index {
			indexes = append(indexes, f.Name)
		}
	}
	var pairs arrow.Metadata
	if indexes != nil { // so that an index stays one when a file is sent on
		frame, _ := json.Marshal(map[string][]string{"index_columns": indexes, "columns": {}})
		pairs = arrow.NewMetadata([]string{"pandas"}, []string{string(frame)})
	}
	var stream bytes.Buffer
	if err := arrowipc.NewWriter(&stream, arrowipc.WithSchema(arrow.NewSchema(columns, &pairs))).Close(); err != nil {
		panic(err) // plain types, written to memory
	}
	return bytes.TrimSuffix(stream.Bytes(), endOfStream)
}

// batchWriter writes a record batch in one pass, into one allocation. The
// Arrow library's writer takes longer over one row than all else in scoring it.
type batchWriter struct {
	out          []byte
	node, buffer int // where in out the next entry of each vector goes
	body         int // where in out the body starts
}

// batchOverhead covers the framing and tables of a batch, and the end of the stream.
const batchOverhead = 128

// Marshal returns all of t as an uncompressed IPC stream of one batch.
func Marshal(t columnar.Table) []byte {
	var nodes, buffers, size int
	for i := range t.Columns {
		n, b := countBuffers(t.Columns[i].Form)
		nodes, buffers, size = nodes+n, buffers+b, size+maxColumnBytes(&t.Columns[i], t.First, t.First+t.Len)
	}
	schema := t.EncodedSchema.Get(func() []byte { return encodeSchema(t.Fields) })
	w := batchWriter{out: make([]byte, 0, len(schema)+batchOverhead+nodes*nodeBytes+buffers*(bufferBytes+bufferPadding)+size)}
	w.out = append(w.out, schema...)
	w.start(t.Len, nodes, buffers)
	for i := range t.Columns {
		w.column(&t.Columns[i], t.First, t.First+t.Len)
	}
	// Now that the body's length is known, write the Message in its place.
	front := le.AppendUint32(le.AppendUint32(w.out[:len(schema)], continuation), uint32(w.body-len(schema)-prefixBytes))
	appendMessage(front, kindBatch, 12, len(w.out)-w.body)
	return append(w.out, endOfStream...)
}

// start writes a RecordBatch table, leaving room for the Message before it and for its vectors' entries.
func (w *batchWriter) start(rows, nodes, buffers int) {
	w.skip(prefixBytes + messageBytes)
	w.out = append(w.out,
		10, 0, 20, 0, 4, 0, 12, 0, 16, 0, 0, 0, // the vtable: two sizes, then where each field is
		12, 0, 0, 0) // the table: how far back its vtable is,
	w.out = le.AppendUint64(w.out, uint64(rows))
	w.out = le.AppendUint32(w.out, 12)                         // how far on the nodes are,
	w.out = le.AppendUint32(w.out, uint32(16+nodes*nodeBytes)) // and the buffers
	w.out = le.AppendUint64(w.out, uint64(nodes)<<32)          // padding, then the vector's length
	w.node = len(w.out)
	w.skip(nodes * nodeBytes)
	w.out = le.AppendUint64(w.out, uint64(buffers)<<32)
	w.buffer = len(w.out)
	w.skip(buffers * bufferBytes)
	w.body = len(w.out)
}

// skip adds n bytes, which are zero since nothing has written there, and returns them.
func (w *batchWriter) skip(n int) []byte {
	w.out = slices.Grow(w.out, n)[:len(w.out)+n]
	return w.out[len(w.out)-n:]
}

func (w *batchWriter) entry(at *int, a, b int) {
	le.PutUint64(w.out[*at:], uint64(a))
	le.PutUint64(w.out[*at+8:], uint64(b))
	*at += 16
}

// newBuffer adds a buffer to the body, for the caller to fill.
func (w *batchWriter) newBuffer(size int) []byte {
	w.entry(&w.buffer, len(w.out)-w.body, size)
	return w.skip((size + 7) &^ 7)[:size]
}

func (w *batchWriter) bitmap(bitmap []byte, lo, hi int) {
	if out := w.newBuffer(columnar.BitmapBytes(hi - lo)); lo%8 == 0 {
		copy(out, bitmap[lo/8:])
	} else {
		bitutil.CopyBitmap(bitmap, lo, hi-lo, out, 0)
	}
}

func (w *batchWriter) column(c *columnar.Column, lo, hi int) {
	validity, offsets, _ := c.Buffers()
	nullCount := 0
	if c.Shape == columnar.Nulls {
		nullCount = hi - lo
	} else if validity && c.Validity != nil {
		nullCount = hi - lo - bitutil.CountSetBits(c.Validity, lo, hi-lo)
	}
	w.entry(&w.node, hi-lo, nullCount)
	if validity && nullCount > 0 {
		w.bitmap(c.Validity, lo, hi)
	} else if validity {
		w.newBuffer(0)
	}
	from, to := c.Span(lo, hi)
	if offsets {
		out := w.newBuffer(4 * (hi - lo + 1))
		if lo < hi {
			copy(out, c.Offsets[4*lo:])
		}
		for i := 0; from > 0 && i < len(out); i += 4 {
			le.PutUint32(out[i:], le.Uint32(out[i:])-uint32(from))
		}
	}
	switch c.Shape {
	case columnar.Bits:
		w.bitmap(c.Data, lo, hi)
	case columnar.Fixed:
		copy(w.newBuffer((hi-lo)*c.Width), c.Data[lo*c.Width:])
	case columnar.Variable, columnar.Union:
		copy(w.newBuffer(to-from), c.Data[from:])
	}
	for i := range c.Children {
		w.column(&c.Children[i], from, to)
	}
}

// countBuffers returns how many nodes and buffers a column of a plain form has.
func countBuffers(f *columnar.Form) (nodes, buffers int) {
	validity, offsets, data := f.Buffers()
	for _, has := range [...]bool{validity, offsets, data} {
		if has {
			buffers++
		}
	}
	for _, child := range f.ChildForms {
		n, b := countBuffers(child)
		nodes, buffers = nodes+n, buffers+b
	}
	return nodes + 1, buffers
}
