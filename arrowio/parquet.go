package arrowio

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
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

// readParquet reads a Parquet file a few pages at a time.
func readParquet(r *io.SectionReader, options FileOptions) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		p := parquetReader{source: r, options: options}
		for first := true; ; first = false {
			t, err := p.next()
			switch {
			case err != nil:
				yield(nil, fmt.Errorf("the Parquet file cannot be read: %w", err))
				return
			case t.Len() == 0 && !first, !yield(t, nil), t.Len() == 0:
				return
			}
		}
	}
}

// byteStreamSplit is an encoding that Arrow v17 takes for an empty page.
const byteStreamSplit = parquet.Encoding(9)

// parquetReader drives the column readers itself: the library's record reader starts them on other
// goroutines, where a panic over a damaged page would end the process.
type parquetReader struct {
	source  *io.SectionReader
	options FileOptions

	file    *pqarrow.FileReader
	schema  *arrow.Schema
	columns []*pqarrow.ColumnReader
	group   int   // the next to start
	left    int64 // rows of the current group
	step    int64
}

// next returns more rows, or none at the end.
func (p *parquetReader) next() (_ *Table, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	if p.file == nil {
		if err := p.open(); err != nil {
			return nil, err
		}
	}
	for p.left <= 0 {
		if p.group == p.file.ParquetReader().NumRowGroups() {
			return fromRecord(array.NewRecordBuilder(memory.DefaultAllocator, p.schema).NewRecord())
		}
		if err := p.startGroup(); err != nil {
			return nil, err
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
			return nil, fmt.Errorf("column %q: %w", p.schema.Field(i).Name, err)
		}
	}
	p.left -= rows
	return fromRecord(array.NewRecord(p.schema, arrays, rows))
}

func (p *parquetReader) open() error {
	allocator := cappedAllocator{memory.DefaultAllocator, int(p.options.Limits.DecodedBytes)}
	properties := parquet.NewReaderProperties(allocator)
	properties.BufferedStreamEnabled = true // or each column of a row group is read whole
	reader, err := file.NewParquetReader(p.source, file.WithReadProps(properties))
	if err != nil {
		return fmt.Errorf("it is damaged or cut short (%w)", err)
	}
	if p.file, err = pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{}, allocator); err != nil {
		return err
	}
	fields := make([]arrow.Field, len(p.file.Manifest.Fields))
	for i, f := range p.file.Manifest.Fields {
		fields[i] = *f.Field
	}
	about := reader.MetaData().KeyValueMetadata() // pandas names its index there
	names := arrow.NewMetadata(about.Keys(), about.Values())
	p.schema = arrow.NewSchema(fields, &names)
	return nil
}

func (p *parquetReader) startGroup() error {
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
		p.step = int64(FileOptions{}.batchRows(int(values / p.left)))
		for i := range p.schema.NumFields() {
			if err := p.rehearse(p.file.Manifest.Fields[i], false); err != nil {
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

// rehearse reads a struct's fields one by one here, where a panic is caught. The library always
// reads them on goroutines of its own.
func (p *parquetReader) rehearse(f pqarrow.SchemaField, inStruct bool) error {
	for _, child := range f.Children {
		if err := p.rehearse(child, inStruct || f.Field.Type.ID() == arrow.STRUCT); err != nil {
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
		if values, err = leaf.NextBatch(min(left, p.step)); err == nil && values.Len() == 0 && f.LevelInfo.RepLevel == 0 {
			err = errors.New("a struct has fewer values than the file has rows")
		}
	}
	return err
}

// cappedAllocator refuses the sizes that a damaged file may ask for.
type cappedAllocator struct {
	memory.Allocator
	most int
}

func (a cappedAllocator) Allocate(size int) []byte {
	a.check(size)
	return a.Allocator.Allocate(size)
}

func (a cappedAllocator) Reallocate(size int, b []byte) []byte {
	a.check(size)
	return a.Allocator.Reallocate(size, b)
}

func (a cappedAllocator) check(size int) {
	if size > a.most {
		panic(fmt.Sprintf("a page asks for %d bytes, past limits.decoded_bytes", size))
	}
}
