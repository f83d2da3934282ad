package json

import (
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

var indicesForm = columnar.FormOf(arrow.ListOf(arrow.PrimitiveTypes.Int64), nil).Plain

// vector is the columns that the scanner has made of an object such as {"size": 9, "indices": [2], "values": [0.5]}.
type vector struct {
	form    *columnar.Form
	members []int // their places: values first, and then indices, which is −1 if every row is dense
}

// shape says how the scanner's columns become a table's. Each is one of those, but that a vector's become a struct, as in Arrow.
type shape struct {
	header  *columnar.Header
	sources []int
	vectors map[int]vector // by the place of their values
}

func shapeOf(name func(int) string, columns []columnar.Column) *shape {
	s, objects := &shape{}, map[string][]int{}
	for i := range columns {
		if dot := strings.LastIndexByte(name(i), '.'); dot > 0 {
			objects[name(i)[:dot]] = append(objects[name(i)[:dot]], i)
		}
	}
	taken, vectorNames := map[int]bool{}, map[string]bool{}
	for object, places := range objects {
		if v, ok := vectorOf(places, func(i int) string { return name(i)[len(object)+1:] }, columns); ok {
			if s.vectors == nil {
				s.vectors = map[int]vector{}
			}
			s.vectors[v.members[0]], vectorNames[object] = v, true
			for _, i := range places {
				taken[i] = true
			}
		}
	}
	var fields []columnar.Field
	for i, c := range columns {
		field := columnar.Field{Name: name(i), Form: c.Form}
		if v, isVector := s.vectors[i]; isVector {
			field = columnar.Field{Name: strings.TrimSuffix(name(i), ".values"), Form: v.form}
		} else if taken[i] || vectorNames[name(i)] { // the last is where the vector is null
			continue
		}
		fields, s.sources = append(fields, field), append(s.sources, i)
	}
	s.header = &columnar.Header{Fields: fields, AbsentIsMissing: true}
	return s
}

func vectorOf(places []int, member func(int) string, columns []columnar.Column) (v vector, ok bool) {
	v.members = []int{-1, -1}
	fields := []arrow.Field{{Name: "values", Type: forms[list].Type}, {Name: "indices", Type: arrow.Null}}
	for _, i := range places {
		switch name, form := member(i), commonest(&columns[i]).Form; {
		case name == "values" && form == forms[list]:
			v.members[0] = i
		case name == "indices" && form == forms[list]:
			v.members[1], fields[1].Type = i, indicesForm.Type
		case (name == "size" || name == "type") && (form == forms[integer] || form == forms[float]): // a pipe's numbers are all floats
			v.members, fields = append(v.members, i), append(fields, arrow.Field{Name: name, Type: columnar.IntForm.Type})
		case form != forms[null] || !slices.Contains([]string{"indices", "size", "type"}, name):
			return v, false
		}
	}
	isSparks := slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == "type" })
	v.form = columnar.FormOf(arrow.StructOf(fields...), nil).Plain
	return v, v.members[0] >= 0 && (v.members[1] >= 0 || isSparks)
}

// commonest returns a column without the cells of its rarer kinds, so that one bad vector does not unmake the others.
func commonest(c *columnar.Column) *columnar.Column {
	if c.Source != nil && c.Source.Commonest != nil {
		return c.Source.Commonest
	}
	return c
}

// table may keep the slice of columns. It charges for the padding of lists, which a vector's do not get.
func (s *shape) table(columns []columnar.Column, rows int, budget *columnar.Budget) columnar.Table {
	t := columnar.Table{Header: s.header, Columns: columns, Len: rows}
	if s.vectors != nil {
		t.Columns = make([]columnar.Column, len(s.sources))
		for i, source := range s.sources {
			t.Columns[i] = columns[source]
			if v, isVector := s.vectors[source]; isVector {
				t.Columns[i] = v.join(columns, rows)
			}
		}
	}
	for i := range t.Columns {
		budget.ChargePadding(commonest(&t.Columns[i]))
	}
	t.Spare = budget.Spare()
	return t
}

func (v vector) join(columns []columnar.Column, rows int) columnar.Column {
	c := columnar.Column{Form: v.form, Children: []columnar.Column{*commonest(&columns[v.members[0]]), {Form: columnar.NullForm, Len: rows}}}
	if place := v.members[1]; place >= 0 {
		c.Children[1] = indicesOf(&columns[place])
	}
	for _, place := range v.members[2:] {
		c.Children = append(c.Children, wholeNumbers(commonest(&columns[place])))
	}
	for row := range rows {
		c.CountCells(1, slices.ContainsFunc(c.Children, func(member columnar.Column) bool { return !member.Null(row) }))
	}
	return c
}

// indicesOf makes a cell of another kind an empty list, which the row's values show to be wrong.
// As a null it would pass for the indices of a dense vector.
func indicesOf(c *columnar.Column) columnar.Column {
	indices := *commonest(c)
	indices.Form, indices.Children = indicesForm, []columnar.Column{wholeNumbers(&indices.Children[0])}
	if c.Source != nil && len(c.Source.Faults) > 0 {
		indices.Validity = slices.Clone(indices.Validity)
		for row := range c.Source.Faults {
			bitutil.SetBit(indices.Validity, row)
		}
	}
	return indices
}

// wholeNumbers returns numbers as int64. A fraction becomes −1, which no index or size may be.
func wholeNumbers(c *columnar.Column) columnar.Column {
	if c.Form == columnar.IntForm {
		return *c
	}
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
