package csv

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// body yields the data rows: those below the header, less repeats of it and a last row of totals.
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
			case l.repeatsHeader(row):
				continue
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

// repeatsHeader finds the seams of files that were joined end to end.
func (l *Layout) repeatsHeader(row record) bool {
	return len(row.cells) > 1 && len(row.cells) == len(l.header.cells) && slices.Equal(row.cells[1:], l.header.cells[1:]) &&
		(row.cells[0] == l.header.cells[0] || row.cells[0] == "\ufeff"+l.header.cells[0])
}

var totalsWord = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)

func (l *Layout) isTotals(row record) bool {
	first := row.cells[0]
	return len(first) >= len("sum") && first[0] >= 'A' && row.filled() < l.header.filled() && totalsWord.MatchString(first)
}

// fit checks a row against the header. Empty cells at the end of either do not count.
func (l *Layout) fit(row record) (record, error) {
	want := len(l.header.cells)
	if n := len(row.cells); n != want {
		extra, hint := record{cells: l.header.cells[min(n, want):]}, "a missing value still needs its separator"
		if n > want {
			extra, hint = record{cells: row.cells[want:]}, fmt.Sprintf("put quotes around a cell that holds %q", l.separator)
		}
		if extra.filled() > 0 {
			return row, fmt.Errorf("line %d, which starts with %s, has %s, but the header on line %d has %d; %s",
				row.line, quote(row.cells[0]), english.Plural(n, "cell", ""), l.header.line, want, hint)
		}
		row.cells = append(row.cells, make([]string, max(0, want-n))...)[:want]
	}
	return row, checkUTF8(row)
}
