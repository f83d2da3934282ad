// Package rowset cuts, joins and measures batches of [model.Rows], whatever the kinds of their columns.
package rowset

import (
	"slices"

	"github.com/hinge/hinge/model"
)

// Slice returns rows from up to to, sharing their values.
func Slice(rows model.Rows, from, to int) model.Rows {
	columns := slices.Clone(rows.Columns)
	for i := range columns {
		c, width := &columns[i], 1
		switch c.Kind {
		case model.List:
			width = c.Width
		case model.SparseList:
			c.Entries = &model.Entries{Starts: cut(c.Entries.Starts, from, to+1), Places: c.Entries.Places, Values: c.Entries.Values}
		}
		c.Ints, c.Texts, c.Null = cut(c.Ints, from, to), cut(c.Texts, from, to), cut(c.Null, from, to)
		c.Floats, c.Faults = cut(c.Floats, from*width, to*width), nil
		for row, fault := range rows.Columns[i].Faults {
			if from <= row && row < to {
				setFault(c, row-from, fault)
			}
		}
	}
	return model.Rows{Len: to - from, Columns: columns, AbsentIsMissing: rows.AbsentIsMissing}
}

func cut[T any](values []T, from, to int) []T {
	if len(values) == 0 {
		return nil
	}
	return values[from:to:to]
}

func setFault(c *model.Column, row int, fault string) {
	if c.Faults == nil {
		c.Faults = map[int]string{}
	}
	c.Faults[row] = fault
}
