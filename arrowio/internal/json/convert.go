package json

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

var le = binary.LittleEndian

// convert returns a column's cells as kind k. Those that it cannot hold are null.
func (s *scanner) convert(c *column, k kind) columnar.Column {
	out := columnar.Column{Form: forms[k], Len: s.rows}
	if out.Shape == columnar.Variable {
		s.budget.ChargeTexts(s.rows, 0)
	} else {
		s.budget.ChargeCells(s.rows, out.Form)
	}
	switch out.Shape {
	case columnar.Nulls:
		return out
	case columnar.Bits:
		out.Data = make([]byte, columnar.BitmapBytes(s.rows))
	case columnar.Fixed:
		out.Data = make([]byte, s.rows*out.Width)
	default:
		out.Offsets = make([]byte, 4, 4*(s.rows+1))
	}
	var items []float64
	if k == list {
		count := 0
		for _, cell := range c.cells {
			if cell.kind == list {
				count += bytes.Count(s.text[cell.from:cell.to], []byte(",")) + 1
			}
		}
		s.budget.ChargeCells(count, columnar.FloatForm)
		items = make([]float64, 0, count)
	}
	// endCells closes the cells of variable size that come before a row.
	endCells := func(row int) {
		for out.Offsets != nil && len(out.Offsets) < 4*(row+1) {
			out.EndCell(len(out.Data) + len(items))
		}
	}
	if c.tally[k] < s.rows {
		out.Validity = make([]byte, columnar.BitmapBytes(s.rows))
	}
	for _, cell := range c.cells {
		if cell.kind != k && (!k.holds(cell.kind) || cell.kind == blank && out.Shape != columnar.Variable) {
			continue
		}
		row, value := int(cell.row), s.text[cell.from:cell.to]
		endCells(row)
		switch out.Shape {
		case columnar.Bits:
			bitutil.SetBitTo(out.Data, row, value[0] == 't')
		case columnar.Fixed:
			putFixed(out.Data[row*out.Width:], k, value)
		case columnar.List:
			items = appendItems(items, value)
		default:
			before := len(out.Data)
			out.Data = appendText(out.Data, k, value)
			s.budget.ChargeTexts(0, len(out.Data)-before)
		}
		if out.Validity != nil {
			bitutil.SetBit(out.Validity, row)
		}
	}
	endCells(s.rows)
	if k == list {
		out.Children = []columnar.Column{columnar.FloatColumn(items)}
	}
	return out
}

// excerpt returns the start of a cell, for a message.
func (s *scanner) excerpt(c cell) string {
	const shown = 40
	return columnar.ClipText(string(s.text[c.from:min(c.to, c.from+shown)]), shown)
}

func misfit(value string, k kind) string { return value + " stands among " + families[k.family()].name }

func putFixed(dst []byte, k kind, value []byte) {
	switch k {
	case integer:
		n, _ := strconv.ParseInt(string(value), 10, 64)
		le.PutUint64(dst, uint64(n))
	case decimal:
		n, _ := decimal128.FromString(string(value), maxDecimalDigits, 0)
		le.PutUint64(dst, n.LowBits())
		le.PutUint64(dst[8:], uint64(n.HighBits()))
	case float:
		le.PutUint64(dst, math.Float64bits(parseFloat(value)))
	default:
		t, _ := parseTime(value[1 : len(value)-1])
		ticks := t.UnixNano()
		if k == farTime {
			ticks = t.UnixMicro()
		}
		le.PutUint64(dst, uint64(ticks))
	}
}

// parseFloat gives an infinity for a number that is too large, and the model refuses its row.
func parseFloat(number []byte) float64 {
	v, _ := strconv.ParseFloat(string(number), 64)
	return v
}

// appendItems flattens an array of numbers, booleans and nulls.
func appendItems(items []float64, array []byte) []float64 {
	for item := range bytes.SplitSeq(array, []byte(",")) {
		switch item = trimPunctuation(item); {
		case len(item) == 0: // an empty array
		case item[0] == 'n':
			items = append(items, math.NaN())
		case item[0] == 't':
			items = append(items, 1)
		case item[0] == 'f':
			items = append(items, 0)
		default:
			items = append(items, parseFloat(item))
		}
	}
	return items
}

// trimPunctuation takes the brackets and spaces off an item.
func trimPunctuation(item []byte) []byte {
	isPunctuation := func(c byte) bool { return c <= ' ' || c == '[' || c == ']' }
	for len(item) > 0 && isPunctuation(item[0]) {
		item = item[1:]
	}
	for len(item) > 0 && isPunctuation(item[len(item)-1]) {
		item = item[:len(item)-1]
	}
	return item
}

func appendText(dst []byte, k kind, value []byte) []byte {
	switch {
	case k == source && value[0] == '[':
		return appendCompact(dst, value) // a line break would split the row when it is written
	case k != source && value[0] == '"':
		return appendUnquoted(dst, value)
	}
	return append(dst, value...)
}

func appendCompact(dst, array []byte) []byte {
	compact, _ := jsontext.AppendFormat(dst, array, jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	return compact
}
