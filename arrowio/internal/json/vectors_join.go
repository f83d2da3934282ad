package json

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/output"
)

var indicesForm = columnar.FormOf(arrow.ListOf(arrow.PrimitiveTypes.Int64), nil).Plain

// vectorForms has the struct that each sort of vector becomes, as in Arrow.
var vectorForms = func() map[vector]*columnar.Form {
	all := map[vector]*columnar.Form{}
	for _, v := range []vector{{false, false}, {false, true}, {true, false}, {true, true}} {
		fields := []arrow.Field{{Name: "values", Type: forms[list].Type}, {Name: "indices", Type: indicesForm.Type}}
		if v.hasType {
			fields = append(fields, arrow.Field{Name: "type", Type: columnar.IntForm.Type})
		}
		if v.hasSize {
			fields = append(fields, arrow.Field{Name: "size", Type: columnar.IntForm.Type})
		}
		all[v] = columnar.FormOf(arrow.StructOf(fields...), nil).Plain
	}
	return all
}()

// code stands for a vector in a schema, as a kind does for another column.
func (v vector) code() kind {
	code := kinds
	if v.hasSize {
		code++
	}
	if v.hasType {
		code += 2
	}
	return code
}

// joinVector makes one column of a vector's parts.
func (s *scanner) joinVector(name string, v vector, parts []*column) columnar.Column {
	var values, indices, sizes, types column
	out, faults, anyDense := columnar.Column{Form: vectorForms[v]}, map[int]string{}, false
	for row, r := range s.vectorRows(name, parts) {
		switch {
		case r.fault != "":
			s.budget.ChargeTexts(1, 0)
			faults[row] = r.fault
			// Indices with no values keep the row faulty in a copy of the cells, which has no Source.
			r = vectorRow{indices: &cell{row: int32(row), kind: list}}
		case r.dense != nil:
			r, anyDense = vectorRow{values: r.dense}, true
		}
		values.keep(r.values)
		indices.keep(r.indices)
		sizes.keep(r.size)
		types.keep(r.sparkType)
		out.CountCells(1, r != vectorRow{})
	}
	out.Children = []columnar.Column{s.convert(&values, list), s.convert(&indices, list)}
	places := &out.Children[1]
	places.Form, places.Children[0] = indicesForm, wholeNumbers(places.Children[0])
	if v.hasType {
		out.Children = append(out.Children, wholeNumbers(s.convert(&types, float)))
	}
	if v.hasSize {
		out.Children = append(out.Children, wholeNumbers(s.convert(&sizes, float)))
	}
	if len(faults) > 0 || anyDense {
		cells := out
		out.Source = &columnar.Source{Written: s.writtenVectors(name, parts), Commonest: &cells, Faults: faults}
	}
	return out
}

// keep adds a cell, unless it is nil.
func (c *column) keep(value *cell) {
	if value != nil {
		c.cells = append(c.cells, *value)
		c.tally[value.kind]++
	}
}

// writtenVectors puts each row's JSON together again, so that an odd one is sent on or kept with its oddity.
func (s *scanner) writtenVectors(name string, parts []*column) columnar.Column {
	plain, members := make([]string, s.rows), make([][]byte, s.rows)
	for _, c := range parts {
		var key []byte
		if c.name != name {
			key = append(output.AppendJSONString([]byte{','}, []byte(c.name[len(name)+1:])), ':')
		}
		for _, cell := range c.cells {
			value := appendText(nil, source, s.text[cell.from:cell.to])
			if key == nil {
				plain[cell.row] = string(value)
				continue
			}
			s.budget.ChargeTexts(0, len(key)) // a nested name is longer here than in the payload
			members[cell.row] = append(append(members[cell.row], key...), value...)
		}
	}
	for row, text := range members {
		if text != nil {
			plain[row] = "{" + string(text[1:]) + "}"
		}
	}
	written := columnar.TextColumn(plain, func(row int) bool { return plain[row] == "" })
	written.Form = columnar.SourceForm
	return written
}

// wholeNumbers returns floats as int64. A fraction becomes −1, which no index or size may be.
func wholeNumbers(c columnar.Column) columnar.Column {
	const far = 1 << 62 // past any index, and within an int64
	numbers := make([]int64, c.Len)
	for i, v := range arrow.GetData[float64](c.Data) {
		numbers[i] = -1
		if v == math.Trunc(v) {
			numbers[i] = int64(min(max(v, -far), far))
		}
	}
	return columnar.Column{Form: columnar.IntForm, Len: c.Len, Validity: c.Validity, Data: arrow.GetBytes(numbers)}
}
