package arrowio

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/internal/setting"
)

// Writer writes tables, one after another, as one output.
type Writer struct {
	out    *bufio.Writer
	format recordWriter
}

// recordWriter is one output format. Errors of the destination surface when the Writer flushes.
type recordWriter interface {
	write(arrow.Record) error
	close() error
}

// NewWriter returns a Writer for a format: csv, tsv, json (an object a line), table (aligned, for a
// terminal), arrow (an IPC file) or parquet. The last two need the same columns in every table.
func NewWriter(w io.Writer, format string) (*Writer, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	writer := &Writer{out: out}
	switch strings.ToLower(format) {
	case "csv":
		writer.format = newCSVWriter(out, ',')
	case "tsv":
		writer.format = newCSVWriter(out, '\t')
	case "json":
		writer.format = jsonWriter{out}
	case "table":
		writer.format = &terminalWriter{out: out}
	case "arrow":
		writer.format = &typedWriter{out: out, start: startArrow}
	case "parquet":
		writer.format = &typedWriter{out: out, start: startParquet}
	default:
		known := []string{"csv", "tsv", "json", "table", "arrow", "parquet"}
		return nil, fmt.Errorf("unknown format %q; %s", format, setting.Suggest(format, known))
	}
	return writer, nil
}

// FormatOf returns the format for NewWriter that a file name's extension asks for.
func FormatOf(path string) (string, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".csv", ".tsv", ".json", ".arrow", ".parquet":
		return extension[1:], nil
	case ".jsonl", ".ndjson":
		return "json", nil
	case ".feather", ".ipc":
		return "arrow", nil
	}
	return "", fmt.Errorf("the name %s does not say what format to write; end it in .csv, .tsv, .json, .arrow or .parquet", path)
}

// Write adds a table's rows. In the text formats they have reached the destination when it returns.
func (w *Writer) Write(t *Table) error {
	record, err := t.record()
	if err != nil {
		return err
	}
	if err := w.format.write(record); err != nil {
		return err
	}
	return w.out.Flush()
}

// Close ends the output. It does not close the destination.
func (w *Writer) Close() error {
	if err := w.format.close(); err != nil {
		return err
	}
	return w.out.Flush()
}

func fieldNames(record arrow.Record) []string {
	names := make([]string, record.NumCols())
	for i := range names {
		names[i] = record.ColumnName(i)
	}
	return names
}
