package drift

import (
	"cmp"
	"slices"

	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// Interleave makes one sample of several windows', as Learner.Sample gives them, with about ProfileRows
// rows in their order in time. It leaves out a window whose columns are not those of the largest.
func Interleave(samples []model.Rows) model.Rows {
	largest := slices.MaxFunc(samples, func(a, b model.Rows) int { return a.Len - b.Len })
	if len(samples) == 1 {
		return largest
	}
	type place struct {
		from *model.Rows
		row  int
		age  float64 // as a share of its window's
	}
	var places []place
	for i := range samples {
		if s := &samples[i]; slices.EqualFunc(s.Columns, largest.Columns, rowset.Alike) {
			for row, step := s.Len-1, 1+s.Len*len(samples)/(ProfileRows+1); row >= 0; row -= step {
				places = append(places, place{s, row, float64(s.Len-row) / float64(s.Len)})
			}
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(b.age, a.age) })
	all := rowset.EmptyLike(largest)
	all.Len = len(places)
	for i := range all.Columns {
		c := &all.Columns[i]
		for row, p := range places {
			switch from, width := &p.from.Columns[i], max(c.Width, 1); {
			case c.Kind == model.Text:
				c.Texts = append(c.Texts, from.Texts[p.row])
			case c.Kind == model.SparseList:
				c.Entries.Append(from.Entries.Row(p.row))
				c.Width = max(c.Width, from.Width)
			case c.Kind != model.List || c.Width > 0:
				c.Floats = append(c.Floats, from.Floats[p.row*width:][:width]...)
			}
			if null := p.from.Columns[i].Null; null != nil && null[p.row] { // a SparseList has no NaN to show it by
				if c.Null == nil {
					c.Null = make([]bool, all.Len)
				}
				c.Null[row] = true
			}
		}
	}
	return all
}
