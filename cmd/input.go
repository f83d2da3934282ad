package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/model"
)

// data is a data file being read. It moves a progress bar, and stops when its context ends.
type data struct {
	ctx  context.Context
	file *arrowio.File
	bar  *progress
}

// checking is the bar's title until a file is open, which for text means that it has been read once for faults.
const checking = "checking"

// openData opens a file for a model to read. It starts a progress bar, which takes the given title once the file is checked.
func (a *app) openData(ctx context.Context, path, title string) (*data, error) {
	return a.openWith(ctx, startProgress(checking), path, title, arrowio.FileOptions{PreferSparse: len(a.config.Columns.Keep) == 0}) // a kept list is written as it is read
}

// openWith is openData with a bar of the caller's, who also chooses the size and the form of the batches.
func (a *app) openWith(ctx context.Context, bar *progress, path, title string, options arrowio.FileOptions) (*data, error) {
	options.Columns, options.Limits = a.config.Columns, a.config.Limits
	if stdin, err := os.Stdin.Stat(); path == "-" && err == nil && !stdin.Mode().IsRegular() {
		options.Stdin = interruptible(ctx, os.Stdin)
	}
	options.CheckProgress, options.Progress, options.Warn = bar.set, bar.set, bar.warn
	// Open checks a text file to its end, which Ctrl-C need not wait for.
	d, opened := &data{ctx: ctx, bar: bar}, make(chan error, 1)
	go func() {
		var err error
		d.file, err = arrowio.Open(path, options)
		opened <- err
	}()
	var err error
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		bar.end()
		return nil, err
	}
	bar.next(title)
	return d, nil
}

// interruptible lets Ctrl-C end a read that waits on a quiet pipe.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	return reader
}

func (d *data) close() {
	d.bar.end()
	d.file.Close()
}

func (d *data) batches() iter.Seq2[*arrowio.Table, error] { return until(d.ctx, d.file.Batches()) }

// rows yields the file's rows. If then is not empty, it is the bar's title once they are all read.
func (d *data) rows(then string) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		until(d.ctx, d.file.Rows())(yield)
		if then != "" {
			d.bar.next(then)
		}
	}
}

// until ends a sequence with the context's error.
func until[T any](ctx context.Context, batches iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for batch, err := range batches {
			if err = cmp.Or(ctx.Err(), err); !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

func readModel(path string) (*model.Model, error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		if _, notNumber := strconv.ParseUint(path, 10, 64); notNumber == nil {
			err = fmt.Errorf("%w; for a version on the broker, first save it with `hinge model get %s -o FILE`", err, path)
		}
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	m, err := model.Decode(encoded)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func writeModel(w io.Writer, m *model.Model) error {
	encoded, err := m.MarshalBinary()
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

// adoptColumns makes a data file be read as the model's training data was, so
// that its config need not be given again. The key column is empty for a model with no keys.
func (a *app) adoptColumns(m *model.Model, keyColumn string) {
	columns := &a.config.Columns
	columns.Features, columns.Key = nil, keyColumn
	for _, column := range m.Columns() {
		if column.Features > 0 {
			columns.Features = append(columns.Features, column.Name)
		}
		switch {
		case column.Use == "id" && columns.ID == model.DefaultSpec().Columns.ID:
			columns.ID = column.Name
		case column.Use == "label" && columns.Label == model.DefaultSpec().Columns.Label:
			columns.Label = column.Name
		case column.Use == "weight" && columns.Weight == "":
			columns.Weight = column.Name
		case (column.Use == "text" || column.Use == "words") && !slices.Contains(columns.Text, column.Name):
			columns.Text = append(columns.Text, column.Name)
		}
	}
}

// columnNames lists a file's columns, for an error.
func columnNames(rows model.Rows) string {
	names := make([]string, len(rows.Columns))
	for i, column := range rows.Columns {
		names[i] = column.Name
	}
	return present.Text(present.List(names, 20))
}

// warnAbout tells of the rows that were left out, and of doubtful columns.
func warnAbout(report model.Report) {
	for _, warning := range report.Warnings {
		warn(warning)
	}
	for _, refusal := range report.Refused {
		warn(fmt.Sprintf("left out %s (%s): %s", present.Of(refusal.Count, "row"), refusal.Code, refusal.Reason))
	}
}
