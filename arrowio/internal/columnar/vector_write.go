package columnar

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// The members of a written vector have Spark's names and types.
var (
	int32Form   = FormOf(arrow.PrimitiveTypes.Int32, nil)
	indicesForm = FormOf(arrow.ListOf(int32Form.Type), nil).Plain
	valuesForm  = FormOf(arrow.ListOf(FloatForm.Type), nil).Plain

	vectorFields = []arrow.Field{{Name: "size", Type: int32Form.Type}, {Name: "indices", Type: indicesForm.Type}, {Name: "values", Type: valuesForm.Type}}
	sizedForm    = FormOf(arrow.StructOf(vectorFields...), nil).Plain
	unsizedForm  = FormOf(arrow.StructOf(vectorFields[1:]...), nil).Plain
)

// vectorColumn returns the first n cells of a SparseList as structs. One that goes on with zeros has no size,
// and keeps the indices of its source, since lists are matched by index.
func vectorColumn(c *model.Column, n int, null func(int) bool) Column {
	validity := validityOf(n, null)
	lists := Column{Len: n, Validity: validity}
	var indices []int32
	var values []float64
	if n > 0 {
		starts := c.Entries.Starts[:n+1]
		for _, end := range starts[1:] {
			lists.EndCell(end - starts[0])
		}
		indices, values = c.Entries.Places[starts[0]:starts[n]], c.Entries.Values[starts[0]:starts[n]]
	}
	if c.Sparse && !c.FromZero {
		indices = slices.Clone(indices)
		for i := range indices {
			indices[i]++
		}
	}
	listsOf := func(f *Form, items Column) Column {
		list := lists
		list.Form, list.Children = f, []Column{items}
		return list
	}
	members := []Column{listsOf(indicesForm, NumberColumn(int32Form, indices, nil)), listsOf(valuesForm, FloatColumn(values))}
	if c.Sparse {
		return Column{Form: unsizedForm, Len: n, Validity: validity, Children: members}
	}
	sizes := NumberColumn(int32Form, slices.Repeat([]int32{int32(c.Width)}, n), null)
	return Column{Form: sizedForm, Len: n, Validity: validity, Children: append([]Column{sizes}, members...)}
}
