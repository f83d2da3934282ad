package arrowio

import (
	"bytes"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// loader finds the columns of one record batch in its body, in order. Unlike
// the Arrow library's reader, it copies nothing, and allocates only on budget.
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
		damaged("a batch has %d rows", l.rows)
	}
	if compression, ok := batch.tableAt(batchCompression); ok {
		l.compressed, l.codec = true, compression.byteAt(compressionCodec)
	}
	return l
}

// addTo appends the batch to columns, which have the plain twins of forms.
func (l *loader) addTo(columns []column, forms []*form) {
	l.afford(l.rows, cellBytes*len(forms))
	for i, f := range forms {
		sent := l.column(f)
		if sent.n != l.rows {
			damaged("a column has %d rows in a batch of %d", sent.n, l.rows)
		}
		l.addColumn(&columns[i], &sent)
	}
	if len(l.nodes) > 0 {
		damaged("a batch has more columns than its schema")
	}
}

func (l *loader) column(f *form) column {
	c := column{form: f, n: pop(&l.nodes)}
	nullCount := pop(&l.nodes)
	if c.n < 0 || c.n > math.MaxInt32 {
		damaged("an array has %d cells", c.n)
	}
	validity, offsets, data := f.has()
	if validity || l.version == version4 && (f.shape == union || f.shape == denseUnion) {
		if bitmap := l.buffer(); nullCount != 0 && c.n > 0 {
			c.validity = bitmap[:bitmapBytes(c.n)]
		}
	}
	if offsets {
		c.offsets = l.buffer()
	}
	if data {
		c.data = l.buffer()
	}
	switch f.shape {
	case denseUnion:
		c.offsets, c.data = c.data, c.offsets
	case views:
		for range pop(&l.heaps) {
			c.heaps = append(c.heaps, l.buffer())
		}
	}
	if l.schema.bigEndian {
		l.toLittleEndian(&c)
	}
	if f.shape == dictionary {
		c.cells = l.dictionaries[f.id]
		if c.cells == nil { // a column of nulls needs none
			c.cells = []column{{form: nullForm}}
		}
		return c
	}
	for _, child := range f.children {
		c.cells = append(c.cells, l.column(child))
	}
	return c
}

func (l *loader) buffer() []byte {
	start, size := pop(&l.buffers), pop(&l.buffers)
	if size == 0 {
		return nil
	}
	b := l.body[start:][:size:size]
	if l.compressed {
		return l.decompress(b)
	}
	return b
}

// The decoder writes straight into the buffer that it is given, and never past
// its end, so a frame that asks for a huge window gets none.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

// bestRatio is the most that a byte of each codec can stand for.
var bestRatio = [...]int{codecLZ4: 256, codecZstd: 1 << 15}

func (l *loader) decompress(packed []byte) []byte {
	size := pop(&packed)
	if size == -1 { // stored as it is
		return packed
	}
	if size < 0 || size > len(packed)*bestRatio[l.codec] {
		damaged("%d compressed bytes claim to hold %d", len(packed), size)
	}
	l.spend(1, size+len(packed))
	plain := make([]byte, size)
	if err := inflate(plain, packed, l.codec); err != nil {
		damaged("a compressed buffer cannot be read (%v)", err)
	}
	return plain
}

func inflate(plain, packed []byte, codec byte) error {
	if codec == codecLZ4 {
		reader := lz4.NewReader(bytes.NewReader(packed))
		defer reader.Reset(nil) // returns its blocks to their pool
		_, err := io.ReadFull(reader, plain)
		return err
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	got, err := decoder.DecodeAll(packed, plain[:0])
	if err == nil && copy(plain, got) < len(plain) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (l *loader) toLittleEndian(c *column) {
	switch c.shape {
	case views:
		refuse(codeUnsupported, "string views must be little-endian; cast them to utf8")
	case varying, list, denseUnion:
		c.offsets = l.reversed(c.offsets, c.width)
	case listViews:
		c.offsets, c.data = l.reversed(c.offsets, c.width), l.reversed(c.data, c.width)
	case fixed, dictionary:
		switch c.dt.ID() {
		case arrow.FIXED_SIZE_BINARY:
		case arrow.INTERVAL_DAY_TIME:
			c.data = l.reversed(c.data, 4)
		case arrow.INTERVAL_MONTH_DAY_NANO:
			c.data = l.reversed(c.data, 4, 4, 8)
		default:
			c.data = l.reversed(c.data, c.width)
		}
	}
}

// reversed returns a copy of numbers, whose widths repeat as given, with the bytes of each reversed.
func (l *loader) reversed(numbers []byte, widths ...int) []byte {
	l.spend(len(numbers), 1)
	numbers = slices.Clip(slices.Clone(numbers))
	for rest, i := numbers, 0; len(rest) >= widths[i]; rest, i = rest[widths[i]:], (i+1)%len(widths) {
		slices.Reverse(rest[:widths[i]])
	}
	return numbers
}
