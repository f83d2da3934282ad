package arrowio

import (
	"slices"
	"sync"

	"github.com/hinge/hinge/model"
)

// Three columns are the same in most predictions, so tables of up to stockRows
// share their memory. It is handed out with no room to append to.
const stockRows = 4096

var statuses = []string{model.OK: model.OK.String(), model.Imputed: model.Imputed.String(), model.BadRow: model.BadRow.String()}

var (
	stockPositions = sync.OnceValue(func() []int64 { return count(0, stockRows) })
	stockStatuses  = sync.OnceValue(func() column { return pickedColumn(statuses, make([]model.RowStatus, stockRows)) })
	stockZeros     [4 * (stockRows + 1)]byte
)

func count(first, n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(first + i)
	}
	return numbers
}

// positionColumn counts n rows from first.
func positionColumn(first, n int) column {
	if first != 0 || n > stockRows {
		return numberColumn(intForm, count(first, n), nil)
	}
	return numberColumn(intForm, stockPositions()[:n:n], nil)
}

func statusColumn(picks []model.RowStatus) column {
	n := len(picks)
	if n > stockRows || slices.ContainsFunc(picks, func(s model.RowStatus) bool { return s != model.OK }) {
		return pickedColumn(statuses, picks)
	}
	c := stockStatuses()
	c.n, c.offsets, c.data = n, slices.Clip(c.offsets[:4*(n+1)]), slices.Clip(c.data[:c.offset(n)])
	return c
}

func nullTexts(n int) column {
	zeros := stockZeros[:]
	if n > stockRows {
		zeros = make([]byte, 4*(n+1))
	}
	return column{form: textForm, n: n, offsets: slices.Clip(zeros[:4*(n+1)]), validity: slices.Clip(zeros[:bitmapBytes(n)])}
}
