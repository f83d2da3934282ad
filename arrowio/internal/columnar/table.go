package columnar

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// Table is a run of rows in plain columns. Once built it never changes, so
// goroutines may share it, and a copy shares its cells.
type Table struct {
	*Header
	Columns    []Column
	First, Len int // the cells of each column that belong to the table
	Spare      Spare
}

// EmptyTable returns a Table with no rows, to append to.
func EmptyTable(h *Header) Table {
	t := Table{Header: h, Columns: make([]Column, len(h.Fields))}
	for i := range h.Fields {
		t.Columns[i] = EmptyColumn(h.Fields[i].Form)
	}
	return t
}

// Slice returns the rows from lo up to hi, without copying them.
func (t Table) Slice(lo, hi int) Table {
	if lo < 0 || lo > hi || hi > t.Len {
		panic(fmt.Sprintf("arrowio: rows %d to %d of a table of %d", lo, hi, t.Len))
	}
	return Table{t.Header, t.Columns, t.First + lo, hi - lo, t.Spare}
}

// Column returns column i with the table's rows and no others.
func (t Table) Column(i int) Column {
	src := &t.Columns[i]
	if t.Len == src.Len {
		return *src
	}
	c := EmptyColumn(src.Form)
	unlimited().appendCells(&c, src, t.First, t.First+t.Len)
	return c
}

// Concat joins tables that have the same columns.
func Concat(tables ...Table) (_ Table, err error) {
	if len(tables) == 1 {
		return tables[0], nil
	}
	defer refusal.Catch(&err)
	all := EmptyTable(tables[0].Header)
	for _, t := range tables {
		if !t.sameColumns(all.Header) {
			return Table{}, fmt.Errorf("the columns change after %d rows", all.Len)
		}
		for i := range t.Columns {
			unlimited().appendCells(&all.Columns[i], &t.Columns[i], t.First, t.First+t.Len)
		}
		all.Len += t.Len
		all.Spare = Spare{max(all.Spare.features, t.Spare.features), max(all.Spare.bytes, t.Spare.bytes)}
	}
	for i := range all.Columns {
		joinSources(&all, tables, i)
	}
	return all, nil
}

// WithNulls returns t with nulls of the given form in column i.
func (t Table) WithNulls(i int, f *Form) Table {
	out := Table{Header: t.Header, Len: t.Len, Columns: make([]Column, len(t.Columns))}
	for j := range t.Columns {
		if j != i {
			out.Columns[j] = t.Column(j)
		}
	}
	out.Columns[i] = NullColumn(f, t.Len)
	if f != t.Fields[i].Form {
		fields := slices.Clone(t.Fields)
		fields[i].Form = f
		out.Header = NewHeader(fields)
	}
	return out
}
