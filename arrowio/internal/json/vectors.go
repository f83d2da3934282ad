package json

import (
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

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
		switch name, form := member(i), columns[i].Form; {
		case name == "values" && form == forms[list]:
			v.members[0] = i
		case name == "indices" && form == forms[list]:
			v.members[1], fields[1].Type = i, indicesForm.Type
		case (name == "size" || name == "type") && form == forms[integer]:
			v.members, fields = append(v.members, i), append(fields, arrow.Field{Name: name, Type: form.Type})
		case form != forms[null] || !slices.Contains([]string{"indices", "size", "type"}, name):
			return v, false
		}
	}
	isSparks := slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == "type" })
	v.form = columnar.FormOf(arrow.StructOf(fields...), nil).Plain
	return v, v.members[0] >= 0 && (v.members[1] >= 0 || isSparks)
}

// table may keep the slice of columns.
func (s *shape) table(columns []columnar.Column, rows int, budget *columnar.Budget) columnar.Table {
	t := columnar.Table{Header: s.header, Columns: columns, Len: rows, Spare: budget.Spare()}
	if s.vectors == nil {
		return t
	}
	t.Columns = make([]columnar.Column, len(s.sources))
	for i, source := range s.sources {
		t.Columns[i] = columns[source]
		if v, isVector := s.vectors[source]; isVector {
			t.Columns[i] = v.join(columns, rows)
		}
	}
	return t
}

func (v vector) join(columns []columnar.Column, rows int) columnar.Column {
	c := columnar.Column{Form: v.form, Len: rows, Validity: columns[v.members[0]].Validity}
	for i, place := range v.members {
		child := columnar.Column{Form: columnar.NullForm, Len: rows}
		if place >= 0 {
			child = columns[place]
		}
		if i == 1 && place >= 0 {
			child.Form, child.Children = indicesForm, []columnar.Column{wholeNumbers(child.Children[0])}
		}
		c.Children = append(c.Children, child)
	}
	return c
}

// wholeNumbers makes any other number −1, which no index may be.
func wholeNumbers(items columnar.Column) columnar.Column {
	numbers := make([]int64, items.Len)
	for i, v := range arrow.GetData[float64](items.Data) {
		if numbers[i] = -1; v == math.Trunc(v) && v >= 0 {
			numbers[i] = int64(min(v, math.MaxInt32))
		}
	}
	return columnar.NumberColumn(columnar.IntForm, numbers, nil)
}
