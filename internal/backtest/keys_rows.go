package backtest

import (
	"iter"

	"github.com/hinge/hinge/model"
)

// keyColumn returns nil if there is none, even though a file has a column with no name.
func keyColumn(rows model.Rows, columns model.Columns) *model.Column {
	if columns.Key == "" {
		return nil
	}
	return rows.Column(columns.Key)
}

// keyAt returns a row's key, or "" if it has none or keys is nil. Keys are spelled as labels are.
func keyAt(keys *model.Column, row int) string {
	if keys == nil {
		return ""
	}
	key, _ := keys.Label(row, model.Empty)
	return key
}

// Runs yields the start and the end of each stretch of rows whose keys are wanted.
func Runs(rows model.Rows, column string, wanted func(key string) bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		keys, from := rows.Column(column), 0
		for to := range rows.Len + 1 {
			if to < rows.Len && wanted(keyAt(keys, to)) {
				continue
			}
			if from < to && !yield(from, to) {
				return
			}
			from = to + 1
		}
	}
}
