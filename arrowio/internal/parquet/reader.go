package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	pqfile "github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/model"
)

// read reads a Parquet file a few pages at a time.
func read(r *io.SectionReader, limits model.Limits) iter.Seq2[columnar.Table, error] {
	return func(yield func(columnar.Table, error) bool) {
		p := reader{source: r, limits: limits}
		for first := true; ; first = false {
			t, err := p.next()
			if err != nil {
				yield(t, fmt.Errorf("the Parquet file cannot be read: %w", err))
				return
			}
			if t.Len == 0 {
				if first {
					yield(t, nil) // no rows, but the columns
				}
				return
			}
			if !yield(t, nil) {
				return
			}
		}
	}
}

// byteStreamSplit is an encoding that Arrow v17 takes for an empty page.
const byteStreamSplit = parquet.Encoding(9)

// reader drives the column readers itself: the library's record reader starts them on other
// goroutines, where a panic over a damaged page would end the process.
type reader struct {
	source *io.SectionReader
	limits model.Limits

	file    *pqarrow.FileReader
	schema  *arrow.Schema
	columns []*pqarrow.ColumnReader
	group   int   // the next to start
	left    int64 // rows of the current group
	step    int64
}

// next returns more rows, or none at the end.
func (p *reader) next() (_ columnar.Table, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	if p.file == nil {
		if err := p.open(); err != nil {
			return columnar.Table{}, err
		}
	}
	for p.left <= 0 {
		if p.group == p.file.ParquetReader().NumRowGroups() {
			return ipc.FromRecord(array.NewRecordBuilder(memory.DefaultAllocator, p.schema).NewRecord())
		}
		if err := p.startGroup(); err != nil {
			return columnar.Table{}, err
		}
	}
	rows := min(p.left, p.step)
	arrays := make([]arrow.Array, len(p.columns))
	for i, column := range p.columns {
		chunks, err := column.NextBatch(rows)
		if err == nil && int64(chunks.Len()) != rows {
			err = errors.New("it has fewer values than the file has rows")
		}
		if err == nil {
			arrays[i], err = array.Concatenate(chunks.Chunks(), memory.DefaultAllocator)
		}
		if err != nil {
			return columnar.Table{}, fmt.Errorf("column %q: %w", p.schema.Field(i).Name, err)
		}
	}
	p.left -= rows
	return ipc.FromRecord(array.NewRecord(p.schema, arrays, rows))
}

func (p *reader) open() error {
	allocator := cappedAllocator{memory.DefaultAllocator, int(p.limits.DecodedBytes)}
	properties := parquet.NewReaderProperties(allocator)
	properties.BufferedStreamEnabled = true // or each column of a row group is read whole
	file, err := pqfile.NewParquetReader(p.source, pqfile.WithReadProps(properties))
	if err != nil {
		return fmt.Errorf("it is damaged or cut short (%w)", err)
	}
	p.file, err = pqarrow.NewFileReader(file, pqarrow.ArrowReadProperties{}, allocator)
	if err != nil {
		return err
	}
	fields := make([]arrow.Field, len(p.file.Manifest.Fields))
	for i, f := range p.file.Manifest.Fields {
		fields[i] = *f.Field
	}
	about := file.MetaData().KeyValueMetadata() // pandas names its index there
	names := arrow.NewMetadata(about.Keys(), about.Values())
	p.schema = arrow.NewSchema(fields, &names)
	return nil
}

func (p *reader) startGroup() error {
	group := p.file.ParquetReader().MetaData().RowGroup(p.group)
	leaves, values := map[int]bool{}, int64(0)
	for leaf := range group.NumColumns() {
		chunk, err := group.ColumnChunk(leaf)
		if err != nil {
			return err
		}
		if slices.Contains(chunk.Encodings(), byteStreamSplit) || chunk.Compression() > compress.Codecs.Zstd {
			return fmt.Errorf("column %q uses lz4 or the byte-stream-split encoding; write it with snappy, zstd or gzip and the default encodings",
				chunk.PathInSchema())
		}
		leaves[leaf], values = true, values+chunk.NumValues()
	}
	p.left, p.columns = group.NumRows(), nil
	if p.left > 0 {
		p.step = int64(input.DefaultBatchRows(int(values / p.left)))
		for i := range p.schema.NumFields() {
			if err := p.prereadStructs(p.file.Manifest.Fields[i], false); err != nil {
				return err
			}
			column, err := p.file.GetFieldReader(context.Background(), i, leaves, []int{p.group})
			if err != nil {
				return err
			}
			p.columns = append(p.columns, column)
		}
	}
	p.group++
	return nil
}

// prereadStructs reads a struct's fields one by one here, where a panic is caught. The library always
// reads them on goroutines of its own.
func (p *reader) prereadStructs(f pqarrow.SchemaField, inStruct bool) error {
	for _, child := range f.Children {
		if err := p.prereadStructs(child, inStruct || f.Field.Type.ID() == arrow.STRUCT); err != nil {
			return err
		}
	}
	if !inStruct || len(f.Children) > 0 {
		return nil
	}
	alone := *p.file
	alone.Manifest = &pqarrow.SchemaManifest{Fields: []pqarrow.SchemaField{f}}
	leaf, err := alone.GetFieldReader(context.Background(), 0, map[int]bool{f.ColIndex: true}, []int{p.group})
	for left := p.left; left > 0 && err == nil; left -= p.step {
		var values *arrow.Chunked
		values, err = leaf.NextBatch(min(left, p.step))
		if err == nil && values.Len() == 0 && f.LevelInfo.RepLevel == 0 {
			err = errors.New("a struct has fewer values than the file has rows")
		}
	}
	return err
}
