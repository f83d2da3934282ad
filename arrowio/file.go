package arrowio

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/csv"
	"github.com/hinge/hinge/arrowio/internal/libsvm"
	"github.com/hinge/hinge/model"
)

// FileOptions say how to read a data file. The zero value reads it as the default config would.
type FileOptions struct {
	// Columns gives the header's names their spelling, and settles what text leaves open:
	// 007 stays text in an id, and an ignored column may hold anything.
	Columns model.Columns
	Limits  model.Limits

	BatchRows int       // in each batch but the last; 0 is a few thousand, or fewer if rows are wide
	Stdin     io.Reader // what the path "-" reads; default os.Stdin

	Progress func(done, total int64) // in bytes of the file; total is 0 for a pipe
	Warn     func(message string)    // hears of what was left out or looks like a slip
}

// File is a data file that is read once, a batch at a time, in bounded memory.
type File struct {
	name    string
	options FileOptions
	source  source

	// A text format sets rows, and a binary one tables.
	rows   iter.Seq2[model.Rows, error]
	tables iter.Seq2[*Table, error]
}

// Open opens a file of delimited text, Parquet, Arrow IPC or LIBSVM text, perhaps gzipped. Its content
// tells which. Text that is not a long pipe is checked to its end before Open returns.
func Open(path string, options FileOptions) (*File, error) {
	f := &File{name: path, options: options.withDefaults()}
	if path == "-" {
		f.name = "stdin"
	}
	f.source.progress, f.source.passes = f.options.Progress, 1
	err := f.source.open(path, f.options.Stdin)
	if err == nil {
		err = f.start(path)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

func (o FileOptions) withDefaults() FileOptions {
	defaults := model.DefaultSpec()
	if o.Columns.Label == "" {
		o.Columns.Label, o.Columns.ID = defaults.Columns.Label, cmp.Or(o.Columns.ID, defaults.Columns.ID)
	}
	o.Limits.Features = cmp.Or(o.Limits.Features, defaults.Limits.Features)
	o.Limits.DecodedBytes = cmp.Or(o.Limits.DecodedBytes, defaults.Limits.DecodedBytes)
	// A file's own batches are not messages: one may hold the whole table, if it fits in memory.
	o.Limits.MessageRows = max(o.Limits.MessageRows, int(o.Limits.DecodedBytes/8))
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	if o.Progress == nil {
		o.Progress = func(int64, int64) {}
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	return o
}

// batchRows returns the batch size for rows of so many cells.
func (o FileOptions) batchRows(width int) int {
	if o.BatchRows > 0 {
		return o.BatchRows
	}
	return min(4096, max(16, 1<<19/max(1, width)))
}

func (f *File) start(path string) error {
	s, o := &f.source, f.options
	switch format, err := formatOfContent(path, s.head); {
	case err != nil:
		return err
	case format == csvFormat:
		return f.startCSV()
	case format == svmFormat:
		return f.startLIBSVM()
	case format == streamFormat:
		r, err := s.reader()
		f.tables = f.recut(readStream(r, o.Limits))
		return err
	default:
		r, err := s.randomAccess()
		if err != nil {
			return err
		}
		if f.tables = f.recut(readFile(r, r.Size(), o.Limits)); format == parquetFormat {
			f.tables = f.recut(readParquet(r, o))
		}
		return nil
	}
}

// survey returns all of a text file for a first pass, or nil if it can be read only once.
func (f *File) survey() (io.Reader, error) {
	if !f.source.repeatable() {
		return nil, nil
	}
	f.source.passes = 2
	return f.source.reader()
}

func (f *File) startCSV() error {
	whole, err := f.survey()
	if err != nil {
		return err
	}
	warn := func(message string) { f.options.Warn(f.name + ": " + message) }
	layout, err := csv.Survey(f.source.headLines(), whole, f.options.Columns, warn)
	if err != nil {
		return err
	}
	r, err := f.source.reader()
	f.rows = layout.Rows(r, f.options.batchRows(layout.Width()))
	return err
}

func (f *File) startLIBSVM() error {
	whole, err := f.survey()
	if err != nil {
		return err
	}
	if whole == nil {
		whole = bytes.NewReader(f.source.headLines())
	}
	o := f.options
	layout, err := libsvm.Survey(whole, o.Limits.Features)
	if err != nil {
		return err
	}
	r, err := f.source.reader()
	f.rows = layout.Rows(r, o.Columns.Label, o.batchRows(layout.Width()), int64(o.Limits.DecodedBytes))
	return err
}

// Batches yields the file as tables, and stops at the first error. A file with a header
// and no rows gives one empty table.
func (f *File) Batches() iter.Seq2[*Table, error] {
	if f.tables != nil {
		return convert(f.name, f.tables, func(t *Table) (*Table, error) { return t, nil })
	}
	return convert(f.name, f.rows, func(rows model.Rows) (*Table, error) { return FromRows(rows), nil })
}

// Rows is Batches for a caller that only learns from the file.
func (f *File) Rows() iter.Seq2[model.Rows, error] {
	if f.tables != nil {
		return convert(f.name, f.tables, func(t *Table) (model.Rows, error) { return t.Rows(), nil })
	}
	return convert(f.name, f.rows, func(rows model.Rows) (model.Rows, error) { return rows, nil })
}

// Close releases the file. It leaves Stdin open.
func (f *File) Close() error { return f.source.close() }

// convert maps batches, and puts the file's name before an error.
func convert[A, B any](name string, batches iter.Seq2[A, error], change func(A) (B, error)) iter.Seq2[B, error] {
	return func(yield func(B, error) bool) {
		for a, err := range batches {
			var b B
			if err == nil {
				b, err = change(a)
			}
			if err != nil {
				yield(b, fmt.Errorf("%s: %w", name, err))
				return
			}
			if !yield(b, nil) {
				return
			}
		}
	}
}

// recut turns a file's own batches into ones of the size asked for, under the config's spelling of their names.
func (f *File) recut(tables iter.Seq2[*Table, error]) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		var (
			respelled  *header
			parts      []*Table
			held, size int
			sent       bool
		)
		flush := func() bool {
			t, err := concat(parts...)
			if err == nil {
				t = &Table{respelled, t.columns, t.first, t.rows}
			}
			parts, held, sent = nil, 0, true
			return yield(t, err) && err == nil
		}
		for t, err := range tables {
			if err != nil {
				yield(nil, err)
				return
			}
			if respelled == nil {
				respelled, size = respell(t.header, colname.Of(f.options.Columns)), f.options.batchRows(cellsPerRow(t))
				parts = append(parts, t.Slice(0, 0))
			}
			for at := 0; at < t.Len(); {
				n := min(size-held, t.Len()-at)
				parts, held, at = append(parts, t.Slice(at, at+n)), held+n, at+n
				if held == size && !flush() {
					return
				}
			}
		}
		if held > 0 || !sent && parts != nil {
			flush()
		}
	}
}

// cellsPerRow measures a table by its first row.
func cellsPerRow(t *Table) int {
	cells := 0
	for _, c := range t.Slice(0, min(1, t.Len())).Rows().Columns {
		cells += max(1, c.Width)
	}
	return cells
}

func respell(h *header, known colname.Set) *header {
	fields := slices.Clone(h.fields)
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	for i, name := range known.Respell(names) {
		fields[i].name = name
	}
	return newHeader(fields)
}
