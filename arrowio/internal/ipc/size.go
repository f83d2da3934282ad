package ipc

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// Upper bounds on the bytes of a stream that are not cells.
const (
	streamOverhead  = 512 // the framing, and the tables around the fields and the batch
	fieldBytes      = 64  // a field in the schema, apart from its texts
	bufferPadding   = 12  // of a buffer, with the one offset that belongs to no cell
	metadataBytes   = 128 // that mark a field as an index or as sparse
	jsonEscapeBytes = 6   // for a byte of an index's name, which that metadata repeats as JSON
)

// maxStreamBytes returns the most that a stream of the rows from lo up to hi can take.
func maxStreamBytes(t columnar.Table, lo, hi int) int {
	size := headerOverhead(t.Header)
	for i := range t.Fields {
		if perCell := t.Fields[i].MaxCellBytes; perCell > 0 {
			size += perCell * (hi - lo)
		} else {
			size += maxColumnBytes(&t.Columns[i], t.First+lo, t.First+hi)
		}
	}
	return size
}

// maxColumnBytes returns the most that the cells from lo up to hi of a plain column take in a stream.
func maxColumnBytes(c *columnar.Column, lo, hi int) int {
	size := columnar.BitmapBytes(hi - lo)
	from, to := c.Span(lo, hi)
	switch c.Shape {
	case columnar.Bits:
		size *= 2
	case columnar.Fixed:
		size += (hi - lo) * c.Width
	case columnar.Variable:
		size += 4*(hi-lo) + to - from
	case columnar.List:
		size += 4 * (hi - lo)
	case columnar.Union:
		size += hi - lo
	}
	for i := range c.Children {
		size += maxColumnBytes(&c.Children[i], from, to)
	}
	return size
}

// headerOverhead returns the most that a stream takes beyond its cells.
func headerOverhead(h *columnar.Header) int {
	return h.StreamOverhead.Get(func() int {
		size := streamOverhead
		for _, f := range h.Fields {
			size += fieldOverhead(f)
		}
		return size
	})
}

// fieldOverhead returns the most that a field adds to a stream with no rows.
func fieldOverhead(f columnar.Field) int {
	if f.MaxCellBytes > 0 && len(f.ChildForms) == 0 {
		f.Form = columnar.TextForm // the type of a prediction is the model's choice
	}
	nodes, buffers := countBuffers(f.Form)
	size := nodes*(fieldBytes+nodeBytes) + buffers*(bufferBytes+bufferPadding) + len(f.Name) + typeTextBytes(f.Type)
	if f.Index || f.Sparse != "" {
		size += metadataBytes + jsonEscapeBytes*len(f.Name) + len(f.Sparse)
	}
	return size
}

// typeTextBytes returns the length of the names and time zones within a type.
func typeTextBytes(dt arrow.DataType) (size int) {
	switch dt := dt.(type) {
	case *arrow.TimestampType:
		size = len(dt.TimeZone)
	case arrow.NestedType:
		for _, child := range dt.Fields() {
			size += len(child.Name) + typeTextBytes(child.Type)
		}
	}
	return size
}
