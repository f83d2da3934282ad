package columnar

import (
	"slices"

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

// Source is what a column's type leaves out of the JSON that it came from.
type Source struct {
	Written Column // of SourceForm, so that an id or a kept cell goes out as it came; where it is null, the cell itself does

	// Where the cells are of several kinds, a model gets those of the commonest, and a fault for each of the others.
	Commonest *Column
	Faults    map[int]string
}

// readWithSource is read, and also gives a model the cells as text, for an id or a category.
func (c *Column) readWithSource(out *model.Column, lo, hi int, spare *Spare) {
	if c.Source.Commonest == nil {
		c.read(out, lo, hi, spare)
		if out.Kind == model.Timestamp {
			out.Texts = c.Source.Written.texts(lo, hi)
			for i, quoted := range out.Texts {
				if quoted != "" {
					out.Texts[i] = quoted[1 : len(quoted)-1] // a time has no escapes
				}
			}
		}
		return
	}
	c.Source.Commonest.read(out, lo, hi, spare)
	out.Type = typeName(c.Source.Commonest.Form)
	for row := lo; row < hi; row++ {
		if fault, faulty := c.Source.Faults[row]; faulty {
			addFault(out, row-lo, fault)
		}
	}
	if c.text {
		out.Texts = c.texts(lo, hi)
	}
}

// joinSources gives column i of all, which is tables end to end, the Source of their vectors: only that has the causes of faults.
func joinSources(all *Table, tables []Table, i int) {
	if !all.Columns[i].isVector() || !slices.ContainsFunc(tables, func(t Table) bool { return t.Columns[i].Source != nil }) {
		return
	}
	cells := all.Columns[i]
	joined := &Source{Written: EmptyColumn(SourceForm), Commonest: &cells, Faults: map[int]string{}}
	for _, t := range tables {
		source := t.Columns[i].Source
		if source == nil {
			unlimited().appendNulls(&joined.Written, t.Len)
			continue
		}
		for row := range t.Len {
			if fault, faulty := source.Faults[t.First+row]; faulty {
				joined.Faults[joined.Written.Len+row] = fault
			}
		}
		unlimited().appendCells(&joined.Written, &source.Written, t.First, t.First+t.Len)
	}
	all.Columns[i].Source = joined
}
