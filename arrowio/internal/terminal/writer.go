// Package terminal writes tables as aligned columns, for a person to read.
package terminal

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/rivo/uniseg"

	"github.com/hinge/hinge/arrowio/internal/output"
)

const (
	maxColumnWidth = 60 // longer text runs past its column; longer lists and structs are cut
	minNumberWidth = 7  // kept for a number from the start, so that columns seldom grow
)

// NewWriter returns a Writer of aligned columns. It leaves errors to out, which must keep them as a bufio.Writer does.
func NewWriter(out io.Writer) output.Writer { return &writer{out: out} }

// writer aligns columns without seeing the rows to come. Columns only ever grow,
// and the header is printed again when they have.
type writer struct {
	out    io.Writer
	header []string
	widths []int
	right  []bool
}

func (w *writer) Write(record arrow.Record) error {
	header := output.ColumnNames(record)
	for c, name := range header {
		header[c] = printable(name)
	}
	changed, first := !slices.Equal(header, w.header), w.header == nil
	if changed {
		w.start(header, record)
	}
	rows := make([][]string, record.NumRows())
	for i := range rows {
		rows[i] = make([]string, len(header))
		for c, column := range record.Columns() {
			rows[i][c] = cellText(column, i)
			width := min(uniseg.StringWidth(rows[i][c]), maxColumnWidth)
			if width > w.widths[c] && (c < len(header)-1 || w.right[c]) {
				w.widths[c], changed = width, true
			}
		}
	}
	if changed {
		if !first {
			fmt.Fprintln(w.out)
		}
		w.line(header)
	}
	for _, row := range rows {
		w.line(row)
	}
	return nil
}

func (w *writer) start(header []string, record arrow.Record) {
	w.header, w.widths, w.right = header, make([]int, len(header)), make([]bool, len(header))
	for c, name := range header {
		w.widths[c] = uniseg.StringWidth(name)
		w.right[c] = output.IsNumber(record.Column(c).DataType())
		if w.right[c] {
			w.widths[c] = max(w.widths[c], minNumberWidth)
		}
	}
}

func (w *writer) line(cells []string) {
	var line strings.Builder
	for c, cell := range cells {
		padding := strings.Repeat(" ", max(0, w.widths[c]-uniseg.StringWidth(cell)))
		if w.right[c] {
			line.WriteString(padding + cell + "  ")
		} else {
			line.WriteString(cell + padding + "  ")
		}
	}
	fmt.Fprintln(w.out, strings.TrimRight(line.String(), " "))
}

func (*writer) Close() error { return nil }

// cellText is a cell as a person wants to see it, which may be less than all of it.
func cellText(column arrow.Array, i int) string {
	if output.IsNull(column, i) {
		return "-"
	}
	switch c := column.(type) {
	case *array.Float64:
		return rounded(c.Value(i))
	case *array.Float32:
		return rounded(float64(c.Value(i)))
	case *array.Timestamp:
		return c.Value(i).ToTime(c.DataType().(*arrow.TimestampType).Unit).UTC().Format("2006-01-02T15:04:05.000Z")
	case interface{ Value(int) []byte }:
		if !output.IsUUID(column.DataType()) {
			return "(" + strconv.Itoa(len(c.Value(i))) + " bytes)"
		}
	case *array.Struct, array.ListLike:
		if text := []rune(printable(output.CellText(column, i))); len(text) > maxColumnWidth {
			return string(text[:maxColumnWidth-1]) + "…"
		}
	}
	return printable(output.CellText(column, i))
}

// Below minRounded the decimals would all be zero, and from maxRounded a float64 has none.
const (
	decimals   = 4
	minRounded = 1e-4
	maxRounded = 1e15
)

func rounded(v float64) string {
	if size := math.Abs(v); size != 0 && (size < minRounded || size >= maxRounded) {
		return strconv.FormatFloat(v, 'e', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// printable spells out what would move the cursor, change colours or reverse the text.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range strings.ToValidUTF8(text, string(utf8.RuneError)) {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
