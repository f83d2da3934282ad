package csv

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hinge/hinge/arrowio/internal/input"
)

var errLongRow = errors.New("a row is longer than 16 MiB: look for a quote (\") that is never closed")

// bufferBytes holds many rows, so that few straddle its end.
const bufferBytes = 64 << 10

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
	text *watchedText
	csv  *csv.Reader
	line int // of the last row

	buffer     *bufio.Reader // which csv reads from, with no buffer of its own
	plainLines int           // that csv has not seen, and so does not count
	lastLine   int           // on which the last row ended
	cells      []string
}

func newRecords(r io.Reader, separator rune) *records {
	text := &watchedText{r: input.Text(r)}
	buffer := bufio.NewReaderSize(text, bufferBytes)
	reader := csv.NewReader(buffer)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // it would take an empty cell's tab for a space
	return &records{text: text, csv: reader, buffer: buffer}
}

func (r *records) next() (record, error) {
	for {
		r.text.pending = 0
		cells, err := r.read()
		if err != nil {
			return record{}, r.explain(err)
		}
		for i, cell := range cells {
			if cell != "" && (!isGraphic(cell[0]) || !isGraphic(cell[len(cell)-1])) {
				cells[i] = strings.TrimSpace(cell)
			}
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			return record{r.line, cells}, nil
		}
	}
}

// read returns the next row's cells. It cuts a line without quotes itself, which is quicker than csv.
func (r *records) read() ([]string, error) {
	buffered, _ := r.buffer.Peek(r.buffer.Buffered())
	end := bytes.IndexByte(buffered, '\n')
	if end < 0 || r.csv.Comma == ' ' || bytes.IndexByte(buffered[:end], '"') >= 0 {
		cells, err := r.csv.Read()
		if err == nil {
			first, _ := r.csv.FieldPos(0)
			last, _ := r.csv.FieldPos(len(cells) - 1)
			r.line, r.lastLine = r.plainLines+first, r.plainLines+last+strings.Count(cells[len(cells)-1], "\n")
		}
		return cells, err
	}
	line, separator, start := string(buffered[:end]), byte(r.csv.Comma), 0
	cells := r.cells[:0]
	for i := range len(line) {
		if line[i] == separator {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	cells = append(cells, line[start:])
	r.cells = cells
	r.plainLines++
	r.lastLine++
	r.line = r.lastLine
	_, err := r.buffer.Discard(end + 1)
	return r.cells, err
}

// isGraphic reports whether a byte is a whole character, and no space.
func isGraphic(c byte) bool { return ' ' < c && c < utf8.RuneSelf }

func (r *records) explain(err error) error {
	var parse *csv.ParseError
	switch {
	case errors.Is(err, errLongRow):
		return fmt.Errorf("after line %d: %w", r.line, err)
	case errors.As(err, &parse):
		return fmt.Errorf(`line %d: %w; put the whole cell in quotes, and write each quote inside it as ""`, r.plainLines+parse.StartLine, parse.Err)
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

// watchedText bounds the bytes that are read for one row, and checks their encoding in bulk.
type watchedText struct {
	r        io.Reader
	pending  int
	doubtful bool // some bytes were not UTF-8, or a read ended inside a character
}

func (w *watchedText) Read(p []byte) (int, error) {
	if w.pending > input.MaxRowBytes {
		return 0, errLongRow
	}
	n, err := w.r.Read(p)
	w.pending += n
	w.doubtful = w.doubtful || !utf8.Valid(p[:n])
	return n, err
}
