package arrowio

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/model"
)

// Table is a batch of input or output in memory: named columns of plain Arrow
// types. It never changes, so goroutines may share it.
type Table struct {
	*header
	columns     []column
	first, rows int // the cells of each column that belong to the table
}

// header describes a Table's columns. Tables of one schema share one, and
// with it all the work that depends on the schema alone.
type header struct {
	fields   []field
	overhead int // the most that a stream takes beyond its cells

	types       func() []string // each field's, for people to read
	encoded     func() []byte   // the schema, as the start of a stream
	predictions atomic.Pointer[predictionPlan]
}

type field struct {
	name string
	*form
	index     bool   // a data frame's index
	sparse    string // for a model.Column that is Sparse, its first index: "0" or "1"
	spare     bool   // becomes null if its row cannot fit a message otherwise
	worstCell int    // if set, parts are sized as if each cell took this many bytes
}

func newHeader(fields []field) *header {
	h := &header{fields: fields, overhead: streamOverhead}
	for _, f := range fields {
		h.overhead += f.overhead()
	}
	h.encoded = sync.OnceValue(func() []byte { return encodeSchema(fields) })
	h.types = sync.OnceValue(func() []string {
		types := make([]string, len(fields))
		for i, f := range fields {
			types[i] = typeName(f.form)
		}
		return types
	})
	return h
}

func typeName(f *form) string {
	switch f.shape {
	case list, fixedList:
		if f.dt.ID() != arrow.MAP {
			return "list of " + typeName(f.children[0])
		}
	case fixed:
		return clip(f.dt.String(), 60)
	}
	return f.dt.Name()
}

// find returns the position of the named column, or −1. Names match as they do for a model.
func (h *header) find(name string) int {
	names := model.Rows{Columns: each(h.fields, func(f *field) model.Column { return model.Column{Name: f.name} })}
	found := names.Column(name)
	return slices.IndexFunc(h.fields, func(f field) bool { return found != nil && f.name == found.Name })
}

func emptyTable(h *header) *Table {
	t := &Table{header: h, columns: make([]column, len(h.fields))}
	for i := range h.fields {
		t.columns[i] = emptyColumn(h.fields[i].form)
	}
	return t
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Slice returns the rows from lo up to hi, without copying them.
func (t *Table) Slice(lo, hi int) *Table {
	if lo < 0 || lo > hi || hi > t.rows {
		panic(fmt.Sprintf("arrowio: rows %d to %d of a table of %d", lo, hi, t.rows))
	}
	return &Table{t.header, t.columns, t.first + lo, hi - lo}
}

// whole returns column i with the table's rows and no others.
func (t *Table) whole(i int) column {
	src := &t.columns[i]
	if t.rows == src.n {
		return *src
	}
	c := emptyColumn(src.form)
	unlimited().addCells(&c, src, t.first, t.first+t.rows)
	return c
}

// concat joins tables that have the same columns.
func concat(tables ...*Table) (_ *Table, err error) {
	if len(tables) == 1 {
		return tables[0], nil
	}
	defer catch(&err)
	all := emptyTable(tables[0].header)
	for _, t := range tables {
		if t.header != all.header && !bytes.Equal(t.encoded(), all.encoded()) {
			return nil, fmt.Errorf("the columns change after %d rows", all.rows)
		}
		for i := range t.columns {
			unlimited().addCells(&all.columns[i], &t.columns[i], t.first, t.first+t.rows)
		}
		all.rows += t.rows
	}
	return all, nil
}

// fromRecord copies a record of the Arrow library's.
func fromRecord(record arrow.Record) (*Table, error) {
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(record.Schema()))
	if err := writer.Write(record); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return Decode(stream.Bytes(), model.Limits{MessageRows: math.MaxInt32, DecodedBytes: math.MaxInt64})
}

// record copies t for the Arrow library's writers. It need not be released.
func (t *Table) record() (arrow.Record, error) {
	reader, err := ipc.NewReader(bytes.NewReader(t.stream()))
	if err != nil {
		return nil, err
	}
	return reader.Read()
}
