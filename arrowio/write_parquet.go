package arrowio

import (
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

// rowGroupCells is about how much of a Parquet file is held in memory before it is written.
const rowGroupCells = 4 << 20

// parquetSink gathers small records into large row groups.
type parquetSink struct {
	file   *pqarrow.FileWriter
	schema *arrow.Schema
	cells  int // in the current row group
}

func startParquet(out io.Writer, schema *arrow.Schema) (recordSink, error) {
	fields := schema.Fields()
	for i, f := range fields {
		empty := array.NewBuilder(memory.DefaultAllocator, f.Type).NewArray()
		fields[i].Type = forParquet(empty.Data()).DataType()
	}
	s := &parquetSink{schema: arrow.NewSchema(fields, nil)}
	var err error
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	if s.file, err = pqarrow.NewFileWriter(s.schema, out, properties, pqarrow.DefaultWriterProps()); err != nil {
		return nil, fmt.Errorf("a column cannot be written as Parquet (%w); write arrow, csv or json", err)
	}
	return s, nil
}

func (s *parquetSink) Write(record arrow.Record) error {
	if record.NumRows() == 0 {
		return nil
	}
	if s.cells > rowGroupCells {
		s.file.NewBufferedRowGroup()
		s.cells = 0
	}
	columns := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		columns[i] = array.MakeFromData(forParquet(column.Data()))
		s.cells += cellsIn(column.Data())
	}
	return s.file.WriteBuffered(array.NewRecord(s.schema, columns, record.NumRows()))
}

func (s *parquetSink) Close() error { return s.file.Close() }

func cellsIn(data arrow.ArrayData) int {
	cells := data.Len()
	for _, child := range data.Children() {
		cells += cellsIn(child)
	}
	return cells
}

// forParquet recasts what the library cannot write: a duration becomes a count of its unit, and a
// list of fixed size, whose null rows it trips over, becomes an ordinary one.
func forParquet(data arrow.ArrayData) arrow.ArrayData {
	kind, buffers := data.DataType(), data.Buffers()
	var children []arrow.ArrayData
	switch t := kind.(type) {
	case *arrow.DurationType:
		kind = arrow.PrimitiveTypes.Int64
	case *arrow.FixedSizeListType:
		offsets, values := withoutNullRows(array.NewFixedSizeListData(data))
		buffers = []*memory.Buffer{buffers[0], memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))}
		children = append(children, forParquet(values.Data()))
		kind = arrow.ListOf(children[0].DataType())
	case *arrow.ListType:
		children = append(children, forParquet(data.Children()[0]))
		kind = arrow.ListOf(children[0].DataType())
	case *arrow.StructType:
		fields := t.Fields()
		for i, child := range data.Children() {
			children = append(children, forParquet(child))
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
