package rowset

import (
	"slices"

	"github.com/hinge/hinge/model"
)

// Alike reports whether two columns can be joined with no change of kind.
func Alike(a, b model.Column) bool { return a.Kind == b.Kind && Joinable(a, b) }

// Joinable reports whether the cells of two columns can stand in one. A List beside a SparseList becomes one too.
func Joinable(a, b model.Column) bool {
	if a.Kind != model.SparseList && b.Kind != model.SparseList {
		return a.Name == b.Name && a.Kind == b.Kind && a.Width == b.Width
	}
	isList := func(c model.Column) bool { return c.Kind == model.List || c.Kind == model.SparseList }
	return a.Name == b.Name && isList(a) && isList(b) && a.Sparse == b.Sparse && a.FromZero == b.FromZero && (a.Sparse || a.Width == b.Width)
}

// EmptyLike returns the columns of rows with no cells, to Append to.
func EmptyLike(rows model.Rows) model.Rows {
	columns := slices.Clone(rows.Columns)
	for i := range columns {
		c := &columns[i]
		c.Ints, c.Floats, c.Texts, c.Null, c.Faults = nil, nil, nil, nil, nil
		if c.Kind == model.SparseList {
			c.Entries = &model.Entries{Starts: []int{0}}
		}
	}
	return model.Rows{Columns: columns, AbsentIsMissing: rows.AbsentIsMissing}
}

// Join puts batches end to end, whose columns are Joinable with those of the first.
func Join(parts []model.Rows) model.Rows {
	if len(parts) == 1 {
		return parts[0]
	}
	all := EmptyLike(parts[0])
	for _, part := range parts {
		Append(&all, part)
	}
	return all
}

// Append copies rows to the end of all, which came from EmptyLike. Their columns must be Joinable.
func Append(all *model.Rows, rows model.Rows) {
	for i := range rows.Columns {
		to, from := &all.Columns[i], &rows.Columns[i]
		if to.Kind == model.List && from.Kind == model.SparseList {
			entries := &model.Entries{Starts: []int{0}}
			appendEntries(entries, to, all.Len)
			to.Kind, to.Floats, to.Entries = model.SparseList, nil, entries
		}
		if to.Kind == model.SparseList {
			appendEntries(to.Entries, from, rows.Len)
			to.Width = max(to.Width, from.Width)
		} else {
			to.Ints, to.Floats = append(to.Ints, from.Ints...), append(to.Floats, from.Floats...)
			to.Texts = append(to.Texts, from.Texts...)
		}
		if to.Null != nil || from.Null != nil {
			to.Null = append(to.Null, make([]bool, all.Len+rows.Len-len(to.Null))...)
			copy(to.Null[all.Len:], from.Null)
		}
		for row, fault := range from.Faults {
			setFault(to, all.Len+row, fault)
		}
	}
	all.Len += rows.Len
}

// appendEntries adds the rows of a List or a SparseList.
func appendEntries(e *model.Entries, from *model.Column, rows int) {
	for row := range rows {
		if from.Kind == model.SparseList {
			e.Append(from.Entries.Row(row))
			continue
		}
		if _, faulty := from.Faults[row]; !faulty && (from.Null == nil || !from.Null[row]) {
			for place, value := range from.Floats[row*from.Width:][:from.Width] {
				if value != 0 {
					e.Places, e.Values = append(e.Places, int32(place)), append(e.Values, value)
				}
			}
		}
		e.Starts = append(e.Starts, len(e.Values))
	}
}
