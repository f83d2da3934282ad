package arff

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// cell is a value that a row spells out.
type cell struct {
	attribute int
	value
}

// check reads a whole file for its faults, in a time that goes by its bytes however sparse it is.
func check(r io.Reader, options input.Options) error {
	options.Warn = func(string) {} // the second reading says it
	f, err := newFile(r, options)
	for err == nil {
		err = f.nextRow()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// batches yields size rows at a time. A file with no rows gives one empty batch, which names its columns.
func (f *file) batches(size int) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		for room, more := 0, true; more; room = size {
			batch, err := f.readBatch(size, room)
			if more = err == nil; !more && !errors.Is(err, io.EOF) {
				yield(model.Rows{}, err)
				return
			}
			if (batch.Len > 0 || room == 0) && !yield(batch, nil) {
				return
			}
		}
	}
}

var typeNames = map[model.Kind]string{model.Int: "whole numbers", model.Float: "numbers", model.Text: "text", model.Timestamp: "dates"}

// readBatch returns io.EOF with the last rows.
func (f *file) readBatch(size, room int) (batch model.Rows, err error) {
	batch.Columns = make([]model.Column, len(f.attributes))
	for i, a := range f.attributes {
		batch.Columns[i] = model.Column{Name: a.name, Kind: a.kind, Type: typeNames[a.kind]}
		input.Reserve(&batch.Columns[i], room)
	}
	for ; batch.Len < size; batch.Len++ {
		if err = f.nextRow(); err != nil {
			break
		}
		cells := f.cells
		for i := range f.attributes {
			a := &f.attributes[i]
			v := a.omitted
			if len(cells) > 0 && cells[0].attribute == i {
				v, cells = cells[0].value, cells[1:]
			}
			a.appendTo(&batch.Columns[i], v)
		}
	}
	input.DropUnusedNulls(batch)
	return batch, err
}

// nextRow fills f.cells, in the order of the attributes. It returns io.EOF after the last row.
func (f *file) nextRow() error {
	if err := f.next(); err != nil {
		return err
	}
	f.cells = f.cells[:0]
	read := f.readDense
	if f.tokens[0].is("{") {
		read = f.readSparse
	}
	rest, err := read(f.tokens)
	if err == nil && len(rest) > 0 {
		err = f.readWeight(rest)
	}
	if err != nil {
		return f.explain(err)
	}
	return nil
}

func (f *file) add(attribute int, t token) error {
	v, err := f.attributes[attribute].read(t)
	f.cells = append(f.cells, cell{attribute, v})
	return err
}

// readDense reads a row such as 1.5, red, ?, and returns what follows it.
func (f *file) readDense(tokens []token) (rest []token, err error) {
	n := slices.IndexFunc(tokens, token.isBrace)
	if n < 0 {
		n = len(tokens)
	}
	if n != f.declared {
		hint := "write ? for a missing value, and put quotes around one that holds %"
		switch {
		case tokens[0].is("@relation"):
			return nil, errors.New("a second header starts here; join the files' rows under one")
		case n > f.declared:
			hint = "put quotes around a value that holds a space or a comma"
		}
		return nil, fmt.Errorf("the row has %s, but the header declares %s; %s", english.Plural(n, "value", ""), english.Plural(f.declared, "attribute", ""), hint)
	}
	for i, t := range tokens[:n] {
		if err := f.add(i, t); err != nil {
			return nil, err
		}
	}
	return tokens[n:], nil
}

// readSparse reads a row such as {0 1.5, 7 red}, and returns what follows it.
func (f *file) readSparse(tokens []token) (rest []token, err error) {
	last := -1
	for rest = tokens[1:]; len(rest) >= 2 && !rest[0].isBrace() && !rest[1].isBrace(); rest = rest[2:] {
		index, err := strconv.Atoi(rest[0].text)
		switch {
		case err != nil || index < 0 || index >= f.declared:
			return nil, fmt.Errorf("%s is no index; the attributes count from 0 to %d", input.Quote(rest[0].text), f.declared-1)
		case index <= last:
			return nil, fmt.Errorf("index %d comes after %d; put them in ascending order", index, last)
		}
		if err := f.add(index, rest[1]); err != nil {
			return nil, err
		}
		last = index
	}
	if len(rest) == 0 || !rest[0].is("}") {
		return nil, errors.New("a sparse row is pairs of an index and a value between braces, as in {0 1.5, 7 red}")
	}
	return rest[1:], nil
}

// readWeight reads the {2.5} that may end a row.
func (f *file) readWeight(tokens []token) error {
	if len(tokens) != 3 || !tokens[0].is("{") || !tokens[2].is("}") {
		return fmt.Errorf("%s follows the row's values, where only a weight such as {2} may stand", input.Quote(tokens[0].text))
	}
	switch weight, ok := parseNumber(tokens[1].text); {
	case !ok || weight < 0 || math.IsNaN(weight) || math.IsInf(weight, 0):
		return fmt.Errorf("the weight %s is not a number from 0 up", input.Quote(tokens[1].text))
	case len(f.attributes) > f.declared:
		f.cells = append(f.cells, cell{f.declared, value{number: weight}})
	case weight != 1:
		return fmt.Errorf("the row has the weight {%s}; to use the weights, set columns.weight to a name that no attribute has, such as row_weight", tokens[1].text)
	}
	return nil
}
