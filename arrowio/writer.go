package arrowio

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/csv"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/json"
	"github.com/hinge/hinge/arrowio/internal/output"
	"github.com/hinge/hinge/arrowio/internal/parquet"
	"github.com/hinge/hinge/arrowio/internal/terminal"
	"github.com/hinge/hinge/internal/setting"
)

// outputFormats are the formats that NewWriter writes, with the file extensions that ask for each.
var outputFormats = []struct {
	name       string
	extensions []string
	newWriter  func(io.Writer) output.Writer
}{
	{"csv", []string{".csv"}, csv.NewWriter},
	{"tsv", []string{".tsv"}, csv.NewTabWriter},
	{"json", []string{".json", ".jsonl", ".ndjson"}, json.NewWriter},
	{"table", nil, terminal.NewWriter},
	{"arrow", []string{".arrow", ".feather", ".ipc"}, ipc.NewWriter},
	{"parquet", []string{".parquet"}, parquet.NewWriter},
}

// writeBytes is enough to make the cost of each system call small.
const writeBytes = 64 << 10

// Writer writes tables, one after another, as one output.
type Writer struct {
	out    *bufio.Writer // keeps an error of the destination until it is flushed
	format output.Writer
}

// NewWriter returns a Writer for a format: csv, tsv, json (an object a line), table (aligned, for a
// terminal), arrow (an IPC file) or parquet. The last two need the same columns in every table.
func NewWriter(w io.Writer, format string) (*Writer, error) {
	name := strings.ToLower(format)
	for _, f := range outputFormats {
		if f.name == name {
			out := bufio.NewWriterSize(w, writeBytes)
			return &Writer{out: out, format: f.newWriter(out)}, nil
		}
	}
	var known []string
	for _, f := range outputFormats {
		known = append(known, f.name)
	}
	return nil, fmt.Errorf("unknown format %q; %s", format, setting.Suggest(format, known))
}

// FormatOf returns the format for NewWriter that a file name's extension asks for.
func FormatOf(path string) (string, error) {
	extension := strings.ToLower(filepath.Ext(path))
	for _, f := range outputFormats {
		if slices.Contains(f.extensions, extension) {
			return f.name, nil
		}
	}
	return "", fmt.Errorf("the name %s does not say what format to write; end it in .csv, .tsv, .json, .arrow or .parquet", path)
}

// Write adds a table's rows. In the text formats they have reached the destination when it returns.
func (w *Writer) Write(t *Table) error {
	record, err := ipc.ToRecord(t.data)
	if err != nil {
		return err
	}
	if err := w.format.Write(record); err != nil {
		return err
	}
	return w.out.Flush()
}

// Close ends the output. It does not close the destination.
func (w *Writer) Close() error {
	if err := w.format.Close(); err != nil {
		return err
	}
	return w.out.Flush()
}
