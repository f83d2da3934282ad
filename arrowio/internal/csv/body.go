package csv

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// body yields the data rows: those below the header, less its units, repeats of it, and a last row of totals.
// Each has a cell for every column.
func (l *Layout) body(r io.Reader, warn func(string)) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		rows := newRecords(r, l.separator)
		rows.csv.LazyQuotes = true // a title may hold stray quotes
		var totals record          // held back until it proves to be the last row, or not
		for {
			row, err := rows.next()
			switch {
			case errors.Is(err, io.EOF):
				if totals.cells != nil {
					warn(fmt.Sprintf("line %d is a row of totals, and is left out", totals.line))
				}
				return
			case err != nil:
				yield(row, err)
				return
			case row.line <= l.header.line:
				rows.csv.LazyQuotes = row.line < l.header.line
				continue
			case row.line == l.unitsLine || isSeam(row, l.header):
				continue
			case rows.text.doubtful:
				if err := checkUTF8(row); err != nil {
					yield(row, err)
					return
				}
			}
			if totals.cells != nil && !yield(l.fit(totals)) {
				return
			}
			totals.cells = nil
			if l.isTotals(row) {
				totals = record{row.line, slices.Clone(row.cells)}
			} else if !yield(l.fit(row)) {
				return
			}
		}
	}
}

// isSeam reports whether a row repeats the header, as where files were joined end to end.
func isSeam(row, header record) bool {
	return len(row.cells) > 1 && len(row.cells) == len(header.cells) && slices.Equal(row.cells[1:], header.cells[1:]) &&
		strings.TrimPrefix(row.cells[0], "\ufeff") == header.cells[0]
}

var totalsWord = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)

func (l *Layout) isTotals(row record) bool {
	first := row.cells[0]
	return len(first) >= len("sum") && strings.IndexByte("gGsStT", first[0]) >= 0 && row.filled() < l.header.filled() && totalsWord.MatchString(first)
}

// fit checks a row against the header. Empty cells at the end of either do not count.
func (l *Layout) fit(row record) (record, error) {
	want := len(l.columns)
	if n := len(row.cells); n != want {
		extra, hint := record{cells: l.header.cells[max(0, min(n, want)-l.rowNames):]}, "a missing value still needs its separator"
		if n > want {
			extra, hint = record{cells: row.cells[want:]}, fmt.Sprintf("put quotes around a cell that holds %q", l.separator)
		}
		if extra.filled() > 0 {
			if l.rowNames > 0 {
				hint = "the other rows have one more, a row name; " + hint
			}
			return row, fmt.Errorf("line %d, which starts with %s, has %s, but the header on line %d has %d; %s",
				row.line, input.Quote(row.cells[0]), english.Plural(n, "cell", ""), l.header.line, len(l.header.cells), hint)
		}
		row.cells = append(row.cells, make([]string, max(0, want-n))...)[:want]
	}
	return row, nil
}
