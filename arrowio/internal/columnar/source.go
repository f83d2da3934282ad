package columnar

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// SourceForm holds cells as their JSON text, where no one Arrow type fits them.
// It is written as utf8 in Arrow, and as it stands in JSON.
var SourceForm = func() *Form {
	f := &Form{Type: arrow.BinaryTypes.String, Shape: Variable, Width: 4}
	f.Plain = f
	return f
}()

// Reading is what a model gets of a column of SourceForm whose cells are mostly of one kind.
type Reading struct {
	Column                // those cells, and nulls for the others
	Faults map[int]string // why each of the others is of no use
}

func (r *Reading) read(out *model.Column, lo, hi int, spare *Spare) {
	r.Column.read(out, lo, hi, spare)
	out.Type = typeName(r.Form)
	for row := lo; row < hi; row++ {
		if fault, faulty := r.Faults[row]; faulty {
			addFault(out, row-lo, fault)
		}
	}
}
