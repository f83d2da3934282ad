package parquet

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// unpackRatio lets the open pages pass limits.decoded_bytes by so many times the file's
// size. A wide file has a page open for each column, and real data seldom packs tighter.
const unpackRatio = 16

// leafBytes is about what an open leaf takes beside its pages.
const leafBytes = 4 << 10

// reader reads a part a few pages at a time.
type reader struct {
	*part
	header  *columnar.Header
	options input.Options

	chosen  []column       // for each of the header's fields
	readers [][]leafReader // of their leaves, in the current row group
	done    int64          // rows
}

// tables yields the part's rows, in the columns of a header that it has been matched with.
func (p *part) tables(header *columnar.Header, options input.Options) iter.Seq2[columnar.Table, error] {
	return func(yield func(columnar.Table, error) bool) {
		r, byName := reader{part: p, header: header, options: options}, p.byName()
		for _, f := range header.Fields {
			c := byName[f.Name]
			if c.Shape == columnar.Nulls { // other parts may have a type for it
				c.leaves, c.made = nil, nulls(f.Form)
			}
			r.chosen = append(r.chosen, c)
		}
		for i, group := range p.footer.RowGroups {
			if group.NumRows == 0 {
				continue
			}
			step, err := r.startGroup(i)
			for left := group.NumRows; left > 0 && err == nil; left -= step {
				var t columnar.Table
				if t, err = r.next(int(min(left, step))); err == nil && !yield(t, nil) {
					return
				}
			}
			if err != nil {
				yield(columnar.Table{}, fmt.Errorf("the Parquet file cannot be read: %w", err))
				return
			}
		}
	}
}

func (p *part) byName() map[string]column {
	columns := map[string]column{}
	for _, c := range p.columns {
		columns[c.Name] = c
	}
	return columns
}

func nulls(f *columnar.Form) func(int64, int) columnar.Column {
	return func(_ int64, rows int) columnar.Column { return columnar.NullColumn(f, rows) }
}

// startGroup opens a row group's leaves, and returns how many of its rows make a batch.
func (r *reader) startGroup(group int) (int64, error) {
	if !slices.ContainsFunc(r.columns, func(c column) bool { return c.flaw == nil }) {
		return 0, errors.New("it has rows, but no column that can be read")
	}
	limit, memory := int64(r.options.Limits.DecodedBytes), &cappedAllocator{}
	memory.left.Store(limit + unpackRatio*r.source.Size())
	properties := parquet.NewReaderProperties(memory)
	properties.BufferedStreamEnabled = true // or each column of a row group is read whole
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = r.source.Size(), limit
	file, err := pqfile.NewParquetReader(r.source, pqfile.WithReadProps(properties), pqfile.WithMetadata(r.footer))
	if err != nil {
		return 0, err
	}
	chunks, values := file.RowGroup(group), int64(0)
	r.readers = make([][]leafReader, len(r.chosen))
	for i, c := range r.chosen {
		err := r.attempt(i, func() {
			for _, l := range c.leaves {
				memory.take(leafBytes)
				pages, err := chunks.GetColumnPageReader(l.index)
				if err != nil {
					panic(fmt.Errorf("it is damaged (%w)", err))
				}
				about := r.footer.Schema.Column(l.index)
				checked := &checkedPages{PageReader: pages, column: about, memory: memory}
				chunk := pqfile.NewColumnReader(about, checked, memory, file.BufferPool()) //nolint:staticcheck // no other call lets the pages be checked first
				r.readers[i] = append(r.readers[i], newLeafReader(l, chunk))
				values += r.footer.RowGroups[group].Columns[l.index].MetaData.NumValues
			}
		})
		if err != nil {
			return 0, err
		}
	}
	return int64(input.DefaultBatchRows(int(values / chunks.NumRows()))), nil
}

func (r *reader) next(rows int) (columnar.Table, error) {
	t := columnar.EmptyTable(r.header)
	decoded, kept := columnar.NewBudget(r.options.Limits), columnar.NewBudget(r.options.Limits)
	for i := range r.chosen {
		c := &r.chosen[i]
		if c.made == nil {
			err := r.attempt(i, func() {
				cells := columnar.EmptyColumn(r.header.Fields[i].Form)
				for _, leaf := range r.readers[i] {
					leaf.appendRows(&cells, rows, &decoded)
				}
				closeLists(&cells)
				kept.AppendColumn(&t.Columns[i], &cells) // which checks them
				kept.ChargePadding(&t.Columns[i])
			})
			if err != nil {
				return t, err
			}
		}
		if c.made != nil {
			if err := caught(func() { kept.ChargeNulls(rows, r.header.Fields[i].Form) }); err != nil {
				return t, r.reword(err)
			}
			t.Columns[i] = c.made(r.done, rows)
		}
	}
	t.Len, t.Spare, r.done = rows, kept.Spare(), r.done+int64(rows)
	return t, nil
}

// attempt does some work on a column. If that fails, a column that the config rules out is missing from there on.
func (r *reader) attempt(i int, work func()) error {
	err, c := caught(work), &r.chosen[i]
	switch {
	case err == nil:
		return nil
	case isUsed(r.options.Columns, c.Name) || !isRuledOut(r.options.Columns, c.Name):
		return fmt.Errorf("column %.80q: %w; write the file again, or add the column to columns.ignore", c.Name, r.reword(err))
	}
	r.options.Warn(fmt.Sprintf("column %.80q is left out from row %d on: %v", c.Name, r.done+1, r.reword(err)))
	c.leaves, c.made = nil, nulls(r.header.Fields[i].Form)
	return nil
}

// reword says of a file what a budget says of a message.
func (r *reader) reword(err error) error {
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok || refused.Code != refusal.TooLarge {
		return err
	}
	return &refusal.Error{Code: refused.Code, Reason: fmt.Sprintf("the batch from row %d on decodes to more than limits.decoded_bytes, which can be raised", r.done+1)}
}
