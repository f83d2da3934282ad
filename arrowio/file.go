package arrowio

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/arff"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/csv"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/json"
	"github.com/hinge/hinge/arrowio/internal/libsvm"
	"github.com/hinge/hinge/arrowio/internal/parquet"
	"github.com/hinge/hinge/model"
)

// inputFormats are the formats that Open reads, in the order that input.Detect tries them.
var inputFormats = []input.Format{parquet.Format, ipc.Format, json.Format, arff.Format, libsvm.Format, csv.Format}

// FileOptions say how to read a data file. The zero value reads it as the default config would.
type FileOptions struct {
	// Columns gives the header's names their spelling, and settles what text leaves open:
	// 007 stays text in an id, and an ignored column may hold anything.
	Columns model.Columns
	Limits  model.Limits

	BatchRows int       // in each batch but the last; 0 is a few thousand, or fewer if rows are wide
	Stdin     io.Reader // what the path "-" reads; default os.Stdin

	// PreferSparse reads a LIBSVM file of more than 1,024 features as a model.SparseList.
	// Otherwise only one of more than Limits.Features is, and the rest are a model.List.
	PreferSparse bool

	Progress func(done, total int64) // in bytes of the file; total is 0 for a pipe
	Warn     func(message string)    // hears of what was left out or looks like a slip

	// CheckProgress, if set, hears of the check that Open makes of a text file, and Progress only of the reading after it.
	CheckProgress func(done, total int64)
}

func (o FileOptions) withDefaults() FileOptions {
	defaults := model.DefaultSpec()
	if o.Columns.Label == "" {
		o.Columns.Label, o.Columns.ID = defaults.Columns.Label, cmp.Or(o.Columns.ID, defaults.Columns.ID)
	}
	o.Columns.Text = slices.Concat(o.Columns.Text, o.Columns.Words, slices.Sorted(maps.Keys(o.Columns.FromSubject))) // as a worker has them
	if o.Columns.Key != "" {                                                                                         // 007 is not 7
		o.Columns.Text = append(o.Columns.Text, o.Columns.Key)
	}
	o.Limits.Features = cmp.Or(o.Limits.Features, defaults.Limits.Features)
	o.Limits.DecodedBytes = cmp.Or(o.Limits.DecodedBytes, defaults.Limits.DecodedBytes)
	// A file's own batches are not messages: one may hold the whole table, if it fits in memory.
	o.Limits.MessageRows = max(o.Limits.MessageRows, int(o.Limits.DecodedBytes/columnar.CellBytes))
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

// File is a data file that is read once, a batch at a time, in bounded memory.
type File struct {
	name    string
	source  *input.Source // nil for a folder
	batches input.Batches
}

// Open opens a file of delimited text, JSON, Parquet, Arrow IPC, ARFF or LIBSVM text, perhaps gzipped. Its content
// tells which. Text that is not a long pipe is checked to its end before Open returns.
// A folder is read as one table, of the Parquet files in it.
func Open(path string, options FileOptions) (*File, error) {
	f := &File{name: path}
	if path == "-" {
		f.name = "stdin"
	}
	if err := f.open(path, options.withDefaults()); err != nil {
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *File) open(path string, o FileOptions) (err error) {
	options := input.Options{
		Columns: o.Columns, Limits: o.Limits, BatchRows: o.BatchRows, PreferSparse: o.PreferSparse,
		Warn: func(message string) { o.Warn(f.name + ": " + message) },
	}
	if info, statErr := os.Stat(path); path != "-" && statErr == nil && info.IsDir() {
		f.batches, err = parquet.OpenFolder(path, options, o.Progress)
	} else {
		err = f.openFile(path, o, options)
	}
	if err == nil && f.batches.Tables != nil {
		f.batches.Tables = input.Rebatch(f.batches.Tables, options)
	}
	return err
}

func (f *File) openFile(path string, o FileOptions, options input.Options) error {
	source, err := input.OpenSource(path, o.Stdin, o.Progress, ipc.IsStream)
	if err != nil {
		return err
	}
	source.Checking = o.CheckProgress
	format, err := input.Detect(inputFormats, path, source.Head)
	if err == nil {
		f.batches, err = format.Open(source, options)
	}
	if err != nil {
		source.Close()
		return err
	}
	f.source = source
	return nil
}

// Batches yields the file as tables, and stops at the first error. A file with a header
// and no rows gives one empty table.
func (f *File) Batches() iter.Seq2[*Table, error] {
	if f.batches.Tables != nil {
		return convert(f, f.batches.Tables, func(data columnar.Table) *Table { return &Table{data} })
	}
	return convert(f, f.batches.Rows, FromRows)
}

// Rows is Batches for a caller that only learns from the file.
func (f *File) Rows() iter.Seq2[model.Rows, error] {
	if f.batches.Tables != nil {
		return convert(f, f.batches.Tables, columnar.Table.Rows)
	}
	return convert(f, f.batches.Rows, func(rows model.Rows) model.Rows { return rows })
}

// Close releases the file. It leaves Stdin open.
func (f *File) Close() error {
	if f.source == nil {
		return nil
	}
	return f.source.Close()
}

// explain puts the file's name before an error.
func (f *File) explain(err error) error { return fmt.Errorf("%s: %w", f.name, publicError(err)) }

// convert maps a file's batches, up to the first error.
func convert[From, To any](f *File, batches iter.Seq2[From, error], change func(From) To) iter.Seq2[To, error] {
	return func(yield func(To, error) bool) {
		for batch, err := range batches {
			if err != nil {
				var none To
				yield(none, f.explain(err))
				return
			}
			if !yield(change(batch), nil) {
				return
			}
		}
	}
}
