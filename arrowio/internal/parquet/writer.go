package parquet

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/hinge/hinge/arrowio/internal/output"
)

// NewWriter returns a Writer of a Parquet file.
func NewWriter(out io.Writer) output.Writer { return output.FixedSchema(out, newFileWriter) }

// rowGroupCells is about how much of a Parquet file is held in memory before it is written.
const rowGroupCells = 4 << 20

// fileWriter gathers small records into large row groups.
type fileWriter struct {
	file  *pqfile.Writer
	group pqfile.BufferedRowGroupWriter
	cells int // in that group
}

func newFileWriter(out io.Writer, columns *arrow.Schema) (output.Writer, error) {
	var nodes schema.FieldList
	for _, f := range columns.Fields() {
		if err := caught(func() { nodes = append(nodes, nodeOf(f.Name, f.Type, parquet.Repetitions.Optional)) }); err != nil {
			return nil, fmt.Errorf("column %q cannot be written as Parquet (%w); write arrow, csv or json", f.Name, err)
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, noID)
	if err != nil {
		return nil, err
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	file, err := pqfile.NewParquetWriterWithError(out, root, pqfile.WithWriterProps(properties))
	return &fileWriter{file: file}, err
}

func (w *fileWriter) Write(record arrow.Record) (err error) {
	if record.NumRows() == 0 {
		return nil
	}
	if w.group == nil || w.cells > rowGroupCells {
		if w.group, err = w.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
		w.cells = 0
	}
	next := 0
	for _, column := range record.Columns() {
		rows := make([]entry, column.Len())
		for i := range rows {
			rows[i].cell = i
		}
		if err := w.writeLeaves(column, rows, 0, &next); err != nil {
			return err
		}
	}
	return nil
}

func (w *fileWriter) Close() error { return w.file.Close() }

// entry is a cell of an array with its levels so far. Its cell is noCell below a null or an empty list.
type entry struct {
	cell                   int
	definition, repetition int16
}

const noCell = -1

// writeLeaves takes entries down through an array, which lies within so many lists, to its leaves.
func (w *fileWriter) writeLeaves(a arrow.Array, above []entry, lists int16, next *int) error {
	entries := make([]entry, len(above))
	for i, e := range above {
		if e.cell == noCell || output.IsNull(a, e.cell) {
			e.cell = noCell
		} else {
			e.definition++
		}
		entries[i] = e
	}
	switch a := a.(type) {
	case *array.Struct:
		for i := range a.NumField() {
			if err := w.writeLeaves(a.Field(i), entries, lists, next); err != nil {
				return err
			}
		}
		return nil
	case *array.Map: // its pairs and keys are never null, so they have no level of their own
		if err := w.writeLeaves(a.Keys(), itemsOf(a, entries, lists+1, 0), lists+1, next); err != nil {
			return err
		}
		return w.writeLeaves(a.Items(), itemsOf(a, entries, lists+1, 1), lists+1, next)
	case array.ListLike:
		return w.writeLeaves(a.ListValues(), itemsOf(a, entries, lists+1, 1), lists+1, next)
	}
	chunk, err := w.group.Column(*next)
	if err != nil {
		return err
	}
	*next++
	w.cells += len(entries)
	return writeValues(chunk, a, entries)
}

// itemsOf returns an entry for each item of the lists, with a definition level that is deeper by so much.
func itemsOf(lists array.ListLike, entries []entry, repeats, deeper int16) (items []entry) {
	for _, e := range entries {
		var start, end int64
		if e.cell != noCell {
			start, end = lists.ValueOffsets(e.cell)
		}
		if start == end {
			items = append(items, entry{noCell, e.definition, e.repetition})
		}
		for cell := start; cell < end; cell++ {
			items = append(items, entry{int(cell), e.definition + deeper, e.repetition})
			e.repetition = repeats
		}
	}
	return items
}
