package results

import (
	"slices"
	"sync"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// Three columns are the same in most predictions, so tables of up to cachedRows
// share their memory. It is clipped, so that an append cannot write to it.
const cachedRows = 4096

var statuses = []string{model.OK: model.OK.String(), model.Imputed: model.Imputed.String(), model.BadRow: model.BadRow.String()}

var (
	cachedPositions = sync.OnceValue(func() []int64 { return sequence(0, cachedRows) })
	cachedStatuses  = sync.OnceValue(func() columnar.Column {
		return columnar.IndexedTextColumn(statuses, make([]model.RowStatus, cachedRows))
	})
	cachedZeros [4 * (cachedRows + 1)]byte
)

func sequence(first, n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(first + i)
	}
	return numbers
}

// positionColumn counts n rows from first.
func positionColumn(first, n int) columnar.Column {
	if first != 0 || n > cachedRows {
		return columnar.NumberColumn(columnar.IntForm, sequence(first, n), nil)
	}
	return columnar.NumberColumn(columnar.IntForm, cachedPositions()[:n:n], nil)
}

func statusColumn(rows []model.RowStatus) columnar.Column {
	n := len(rows)
	if n > cachedRows || slices.ContainsFunc(rows, func(s model.RowStatus) bool { return s != model.OK }) {
		return columnar.IndexedTextColumn(statuses, rows)
	}
	c := cachedStatuses()
	_, end := c.Span(0, n)
	c.Len, c.Offsets, c.Data = n, slices.Clip(c.Offsets[:4*(n+1)]), slices.Clip(c.Data[:end])
	return c
}

func nullTexts(n int) columnar.Column {
	zeros := cachedZeros[:]
	if n > cachedRows {
		zeros = make([]byte, 4*(n+1))
	}
	return columnar.Column{Form: columnar.TextForm, Len: n, Offsets: slices.Clip(zeros[:4*(n+1)]), Validity: slices.Clip(zeros[:columnar.BitmapBytes(n)])}
}
