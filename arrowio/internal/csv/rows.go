package csv

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// Rows reads the surveyed file from its start, size rows at a time. A file with no rows
// gives one empty batch, which names its columns.
func (l *Layout) Rows(r io.Reader, size int) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		warn := l.file.warn
		if l.file.complete {
			warn = func(string) {} // the survey has said it
		}
		batch, first := l.newBatch(0), true
		for row, err := range l.body(r, warn) {
			if err == nil {
				err = l.appendRow(&batch, row)
			}
			if err != nil {
				yield(model.Rows{}, err)
				return
			}
			if batch.Len == size {
				if !yield(l.finish(batch), nil) {
					return
				}
				batch, first = l.newBatch(size), false
			}
		}
		if batch.Len > 0 || first {
			yield(l.finish(batch), nil)
		}
	}
}

// Width returns the number of values in a row.
func (l *Layout) Width() int {
	width := 0
	for _, c := range l.columns {
		width += max(1, c.width)
	}
	return width
}

var typeNames = map[model.Kind]string{
	model.Empty: "empty", model.Int: "whole numbers", model.Float: "numbers",
	model.Bool: "true or false", model.Text: "text", model.Timestamp: "dates", model.List: "lists of numbers",
}

// newBatch makes room for so many rows.
func (l *Layout) newBatch(rows int) model.Rows {
	batch := model.Rows{Columns: make([]model.Column, len(l.columns))}
	for i, c := range l.columns {
		batch.Columns[i] = model.Column{Name: c.name, Kind: c.kind, Width: c.width, Type: typeNames[c.kind], Index: c.index}
		input.Reserve(&batch.Columns[i], rows)
	}
	return batch
}

func (l *Layout) finish(batch model.Rows) model.Rows {
	l.missing.report(l.file.warn)
	batch.Columns = slices.DeleteFunc(batch.Columns, func(c model.Column) bool { return c.Name == "" })
	input.DropUnusedNulls(batch)
	return batch
}

func (l *Layout) appendRow(batch *model.Rows, row record) error {
	for i, cell := range row.cells {
		c, to := &l.columns[i], &batch.Columns[i]
		if c.kind == model.Empty && !isMissing(cell) && !isPlaceholder(cell) && !isEmptyList(cell) {
			if err := l.decideLate(i, to, row); err != nil {
				return err
			}
		}
		if c.open {
			if err := c.settle(row.line, cell, l.file); err != nil {
				return err
			}
		}
		switch {
		case c.appendValue(to, cell):
			to.Null = append(to.Null, false)
		case isMissing(cell) || isPlaceholder(cell):
			if cell != "" && !c.role.unused && (c.kind == model.Text || c.role.label) {
				l.missing.add(row.line, c.name, cell)
			}
			input.AppendNull(to)
		case isEmptyList(cell) || c.role.unused && !c.role.kept && !c.role.id:
			input.AppendNull(to)
		case c.kind == model.List:
			return c.mismatch(row.line, cell, fmt.Sprintf("lists of %d numbers", c.width))
		default:
			return c.mismatch(row.line, cell, typeNames[c.kind])
		}
	}
	batch.Len++
	return nil
}

// decideLate gives a kind to a column that was empty as far as a survey of a pipe could see.
func (l *Layout) decideLate(i int, to *model.Column, row record) error {
	c := &l.columns[i]
	if c.name == "" {
		return fmt.Errorf("line %d has %s in column %d, which has no name in the header", row.line, input.Quote(row.cells[i]), i+1)
	}
	var t tally
	t.add(row.line, row.cells[i])
	if err := c.decide(&t, l.file); err != nil {
		return err
	}
	rows := len(to.Null)
	to.Kind, to.Width, to.Type, to.Null = c.kind, c.width, typeNames[c.kind], nil
	for range rows {
		input.AppendNull(to)
	}
	return nil
}

// settle lets a cell choose the decimal mark or the order of dates that a pipe's head left open.
func (c *column) settle(line int, cell string, file context) error {
	var t tally
	t.add(line, cell)
	trial := *c
	trial.role.named = true // it is too late to fall back on text
	var err error
	switch {
	case c.kind == model.Timestamp && t.dates.count > 0:
		err = trial.decideDate(&t, file)
	case c.kind != model.Timestamp && t.numbers.count > 0:
		err = trial.decideNumber(&t, file)
	}
	c.mark, c.order, c.open = trial.mark, trial.order, trial.open
	if c.role.unused && !c.role.kept {
		return nil
	}
	return err
}

// appendValue adds a cell to its column, if it holds a value of the column's kind.
func (c *column) appendValue(to *model.Column, cell string) bool {
	var n int64
	var ok bool
	switch c.kind {
	case model.Float:
		v, ok := number(cell, c.mark)
		if ok {
			to.Floats = append(to.Floats, v)
		}
		return ok
	case model.Text:
		ok = cell != "" && (c.verbatim || !isMissing(cell))
		if ok {
			// A cell shares its memory with its whole line, which a window must not keep alive.
			to.Texts = append(to.Texts, strings.Clone(input.Normalize(cell)))
		}
		return ok
	case model.List:
		values, ok := appendList(to.Floats, cell)
		if ok = ok && len(values) == len(to.Floats)+c.width; ok {
			to.Floats = values
		}
		return ok
	case model.Int:
		n, ok = whole(cell, c.mark)
		ok = ok && (!c.role.id || isInteger(strings.TrimSuffix(cell, ".0")))
	case model.Bool:
		n, ok = boolean(cell)
	case model.Timestamp:
		n, ok = timestamp(cell, c.order)
	}
	if ok {
		to.Ints = append(to.Ints, n)
	}
	return ok
}
