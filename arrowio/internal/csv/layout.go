// Package csv reads delimited text as people and spreadsheets save it, and writes it.
//
// A file is read twice. Survey finds its separator, its header and the kind of each column, and refuses
// what is ambiguous. Then Layout.Rows turns cells into values. So a column has one kind from the first
// row to the last, whatever the batch size.
package csv

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/input"
)

// Layout is how one file is to be read.
type Layout struct {
	separator rune
	header    record
	unitsLine int // 0 if no row of units follows the header
	rowNames  int // 1 if the rows start with a cell that the header lacks, else 0
	columns   []column
	missing   missingWords
	file      context
}

// Survey works out the Layout of a file that starts with head. It reads all of the file from whole; if that
// is nil, as for a pipe, head alone decides, and must end at the end of a line.
func Survey(head []byte, whole io.Reader, options input.Options) (*Layout, error) {
	roles, warn := options.Columns, options.Warn
	known := colname.Of(roles)
	separator, sample := findSeparator(head, known)
	at, err := findHeader(sample, known)
	if err != nil {
		return nil, err
	}
	l := &Layout{separator: separator, header: sample[at]}
	l.file = context{separator: separator, complete: whole != nil, maxFeatures: options.Limits.Features, warn: warn}
	names, err := columnNames(l.header, known)
	if err != nil {
		return nil, err
	}
	if at > 0 {
		warn(fmt.Sprintf("line %d is taken as the header; what stands above it is left out", l.header.line))
	}
	below := sample[at+1:]
	if len(below) > 0 && isUnits(below[0], below[1:]) {
		l.unitsLine, below = below[0].line, below[1:]
		warn(fmt.Sprintf("line %d is taken as a row of units, and is left out", l.unitsLine))
	}
	if hasRowNames(l.header, below, known) {
		l.rowNames, names = 1, slices.Insert(names, 0, "")
		if first := below[0].cells[0]; first != "1" && first != "0" { // which R and pandas number from
			warn(fmt.Sprintf("the header has one name fewer than the rows have cells, so their first, such as %s, is taken as a row name", input.Quote(first)))
		}
	}
	l.columns = make([]column, len(names))
	tallies, err := l.count(head, whole)
	if err != nil {
		return nil, err
	}
	for i := range tallies {
		if tallies[i].isNumeric() && names[i] != roles.ID {
			l.file.marks |= tallies[i].marks()
		}
	}
	for i, name := range names {
		c := column{name: name, index: i == 0 && (name == "" || name == "Unnamed: 0" || name == "...1")}
		if name == "" && tallies[i].values() > 0 {
			c.name = "column " + strconv.Itoa(i+1)
		}
		if c.name != "" {
			c.role = roleOf(c.name, roles)
			c.role.unused = c.role.unused || c.index && !c.role.named
			if err := c.decide(&tallies[i], l.file); err != nil {
				return nil, err
			}
		}
		l.columns[i] = c
	}
	return l, nil
}

// count tallies the cells of each column.
func (l *Layout) count(head []byte, whole io.Reader) ([]tally, error) {
	warn := l.file.warn
	if whole == nil {
		whole, warn = bytes.NewReader(head), func(string) {}
	}
	tallies := make([]tally, len(l.columns))
	for row, err := range l.body(whole, warn) {
		if err != nil {
			if !l.file.complete && errors.Is(err, csv.ErrQuote) {
				break // the head may end inside a quoted cell; if not, Rows reports it
			}
			return nil, err
		}
		for i, cell := range row.cells {
			tallies[i].add(row.line, cell)
		}
	}
	return tallies, nil
}
