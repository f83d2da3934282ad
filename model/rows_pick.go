package model

import "slices"

// pick returns a copy of the rows at some places. A column that has too few cells is left with none, so that it is still refused.
func (r Rows) pick(places []int32) Rows {
	picked := Rows{Len: len(places), Columns: slices.Clone(r.Columns), AbsentIsMissing: r.AbsentIsMissing}
	for i := range picked.Columns {
		c, from := &picked.Columns[i], &r.Columns[i]
		c.Ints, c.Floats, c.Texts, c.Null, c.Faults, c.Entries = nil, nil, nil, nil, nil, nil
		if from.check(r.Len) != nil {
			continue
		}
		c.Ints, c.Texts, c.Null = pickCells(from.Ints, r.Len, places), pickCells(from.Texts, r.Len, places), pickCells(from.Null, r.Len, places)
		switch c.Kind {
		case SparseList:
			c.Entries = &Entries{Starts: []int{0}}
			for _, row := range places {
				c.Entries.Append(from.Entries.Row(int(row)))
			}
		case List:
			c.Floats = make([]float64, 0, len(places)*c.Width)
			for _, row := range places {
				c.Floats = append(c.Floats, from.Floats[int(row)*c.Width:][:c.Width]...)
			}
		default:
			c.Floats = pickCells(from.Floats, r.Len, places)
		}
		for to := 0; len(from.Faults) > 0 && to < len(places); to++ {
			if why, faulty := from.Faults[int(places[to])]; faulty {
				if c.Faults == nil {
					c.Faults = map[int]string{}
				}
				c.Faults[to] = why
			}
		}
	}
	return picked
}

// pickCells returns nil unless there is a cell for each of the rows.
func pickCells[T any](cells []T, rows int, places []int32) []T {
	if len(cells) < rows || len(cells) == 0 {
		return nil
	}
	picked := make([]T, len(places))
	for i, row := range places {
		picked[i] = cells[row]
	}
	return picked
}
