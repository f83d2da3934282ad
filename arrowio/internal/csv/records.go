package csv

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes keeps a quote that is never closed from taking the rest of the file into memory.
const maxRowBytes = 16 << 20

var errLongRow = errors.New("a row is longer than 16 MiB: look for a quote (\") that is never closed")

// record is one row of the file. Its cells are trimmed, and valid until the next is read.
type record struct {
	line  int
	cells []string
}

// filled counts the cells that hold something.
func (r record) filled() int {
	n := 0
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// records reads the rows of a file that are not empty.
type records struct {
	text *lineEnds
	csv  *csv.Reader
	line int // of the last row
}

func newRecords(r io.Reader, separator rune) *records {
	text := &lineEnds{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	reader := csv.NewReader(text)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // it would take an empty cell's tab for a space
	return &records{text: text, csv: reader}
}

func (r *records) next() (record, error) {
	for {
		r.text.pending = 0
		cells, err := r.csv.Read()
		if err != nil {
			return record{}, r.explain(err)
		}
		r.line, _ = r.csv.FieldPos(0)
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			return record{r.line, cells}, nil
		}
	}
}

func (r *records) explain(err error) error {
	var parse *csv.ParseError
	switch {
	case errors.Is(err, errLongRow):
		return fmt.Errorf("after line %d: %w", r.line, err)
	case errors.As(err, &parse):
		return fmt.Errorf(`line %d: %w; put the whole cell in quotes, and write each quote inside it as ""`, parse.StartLine, parse.Err)
	}
	return err
}

// checkUTF8 refuses a row that another encoding wrote.
func checkUTF8(r record) error {
	for _, cell := range r.cells {
		if !utf8.ValidString(cell) {
			return fmt.Errorf(`line %d: %q is not UTF-8; save the file as "CSV UTF-8"`, r.line, cell[:min(len(cell), 60)])
		}
	}
	return nil
}

// lineEnds turns CR and CRLF into LF, and bounds the bytes that are read for one row.
type lineEnds struct {
	r       io.Reader
	afterCR bool
	pending int
}

func (l *lineEnds) Read(p []byte) (int, error) {
	if l.pending > maxRowBytes {
		return 0, errLongRow
	}
	n, err := l.r.Read(p)
	l.pending += n
	kept := 0
	for _, c := range p[:n] {
		repeat := c == '\n' && l.afterCR
		l.afterCR = c == '\r'
		if l.afterCR {
			c = '\n'
		}
		if !repeat {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}
