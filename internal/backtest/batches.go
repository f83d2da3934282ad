package backtest

import (
	"iter"
	"slices"

	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// recut yields one batch of first rows, unless that is 0, then batches of size rows.
// A batch ends early where the columns change.
func recut(batches iter.Seq2[model.Rows, error], first, size int) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		var parts []model.Rows
		held, done := 0, 0
		flush := func() bool {
			rows := rowset.Join(parts)
			parts, held, done = nil, 0, done+held
			return yield(rows, nil)
		}
		for rows, err := range batches {
			if err != nil {
				yield(rows, err)
				return
			}
			if held > 0 && rows.Len > 0 && !slices.EqualFunc(parts[0].Columns, rows.Columns, rowset.Joinable) && !flush() {
				return
			}
			for at := 0; at < rows.Len; {
				want := size
				if done < first {
					want = first - done
				}
				n := min(want-held, rows.Len-at)
				parts, held, at = append(parts, rowset.Slice(rows, at, at+n)), held+n, at+n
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

// withRowNumbers adds a column that counts up from first, for late labels to find their rows by.
func withRowNumbers(rows model.Rows, name string, first int) model.Rows {
	ids := make([]int64, rows.Len)
	for i := range ids {
		ids[i] = int64(first + i)
	}
	rows.Columns = append(slices.Clip(rows.Columns), model.Column{Name: name, Kind: model.Int, Ints: ids})
	return rows
}
