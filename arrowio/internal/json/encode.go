package json

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/output"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// escapeBytes is the most that a byte of text takes in JSON. A number's bytes take less.
const escapeBytes = len(`\u0000`)

// encoder writes a table's rows as lines.
type encoder struct {
	columnar.Table
	record  arrow.Record // the same cells, once a rarer type needs the Arrow library
	err     error
	keys    [][]byte // what comes before each cell
	sizes   []int    // of each cell of the last row
	dropped []bool   // the cells of this row that are written as null; may be nil
}

// Encode returns t as an object a line, in parts of at most maxBytes. As in ipc.Encode, a field
// with MaxCellBytes is given its largest size, and a row that cannot fit even alone loses its largest Optional cells.
func Encode(t columnar.Table, maxBytes int) (parts [][]byte, err error) {
	defer refusal.Catch(&err) // the Arrow library spells the rarer types, and trusts their values
	const usualCellBytes = 32 // with its name
	e := encoder{Table: t, keys: t.JSONKeys.Get(func() [][]byte { return keysOf(t.Fields) }), sizes: make([]int, len(t.Fields))}
	lines := make([]byte, 0, min(maxBytes, usualCellBytes*t.Len*len(t.Fields)))
	part, used := 0, 0
	for row := range t.Len {
		start, room := len(lines), 0
		lines, room = e.appendRow(lines, row)
		if room > maxBytes {
			lines, room = e.shrinkRow(lines[:start], row, maxBytes)
		}
		if size := len(lines) - start; size > maxBytes {
			return nil, fmt.Errorf("row %d takes %d bytes as a message, and the limit is %d; drop columns, or raise the broker's max_payload", row, size, maxBytes)
		}
		if used > 0 && used > maxBytes-room {
			parts, part, used = append(parts, lines[part:start:start]), start, 0
		}
		used += room
	}
	return append(parts, lines[part:]), e.err
}

func keysOf(fields []columnar.Field) [][]byte {
	keys := make([][]byte, len(fields))
	for i, f := range fields {
		if i > 0 {
			keys[i] = []byte(",")
		}
		keys[i] = append(output.AppendJSONString(keys[i], f.Name), ':')
	}
	return keys
}

// appendRow also returns the most that the line could take, whichever model had answered.
func (e *encoder) appendRow(dst []byte, row int) (_ []byte, room int) {
	start, spare := len(dst), 0
	dst = append(dst, '{')
	for i := range e.Fields {
		dst = append(dst, e.keys[i]...)
		before := len(dst)
		dst = e.appendCell(dst, i, row)
		e.sizes[i] = len(dst) - before
		if most := e.Fields[i].MaxCellBytes; most > 0 {
			spare += escapeBytes*most - e.sizes[i]
		}
	}
	dst = append(dst, "}\n"...)
	return dst, len(dst) - start + spare
}

// shrinkRow nulls the optional cells of the last row, largest first, until it fits.
func (e *encoder) shrinkRow(dst []byte, row, maxBytes int) (line []byte, room int) {
	optional := e.OptionalColumns(func(i int) int { return e.sizes[i] })
	e.dropped = make([]bool, len(e.Fields))
	defer func() { e.dropped = nil }()
	_, room = e.appendRow(slices.Clip(dst)[len(dst):], row)
	for _, i := range optional {
		if room > maxBytes {
			e.dropped[i], room = true, room-e.sizes[i]+len("null")
		}
	}
	return e.appendRow(dst, row)
}

func (e *encoder) appendCell(dst []byte, column, row int) []byte {
	c, at := &e.Columns[column], e.First+row
	if c.Source != nil && !c.Source.Written.Null(at) {
		c = &c.Source.Written
	}
	if c.Null(at) || e.dropped != nil && e.dropped[column] {
		return append(dst, "null"...)
	}
	switch c.Type.ID() {
	case arrow.INT64:
		return strconv.AppendInt(dst, arrow.GetData[int64](c.Data)[at], 10)
	case arrow.FLOAT64:
		return output.AppendJSONFloat(dst, arrow.GetData[float64](c.Data)[at])
	case arrow.BOOL:
		return strconv.AppendBool(dst, bitutil.BitIsSet(c.Data, at))
	case arrow.STRING:
		from, to := c.Span(at, at+1)
		if c.Form == columnar.SourceForm {
			return append(dst, c.Data[from:to]...)
		}
		return output.AppendJSONString(dst, c.Data[from:to])
	}
	if e.record == nil && e.err == nil {
		e.record, e.err = ipc.ToRecord(e.Table)
	}
	if e.err != nil {
		return dst
	}
	return output.AppendJSON(dst, e.record.Column(column), row)
}
