package csv

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/output"
)

// NewWriter returns a Writer of comma-separated text.
func NewWriter(out io.Writer) output.Writer { return newWriter(out, ',') }

// NewTabWriter returns a Writer of tab-separated text.
func NewTabWriter(out io.Writer) output.Writer { return newWriter(out, '\t') }

func newWriter(out io.Writer, separator rune) *writer {
	w := &writer{out: csv.NewWriter(out)}
	w.out.Comma = separator
	return w
}

// writer writes a header, then rows. In a followed stream the columns may change: a table that lacks
// some leaves their cells empty, and one that brings new ones gets a new header.
type writer struct {
	out    *csv.Writer
	header []string
}

func (w *writer) Write(record arrow.Record) error {
	names := output.ColumnNames(record)
	positions, ok := w.positionsOf(names)
	if !ok {
		w.header = names
		positions, _ = w.positionsOf(names)
		cells := make([]string, len(names))
		for c, name := range names {
			cells[c] = escapeFormula(name)
		}
		if err := w.out.Write(cells); err != nil {
			return err
		}
	}
	cells := make([]string, len(w.header))
	for i := range int(record.NumRows()) {
		for c, column := range record.Columns() {
			cell := output.CellText(column, i)
			if !output.IsNumber(column.DataType()) {
				cell = escapeFormula(cell)
			}
			cells[positions[c]] = cell
		}
		if err := w.out.Write(cells); err != nil {
			return err
		}
	}
	return w.Close()
}

// positionsOf finds each name in the header, which they must follow in order.
func (w *writer) positionsOf(names []string) ([]int, bool) {
	positions, from := make([]int, len(names)), 0
	for c, name := range names {
		at := slices.Index(w.header[from:], name)
		if at < 0 {
			return nil, false
		}
		positions[c], from = from+at, from+at+1
	}
	return positions, true
}

func (w *writer) Close() error {
	w.out.Flush()
	return w.out.Error()
}

var signedNumber = regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
// A class such as -1 is no formula, and stays as it is.
func escapeFormula(text string) string {
	start := strings.TrimLeft(text, " \t\r\n")
	if strings.IndexAny(start, "=+-@") != 0 || signedNumber.MatchString(text) {
		return text
	}
	return "'" + text
}
