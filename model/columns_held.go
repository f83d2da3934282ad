package model

import (
	"cmp"
	"errors"
	"slices"
	"unique"

	"github.com/hinge/hinge/model/internal/codec"
)

// heldCells are a scored row's cells as they came. Only labelled rows decide the
// features, so a row that would change the schema is read once it has its label.
type heldCells struct {
	header unique.Handle[string] // the names and kinds of its batch's columns, encoded
	cells  string                // encoded
}

// noInputs is the schema of a row whose cells are held.
var noInputs = newSchema(nil, nil, false)

// holder holds the rows of one batch.
type holder struct {
	columns   []Column // Empty for those whose cells cannot matter
	textBytes []int    // of each column: how much of a text can matter
	header    unique.Handle[string]
}

func newHolder(rows Rows, config Columns) (*holder, error) {
	needed, search := map[*Column]bool{}, finder{rows: rows}
	for _, name := range slices.Concat(config.Features, config.Words) {
		needed[search.find(name)] = true
	}
	roles := (&featureChoice{config: config, rows: rows}).roles()
	held := Rows{AbsentIsMissing: rows.AbsentIsMissing, Columns: make([]Column, len(rows.Columns))}
	textBytes := slices.Repeat([]int{maxCategoryBytes}, len(rows.Columns))
	for i := range rows.Columns {
		c := &rows.Columns[i]
		if held.Columns[i].Name = c.Name; config.hasWords(c.Name) {
			textBytes[i] = maxTextBytes
		}
		if _, hasRole := roles[c]; needed[c] || (len(config.Features) == 0 && !hasRole && !config.ignores(c.Name)) {
			if err := c.check(rows.Len); err != nil {
				return nil, err
			}
			if held.Columns[i] = *c; c.isOther() {
				held.Columns[i].Kind = Other
			}
		}
	}
	return &holder{columns: held.Columns, textBytes: textBytes, header: unique.Make(string(codec.Encode(held.codeHeader)))}, nil
}

func (h *holder) hold(row int) *heldCells {
	cells := codec.Encode(func(c *codec.Coder) {
		for i := range h.columns {
			h.columns[i].codeCell(c, row, h.textBytes[i])
		}
	})
	return &heldCells{header: h.header, cells: string(cells)}
}

// heldReader turns held cells into a batch of one row, which is valid until the next.
type heldReader struct {
	header unique.Handle[string]
	rows   Rows
}

var errHeldDamaged = errors.New("its cells were damaged in a checkpoint")

func (r *heldReader) read(held *heldCells) (Rows, error) {
	var err error
	if held.header != r.header {
		r.header, r.rows = held.header, Rows{Len: 1}
		err = codec.Decode([]byte(held.header.Value()), r.rows.codeHeader)
	}
	err = cmp.Or(err, codec.Decode([]byte(held.cells), func(c *codec.Coder) {
		for i := range r.rows.Columns {
			r.rows.Columns[i].codeCell(c, 0, 0)
		}
	}))
	if err != nil {
		*r = heldReader{}
		return Rows{}, errHeldDamaged
	}
	return r.rows, nil
}

func (r *Rows) codeHeader(c *codec.Coder) {
	c.Bool(&r.AbsentIsMissing)
	codec.Slice(c, &r.Columns, 6, func(c *codec.Coder, column *Column) {
		codeStrings(c, &column.Name, &column.Type)
		codeKind(c, &column.Kind, Empty, Int, Float, Bool, Text, List, Timestamp, Other, SparseList)
		c.Bool(&column.Sparse)
		c.Bool(&column.FromZero)
		c.Bool(&column.Index)
		c.Bool(&column.Member)
		c.Bool(&column.FromSubject)
	})
}

// codeCell writes a row's cell, or reads it as the column's only one.
func (c *Column) codeCell(coder *codec.Coder, row, textBytes int) {
	const nullBit, faultBit, writtenBit = 1, 2, 4
	if c.Kind == Empty {
		return
	}
	if coder.Reading() {
		c.clearToOneCell()
	}
	why, faulty := c.Faults[row]
	written := clip(c.asWritten(row), textBytes)
	flags := nullBit*oneIf(c.Null != nil && c.Null[row]) | faultBit*oneIf(faulty) | writtenBit*oneIf(written != "")
	codec.Int(coder, &flags)
	if flags&nullBit == 0 {
		c.codeValue(coder, row, textBytes)
	} else if coder.Reading() {
		c.Null = []bool{true}
	}
	if flags&faultBit != 0 {
		codec.String(coder, &why)
		if coder.Reading() {
			c.Faults = map[int]string{0: why}
		}
	}
	if flags&writtenBit != 0 {
		codec.String(coder, &written)
		if coder.Reading() {
			c.Texts = []string{written}
		}
	}
}

func (c *Column) clearToOneCell() {
	c.Null, c.Faults, c.Texts, c.Width = nil, nil, c.Texts[:0], 0
	switch c.Kind {
	case Int, Bool, Timestamp:
		c.Ints = append(c.Ints[:0], 0)
	case Float:
		c.Floats = append(c.Floats[:0], 0)
	case Text:
		c.Texts = append(c.Texts[:0], "")
	case List:
		c.Floats = nil
	case SparseList:
		c.Entries = &Entries{Starts: []int{0, 0}}
	}
}

func (c *Column) codeValue(coder *codec.Coder, row, textBytes int) {
	switch c.Kind {
	case Int, Bool, Timestamp:
		codec.Int(coder, &c.Ints[row])
	case Float:
		coder.Float(&c.Floats[row])
	case Text:
		text := clip(c.Texts[row], textBytes)
		codec.String(coder, &text)
		if coder.Reading() {
			c.Texts[row] = text
		}
	case List:
		list := c.Floats[row*c.Width:][:c.Width]
		coder.Floats(&list)
		if coder.Reading() {
			c.Floats, c.Width = list, len(list)
		}
	case SparseList:
		places, values := c.Entries.Row(row)
		codec.Int(coder, &c.Width)
		codec.Slice(coder, &places, 1, codec.Int)
		coder.Floats(&values)
		if coder.Reading() {
			c.Entries = &Entries{Starts: []int{0, len(values)}, Places: places, Values: values}
		}
	}
}

// heldHeaders counts the waiting rows that share each header, so that it is paid for and stored once.
type heldHeaders map[unique.Handle[string]]int

// count takes note of cells that come (sign +1) or go (−1), and returns the change in bytes.
func (h heldHeaders) count(held *heldCells, sign int) (bytes int64) {
	size, before := len(held.cells), h[held.header]
	h[held.header] += sign
	if before+sign == 0 {
		delete(h, held.header)
	}
	if before == 0 || before+sign == 0 {
		size += len(held.header.Value())
	}
	return int64(sign * size)
}

// headerTable numbers the headers as a checkpoint meets them.
type headerTable struct {
	list    []unique.Handle[string]
	numbers map[unique.Handle[string]]int
}

func (t *headerTable) code(c *codec.Coder, held *heldCells) {
	number, known := t.numbers[held.header]
	if !known {
		number = len(t.list)
	}
	codec.Int(c, &number)
	if !c.Check(0 <= number && number <= len(t.list), "header") {
		return
	}
	if number == len(t.list) {
		var header string
		if !c.Reading() {
			header = held.header.Value()
		}
		codec.String(c, &header)
		t.list = append(t.list, unique.Make(header))
		t.numbers[t.list[number]] = number
	}
	held.header = t.list[number]
	codec.String(c, &held.cells)
}
