package arrowio

import (
	"fmt"
	"slices"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"
)

// Upper bounds on the bytes of a stream that are not cells.
const (
	streamOverhead = 512 // the framing, and the tables around the fields and the batch
	fieldOverhead  = 64  // a field in the schema, apart from its texts
	padding        = 12  // of a buffer, with the one offset that belongs to no cell

	// maxRepeated bounds what all parts together spend on repeating the schema.
	maxRepeated = 64 << 20
)

// Encode returns t as uncompressed Arrow IPC streams of at most maxBytes, each
// with its own schema and the next run of rows. A table with no rows is one stream.
//
// Where predictions split depends on the input and maxBytes alone, never on the
// model, so a second attempt gives the same rows the same part numbers.
//
// No output row is dropped for its size. If it cannot fit even alone, its
// largest optional cells become null: the id and kept columns of predictions,
// the id and features of vectors, or the payload of a reject.
func (t *Table) Encode(maxBytes int) ([][]byte, error) {
	if t.bound(0, t.rows) <= maxBytes {
		return [][]byte{t.stream()}, nil
	}
	t = t.withRoomForRows(maxBytes)
	var parts [][]byte
	for lo := 0; lo < t.rows || parts == nil; {
		n := sort.Search(t.rows-lo, func(n int) bool { return t.bound(lo, lo+n+1) > maxBytes })
		part := t.Slice(lo, min(lo+max(n, 1), t.rows))
		if n == 0 {
			part = part.lightened(maxBytes)
		}
		stream := part.stream()
		if len(stream) > maxBytes {
			return nil, fmt.Errorf("row %d takes %d bytes as a message, and the limit is %d; drop columns, or raise the broker's max_payload", lo, len(stream), maxBytes)
		}
		parts = append(parts, stream)
		lo += part.rows
	}
	return parts, nil
}

// bound returns the most that a stream of the rows from lo up to hi can take.
func (t *Table) bound(lo, hi int) int {
	size := t.overhead
	for i := range t.fields {
		if worst := t.fields[i].worstCell; worst > 0 {
			size += worst * (hi - lo)
		} else {
			size += t.columns[i].size(t.first+lo, t.first+hi)
		}
	}
	return size
}

// size returns the most that the cells from lo up to hi of a plain column take in a stream.
func (c *column) size(lo, hi int) int {
	size := bitmapBytes(hi - lo)
	from, to := c.span(lo, hi)
	switch c.shape {
	case bits:
		size *= 2
	case fixed:
		size += (hi - lo) * c.width
	case varying:
		size += 4*(hi-lo) + to - from
	case list:
		size += 4 * (hi - lo)
	case union:
		size += hi - lo
	}
	for i := range c.cells {
		size += c.cells[i].size(from, to)
	}
	return size
}

// overhead returns the most that a field adds to a stream with no rows.
func (f field) overhead() int {
	if f.worstCell > 0 {
		f.form = textForm // the type of a prediction is the model's choice
	}
	nodes, buffers := f.count()
	size := nodes*(fieldOverhead+nodeBytes) + buffers*(bufferBytes+padding) + len(f.name) + textsIn(f.dt)
	if f.index || f.sparse != "" {
		size += 128 + 6*len(f.name) + len(f.sparse) // for the metadata that says so
	}
	return size
}

// textsIn returns the length of the names and time zones within a type.
func textsIn(dt arrow.DataType) (size int) {
	switch dt := dt.(type) {
	case *arrow.TimestampType:
		size = len(dt.TimeZone)
	case arrow.NestedType:
		for _, child := range dt.Fields() {
			size += len(child.Name) + textsIn(child.Type)
		}
	}
	return size
}

// withRoomForRows gives up spare columns whose types alone, of thousands of
// fields, would leave next to no room for rows in each part.
func (t *Table) withRoomForRows(maxBytes int) *Table {
	for _, i := range t.spares(func(i int) int { return t.fields[i].overhead() }) {
		room := maxBytes - t.overhead
		if room > 0 && ((t.bound(0, t.rows)-t.overhead)/room*t.overhead <= maxRepeated || t.fields[i].overhead() < maxBytes/16) {
			break
		}
		t = t.withNulls(i, nullForm)
	}
	return t
}

// lightened nulls the spare cells of a single row, largest first, until it
// fits. A cell that is large even when null loses its type as well.
func (t *Table) lightened(maxBytes int) *Table {
	for _, i := range t.spares(func(i int) int { return t.columns[i].size(t.first, t.first+t.rows) }) {
		if t.bound(0, t.rows) <= maxBytes {
			break
		}
		if t = t.withNulls(i, t.fields[i].form); t.overhead+t.columns[i].size(0, t.rows) > maxBytes {
			t = t.withNulls(i, nullForm)
		}
	}
	return t
}

// spares returns the positions of the spare columns, heaviest first.
func (t *Table) spares(weight func(int) int) []int {
	var spares []int
	for i := range t.fields {
		if t.fields[i].spare {
			spares = append(spares, i)
		}
	}
	slices.SortStableFunc(spares, func(a, b int) int { return weight(b) - weight(a) })
	return spares
}

// withNulls returns t with nulls of the given form in column i.
func (t *Table) withNulls(i int, f *form) *Table {
	out := &Table{header: t.header, rows: t.rows, columns: make([]column, len(t.columns))}
	for j := range t.columns {
		if j != i {
			out.columns[j] = t.whole(j)
		}
	}
	out.columns[i] = nullColumn(f, t.rows)
	if f != t.fields[i].form {
		fields := slices.Clone(t.fields)
		fields[i].form = f
		out.header = newHeader(fields)
	}
	return out
}

func nullColumn(f *form, n int) column {
	c := emptyColumn(f)
	unlimited().addNulls(&c, n)
	return c
}
