package columnar

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// sparkDense is the type of a vector whose values are all written out.
const sparkDense = 1

// isVector reports whether the form is a struct of indices and values, perhaps with the type and size that Spark adds.
func (f *Form) isVector() bool {
	fields, ok := f.Type.(*arrow.StructType)
	if !ok || len(f.ChildForms) > 4 {
		return false
	}
	isNumber := func(f *Form) bool { return f.Shape == Nulls || f.isNumber() } // pandas makes floats of whole numbers beside a null
	isList := func(f *Form) bool { return f.isEmbedding() && len(f.ChildForms[0].ChildForms) == 0 }
	var indices, values bool
	for i, child := range f.ChildForms {
		switch name := fields.Field(i).Name; {
		case name == "indices" && (child.Shape == Nulls || isList(child) && isNumber(child.ChildForms[0])):
			indices = true
		case name == "values" && isList(child):
			values = true
		case name != "type" && name != "size" || !isNumber(child):
			return false
		}
	}
	return indices && values
}

// vectors are some cells of a column of vectors, counted from 0. In their numbers a null is NaN.
type vectors struct {
	column          *Column
	first           int
	types, sizes    []float64 // nil if the struct has no such member
	indices, values numberLists
}

func (c *Column) vectors(lo, hi int) *vectors {
	v := &vectors{column: c, first: lo}
	for i, field := range c.Type.(*arrow.StructType).Fields() {
		switch child := &c.Children[i]; field.Name {
		case "type":
			v.types = child.floats(lo, hi)
		case "size":
			v.sizes = child.floats(lo, hi)
		case "indices":
			v.indices = child.numberLists(lo, hi)
		case "values":
			v.values = child.numberLists(lo, hi)
		}
	}
	return v
}

// numberLists are some cells of a column of flat lists, counted from 0.
type numberLists struct {
	column           *Column
	first, firstItem int
	items            []float64
}

func (c *Column) numberLists(lo, hi int) numberLists {
	items, from, to := c.items(lo, hi)
	return numberLists{column: c, first: lo, firstItem: from, items: items.floats(from, to)}
}

func (l *numberLists) isNull(row int) bool { return l.column.isNull(l.first + row) }

func (l *numberLists) at(row int) []float64 {
	if l.isNull(row) {
		return nil
	}
	from, to := l.column.Span(l.first+row, l.first+row+1)
	return l.items[from-l.firstItem : to-l.firstItem]
}

// isNull is also true of a struct of nulls, which is how some libraries write a null struct.
func (v *vectors) isNull(row int) bool {
	for i := range v.column.Children { // which are null wherever their parent is
		if !v.column.Children[i].isNull(v.first + row) {
			return false
		}
	}
	return true
}

func (v *vectors) isDense(row int) bool {
	return v.indices.isNull(row) || v.types != nil && v.types[row] == sparkDense
}

func (v *vectors) hasSize(row int) bool { return v.sizes != nil && !math.IsNaN(v.sizes[row]) }

// isOpen reports whether a row has no length of its own, and so suits any that holds its indices.
func (v *vectors) isOpen(row int) bool { return !v.isDense(row) && !v.hasSize(row) }

// size returns the length that a row claims to have, if it claims one that a list can have.
func (v *vectors) size(row int) (size int, ok bool) {
	if v.sizes == nil {
		return 0, false
	}
	if s := v.sizes[row]; s >= 0 && s <= model.MaxWidth && s == math.Trunc(s) {
		return int(s), true
	}
	return 0, false
}

// The faults of a vector. They quote no value, so that a message of faulty rows takes no memory for its texts.
const (
	noValues     = "it is a vector whose values are not a list of numbers"
	unevenCounts = "it is a vector whose indices and values differ in number"
	nullIndex    = "it is a vector with a null index"
	brokenIndex  = "it is a vector with a negative or fractional index"
	hugeIndex    = "it is a vector with an index that is too large; the highest is 2147483646"
	brokenSize   = "it is a vector whose size is not a whole number from 0 to 2147483647"
	indexPastEnd = "it is a vector with an index that is not below its size"
	pastOthers   = "it is a vector with no size, and an index that is not below the size in the rows around it"
	otherSize    = "it is a vector of another size than in the rows around it"
)

// measure returns how long a row is as a list, or else what is wrong with it.
func (v *vectors) measure(row int) (width int, fault string) {
	indices, values := v.indices.at(row), v.values.at(row)
	switch {
	case v.values.isNull(row):
		return 0, noValues
	case v.isDense(row):
		return len(values), ""
	case len(indices) != len(values):
		return 0, unevenCounts
	}
	for _, index := range indices {
		switch {
		case math.IsNaN(index):
			return 0, nullIndex
		case index < 0 || index != math.Trunc(index):
			return 0, brokenIndex
		case index >= model.MaxWidth:
			return 0, hugeIndex
		}
		width = max(width, int(index)+1)
	}
	switch size, ok := v.size(row); {
	case !v.hasSize(row):
		return width, ""
	case !ok:
		return 0, brokenSize
	case size < width:
		return 0, indexPastEnd
	default:
		return size, ""
	}
}
