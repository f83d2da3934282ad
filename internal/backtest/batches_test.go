package backtest

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestBatchesKeepTheirSizeAsAListWidens(t *testing.T) {
	widening := func(yield func(model.Rows, error) bool) {
		c := model.Column{Kind: model.List, Width: 1, Sparse: true, Floats: []float64{1, 2, 3}}
		for width := int(1e6); yield(model.Rows{Len: 3, Columns: []model.Column{c}}, nil) && width < 4e6; width += 1e6 {
			entries := &model.Entries{Starts: []int{0, 0, 1, 1}, Places: []int32{int32(width - 1)}, Values: []float64{1}}
			c = model.Column{Kind: model.SparseList, Width: width, Sparse: true, Entries: entries}
		}
	}
	var sizes, widths []int
	for rows := range recut(widening, 0, 5) {
		sizes, widths = append(sizes, rows.Len), append(widths, rows.Columns[0].Width)
	}
	if !slices.Equal(sizes, []int{5, 5, 2}) || !slices.Equal(widths, []int{1e6, 3e6, 3e6}) {
		t.Errorf("got batches of %v rows, and of widths %v", sizes, widths)
	}
}
