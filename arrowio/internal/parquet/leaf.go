package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// entriesPerRead spreads the cost of a call to the library, and keeps the buffers of a wide file small.
const entriesPerRead = 256

var errLevels = errors.New("it is damaged (its values do not match the file's rows)")

// leafReader reads one leaf of a row group into the top-level column that it belongs to.
type leafReader interface {
	appendRows(top *columnar.Column, rows int, budget *columnar.Budget)
}

func newLeafReader(l leaf, chunk pqfile.ColumnChunkReader) leafReader {
	switch chunk := chunk.(type) {
	case *pqfile.BooleanColumnChunkReader:
		return newEntries(l, chunk, putBool, nil)
	case *pqfile.Int32ColumnChunkReader:
		return newEntries(l, chunk, putInt[int32], nil)
	case *pqfile.Int64ColumnChunkReader:
		return newEntries(l, chunk, putInt[int64], nil)
	case *pqfile.Int96ColumnChunkReader:
		return newEntries(l, chunk, putInt96, nil)
	case *pqfile.Float32ColumnChunkReader:
		return newEntries(l, chunk, putFloat32, nil)
	case *pqfile.Float64ColumnChunkReader:
		return newEntries(l, chunk, putFloat64, nil)
	case *pqfile.ByteArrayColumnChunkReader:
		return newEntries(l, chunk, putBytes[parquet.ByteArray], parquet.ByteArray.Len)
	}
	return newEntries(l, chunk.(*pqfile.FixedLenByteArrayColumnChunkReader), putBytes[parquet.FixedLenByteArray], nil)
}

type chunkReader[T any] interface {
	ReadBatchInPage(size int64, values []T, definitions, repetitions []int16) (entries int64, valuesRead int, err error)
}

// entries is a leafReader. An entry is a value, a null or an empty list. Its repetition level says
// which list it continues, if any, and its definition level how far down its path it reaches.
type entries[T any] struct {
	path  []step
	chunk chunkReader[T]
	put   func(*columnar.Column, T)
	size  func(T) int // nil if all values are as long

	definitions, repetitions [entriesPerRead]int16
	buffer                   [entriesPerRead]T
	next, end                int // in the levels
	values                   []T // those not yet used
}

func newEntries[T any](l leaf, chunk chunkReader[T], put func(*columnar.Column, T), size func(T) int) leafReader {
	return &entries[T]{path: l.path, chunk: chunk, put: put, size: size}
}

func (e *entries[T]) more() bool {
	if e.next < e.end {
		return true
	}
	n, values, err := e.chunk.ReadBatchInPage(entriesPerRead, e.buffer[:], e.definitions[:], e.repetitions[:])
	if err != nil {
		panic(fmt.Errorf("it is damaged (%w)", err))
	}
	e.next, e.end, e.values = 0, int(n), e.buffer[:values]
	return n > 0
}

func (e *entries[T]) appendRows(top *columnar.Column, rows int, budget *columnar.Budget) {
	columns := []*columnar.Column{top}
	for i, s := range e.path[1:] {
		columns = append(columns, &columns[i].Children[s.child])
	}
	top.Data = slices.Grow(top.Data, rows*min(top.Width, columnar.CellBytes))
	for ; e.more(); e.next++ {
		from := 0
		if repeats := e.repetitions[e.next]; repeats > 0 {
			from = 1 + slices.IndexFunc(e.path, func(s step) bool { return s.repeats == repeats })
			if from == 0 || columns[from].Len == 0 {
				panic(errLevels)
			}
		} else {
			if rows == 0 {
				return
			}
			rows--
		}
		e.appendEntry(columns, from, budget)
	}
	if rows > 0 {
		panic(errLevels)
	}
}

// appendEntry adds a cell to each column from that position on, as far as a list with no items.
func (e *entries[T]) appendEntry(columns []*columnar.Column, from int, budget *columnar.Budget) {
	level, last := e.definitions[e.next], len(columns)-1
	for i := from; i < last; i++ {
		s, c := e.path[i], columns[i]
		if !s.shared {
			budget.ChargeCells(1, c.Form)
			if s.repeats > 0 { // where it starts; closeLists adds the last one's end
				c.Offsets = le.AppendUint32(c.Offsets, uint32(c.Children[0].Len))
			}
			c.CountCells(1, level >= s.defined)
		}
		if s.repeats > 0 && level <= s.defined {
			return
		}
	}
	c, valid := columns[last], level >= e.path[last].defined
	budget.ChargeCells(1, c.Form)
	if c.Shape == columnar.Bits && c.Len%8 == 0 {
		c.Data = append(c.Data, 0)
	}
	if valid {
		if e.size != nil {
			budget.ChargeTexts(0, e.size(e.values[0]))
		}
		e.put(c, e.values[0])
		e.values = e.values[1:]
	} else if c.Shape == columnar.Fixed {
		c.Data = append(c.Data, make([]byte, c.Width)...)
	}
	if c.Shape == columnar.Variable {
		c.EndCell(len(c.Data))
	}
	c.CountCells(1, valid)
}

// closeLists completes a column once all of its leaves are in, and checks that they agree.
func closeLists(c *columnar.Column) {
	if c.Shape == columnar.List {
		c.Offsets = le.AppendUint32(c.Offsets, uint32(c.Children[0].Len))
	}
	for i := range c.Children {
		if c.Shape == columnar.Struct && c.Children[i].Len != c.Len {
			panic(errLevels)
		}
		closeLists(&c.Children[i])
	}
}
