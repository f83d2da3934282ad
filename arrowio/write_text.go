package arrowio

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
)

// jsonWriter writes one object a line.
type jsonWriter struct{ out *bufio.Writer }

func (w jsonWriter) write(record arrow.Record) error {
	var line []byte
	for i := range int(record.NumRows()) {
		line = append(line[:0], '{')
		for c, column := range record.Columns() {
			line = appendMember(line, c, record.ColumnName(c), column, i)
		}
		line = append(line, "}\n"...)
		if _, err := w.out.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (jsonWriter) close() error { return nil }

// csvWriter writes a header, then rows. In a followed stream the columns may change: a table that lacks
// some leaves their cells empty, and one that brings new ones gets a new header.
type csvWriter struct {
	out    *csv.Writer
	header []string
}

func newCSVWriter(out *bufio.Writer, separator rune) *csvWriter {
	w := &csvWriter{out: csv.NewWriter(out)}
	w.out.Comma = separator
	return w
}

func (w *csvWriter) write(record arrow.Record) error {
	names := fieldNames(record)
	places, ok := w.placesOf(names)
	if !ok {
		w.header = names
		places, _ = w.placesOf(names)
		cells := make([]string, len(names))
		for c, name := range names {
			cells[c] = defuse(name)
		}
		if err := w.out.Write(cells); err != nil {
			return err
		}
	}
	cells := make([]string, len(w.header))
	for i := range int(record.NumRows()) {
		for c, column := range record.Columns() {
			cell := cellText(column, i)
			if !isNumberType(column.DataType()) {
				cell = defuse(cell)
			}
			cells[places[c]] = cell
		}
		if err := w.out.Write(cells); err != nil {
			return err
		}
	}
	return w.close()
}

// placesOf finds each name in the header, which they must follow in order.
func (w *csvWriter) placesOf(names []string) ([]int, bool) {
	places, from := make([]int, len(names)), 0
	for c, name := range names {
		at := slices.Index(w.header[from:], name)
		if at < 0 {
			return nil, false
		}
		places[c], from = from+at, from+at+1
	}
	return places, true
}

func (w *csvWriter) close() error {
	w.out.Flush()
	return w.out.Error()
}

var signedNumber = regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// defuse puts an apostrophe before text that a spreadsheet would run as a formula.
// A class such as -1 is no formula, and stays as it is.
func defuse(text string) string {
	start := strings.TrimLeft(text, " \t\r\n")
	if strings.IndexAny(start, "=+-@") != 0 || signedNumber.MatchString(text) {
		return text
	}
	return "'" + text
}
