package drift

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model"
)

const (
	// ProfileRows is how many of a window's newest rows a profile should be given.
	ProfileRows = 2000
	// A window is also looked at in blocks of so many rows, since many streams come in runs, and what one block did is no drift.
	blockRows, leastBlocks = 100, 3
)

// Usual describes a column of the window.
type Usual struct {
	Summary
	List bool `json:"list,omitempty"`

	// These are over the older half of the blocks, so that a fault does not pass as usual as soon as its rows have labels.
	MostMissing float32 `json:"most_missing,omitempty"`
	LeastCommon float32 `json:"least_common,omitempty"` // the share of values that are among the Common
	LeastSpread float64 `json:"least_spread,omitempty"` // from the 10th percentile to the 90th

	Trends bool `json:"trends,omitempty"` // its median only rises or only falls, as a clock's does
}

// Profile describes a window's rows, which are oldest first. With too few it is empty.
func Profile(rows model.Rows) (profile []Usual) {
	if rows.Len < leastBlocks*blockRows {
		return nil
	}
	cells := make([]float64, rows.Len)
	for i := range rows.Columns[:min(len(rows.Columns), MaxColumns)] {
		c := &rows.Columns[i]
		for row := range cells {
			cells[row] = cellOf(c, row, c.Kind == model.Text)
		}
		profile = append(profile, usualOf(c, cells))
	}
	return profile
}

func usualOf(c *model.Column, cells []float64) Usual {
	isList := c.Kind == model.List || c.Kind == model.SparseList
	u := Usual{Summary: summarise(c.Name, cells, c.Kind == model.Text), List: isList, LeastCommon: 1, LeastSpread: math.MaxFloat64}
	var medians []float64
	blocks := slices.Collect(slices.Chunk(cells[len(cells)%blockRows:], blockRows))
	for i, block := range blocks {
		s, spread := summarise(c.Name, block, c.Kind == model.Text), 0.0
		if s.Quantiles != nil {
			spread, medians = s.Quantiles[q90]-s.Quantiles[q10], append(medians, s.Quantiles[median])
		}
		if i < max(len(blocks)/2, leastBlocks) {
			u.MostMissing, u.LeastCommon = max(u.MostMissing, s.Missing), min(u.LeastCommon, s.shareIn(&u.Summary))
			u.LeastSpread = min(u.LeastSpread, spread)
		}
	}
	if len(medians) >= 2*leastBlocks && medians[0] != medians[len(medians)-1] { // with fewer, chance would often have them in order
		u.Trends = slices.IsSorted(medians)
		slices.Reverse(medians)
		u.Trends = u.Trends || slices.IsSorted(medians)
	}
	return u
}
