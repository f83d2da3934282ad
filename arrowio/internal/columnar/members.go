package columnar

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// maxMemberName is as for JSON. Each member's name repeats that of its struct.
const maxMemberName = 512

// members is a header with the members of its structs added, and where each lies.
type members struct {
	header *Header
	paths  [][]int // a column, and then children
}

// WithMembers adds each member of a struct as a column named a.b, which is what JSON makes of
// a nested object. They share the struct's cells. A vector stays whole.
func (t Table) WithMembers() Table {
	m := t.members.Get(t.findMembers)
	if m == nil {
		return t
	}
	columns := slices.Grow(slices.Clip(t.Columns), len(m.paths))
	for _, path := range m.paths {
		c := &t.Columns[path[0]]
		for _, child := range path[1:] {
			c = &c.Children[child] // which is null wherever its parent is
		}
		columns = append(columns, *c)
	}
	t.Header, t.Columns = m.header, columns
	return t
}

func (h *Header) findMembers() *members {
	if !slices.ContainsFunc(h.Fields, func(f Field) bool { return f.Shape == Struct }) {
		return nil
	}
	m, fields, taken := &members{}, slices.Clone(h.Fields), map[string]bool{}
	var visit func(name string, f *Form, path []int)
	visit = func(name string, f *Form, path []int) {
		switch {
		case len(name) > maxMemberName:
		case f.Shape == Struct && !f.isVector():
			for i, child := range f.Type.(*arrow.StructType).Fields() {
				visit(name+"."+child.Name, f.ChildForms[i], append(slices.Clip(path), i))
			}
		case !taken[name]:
			taken[name] = true
			fields, m.paths = append(fields, Field{Name: name, Form: f, member: true}), append(m.paths, path)
		}
	}
	for _, f := range h.Fields {
		taken[f.Name] = true
	}
	for i, f := range h.Fields {
		visit(f.Name, f.Form, []int{i})
	}
	m.header = h.WithFields(fields)
	return m
}
