package parquet

import (
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/hinge/hinge/arrowio/internal/output"
)

// NewWriter returns a Writer of a Parquet file.
func NewWriter(out io.Writer) output.Writer { return output.FixedSchema(out, newFileWriter) }

// rowGroupCells is about how much of a Parquet file is held in memory before it is written.
const rowGroupCells = 4 << 20

// fileWriter gathers small records into large row groups.
type fileWriter struct {
	file   *pqarrow.FileWriter
	schema *arrow.Schema
	cells  int // in the current row group
}

func newFileWriter(out io.Writer, schema *arrow.Schema) (output.Writer, error) {
	fields := schema.Fields()
	for i, f := range fields {
		empty := array.NewBuilder(memory.DefaultAllocator, f.Type).NewArray()
		fields[i].Type = writable(empty.Data()).DataType()
	}
	w := &fileWriter{schema: arrow.NewSchema(fields, nil)}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	file, err := pqarrow.NewFileWriter(w.schema, out, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, fmt.Errorf("a column cannot be written as Parquet (%w); write arrow, csv or json", err)
	}
	w.file = file
	return w, nil
}

func (w *fileWriter) Write(record arrow.Record) error {
	if record.NumRows() == 0 {
		return nil
	}
	if w.cells > rowGroupCells {
		w.file.NewBufferedRowGroup()
		w.cells = 0
	}
	columns := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		columns[i] = array.MakeFromData(writable(column.Data()))
		w.cells += cellsIn(column.Data())
	}
	return w.file.WriteBuffered(array.NewRecord(w.schema, columns, record.NumRows()))
}

func (w *fileWriter) Close() error { return w.file.Close() }

func cellsIn(data arrow.ArrayData) int {
	cells := data.Len()
	for _, child := range data.Children() {
		cells += cellsIn(child)
	}
	return cells
}

// writable recasts what the library cannot write: a duration becomes a count of its unit, and a
// list of fixed size, whose null rows it cannot handle, becomes an ordinary one.
func writable(data arrow.ArrayData) arrow.ArrayData {
	kind, buffers := data.DataType(), data.Buffers()
	var children []arrow.ArrayData
	switch t := kind.(type) {
	case *arrow.DurationType:
		kind = arrow.PrimitiveTypes.Int64
	case *arrow.FixedSizeListType:
		offsets, values := withoutNullRows(array.NewFixedSizeListData(data))
		buffers = []*memory.Buffer{buffers[0], memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))}
		children = append(children, writable(values.Data()))
		kind = arrow.ListOf(children[0].DataType())
	case *arrow.ListType:
		children = append(children, writable(data.Children()[0]))
		kind = arrow.ListOf(children[0].DataType())
	case *arrow.StructType:
		fields := t.Fields()
		for i, child := range data.Children() {
			children = append(children, writable(child))
			fields[i].Type = children[i].DataType()
		}
		kind = arrow.StructOf(fields...)
	default:
		return data
	}
	return array.NewData(kind, data.Len(), buffers, children, data.NullN(), data.Offset())
}

// withoutNullRows returns the offsets and values of lists in which a null takes no room.
func withoutNullRows(lists *array.FixedSizeList) ([]int32, arrow.Array) {
	offsets := make([]int32, lists.Len()+1)
	rows := []arrow.Array{array.NewSlice(lists.ListValues(), 0, 0)}
	for i := range lists.Len() {
		start, end := lists.ValueOffsets(i)
		if lists.IsNull(i) {
			end = start
		}
		offsets[i+1] = offsets[i] + int32(end-start)
		if lists.NullN() > 0 {
			rows = append(rows, array.NewSlice(lists.ListValues(), start, end))
		}
	}
	if lists.NullN() == 0 {
		return offsets, lists.ListValues()
	}
	values, _ := array.Concatenate(rows, memory.DefaultAllocator) // parts of one array always fit together
	return offsets, values
}
