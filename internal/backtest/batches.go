package backtest

import (
	"iter"
	"slices"

	"github.com/hinge/hinge/model"
)

// recut yields one batch of first rows, unless that is 0, then batches of size rows.
// A batch ends early where the columns change.
func recut(batches iter.Seq2[model.Rows, error], first, size int) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		var parts []model.Rows
		held, done := 0, 0
		flush := func() bool {
			rows := join(parts)
			parts, held, done = nil, 0, done+held
			return yield(rows, nil)
		}
		for rows, err := range batches {
			if err != nil {
				yield(rows, err)
				return
			}
			if held > 0 && rows.Len > 0 && !slices.EqualFunc(parts[0].Columns, rows.Columns, sameShape) && !flush() {
				return
			}
			for at := 0; at < rows.Len; {
				want := size
				if done < first {
					want = first - done
				}
				n := min(want-held, rows.Len-at)
				parts, held, at = append(parts, slice(rows, at, at+n)), held+n, at+n
				if held == want && !flush() {
					return
				}
			}
		}
		if held > 0 {
			flush()
		}
	}
}

func sameShape(a, b model.Column) bool {
	return a.Name == b.Name && a.Kind == b.Kind && a.Width == b.Width
}

// slice returns rows from up to to, sharing their values.
func slice(rows model.Rows, from, to int) model.Rows {
	columns := slices.Clone(rows.Columns)
	for i := range columns {
		c, width := &columns[i], 1
		if c.Kind == model.List {
			width = c.Width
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
	return values[from:to:to] // so that join's append copies
}

// join puts slices of the same columns end to end.
func join(parts []model.Rows) model.Rows {
	all := parts[0]
	for _, part := range parts[1:] {
		for i, more := range part.Columns {
			c := &all.Columns[i]
			c.Ints, c.Floats, c.Texts = append(c.Ints, more.Ints...), append(c.Floats, more.Floats...), append(c.Texts, more.Texts...)
			if c.Null != nil || more.Null != nil {
				c.Null = append(orFalse(c.Null, all.Len), orFalse(more.Null, part.Len)...)
			}
			for row, fault := range more.Faults {
				setFault(c, all.Len+row, fault)
			}
		}
		all.Len += part.Len
	}
	return all
}

func orFalse(null []bool, rows int) []bool {
	if null == nil {
		return make([]bool, rows)
	}
	return null
}

func setFault(c *model.Column, row int, fault string) {
	if c.Faults == nil {
		c.Faults = map[int]string{}
	}
	c.Faults[row] = fault
}

// withRowNumbers adds a column that counts up from first, for late labels to find their rows by.
func withRowNumbers(rows model.Rows, name string, first int) model.Rows {
	ids := make([]int64, rows.Len)
	for i := range ids {
		ids[i] = int64(first + i)
	}
	rows.Columns = append(slices.Clip(rows.Columns), model.Column{Name: name, Kind: model.Int, Ints: ids})
	return rows
}
