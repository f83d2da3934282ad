package drift

import (
	"slices"

	"github.com/hinge/hinge/model"
)

// recentRows is how many scored rows are kept.
const recentRows = 200

// Recent keeps the cells of the latest scored rows. The zero Recent watches no column.
type Recent struct{ columns []recentColumn }

type recentColumn struct {
	name, use string
	cells     []float64 // a ring, once it is full
	next      int
	place     int // where the last batch had it
}

// Watch sets the columns to those that a model uses, and keeps the cells of any that it watched already.
func (r *Recent) Watch(uses []model.ColumnUse) {
	var columns []recentColumn
	for _, use := range uses {
		if use.Features == 0 || use.Use == "words" || len(columns) == MaxColumns {
			continue
		}
		isSame := func(c recentColumn) bool { return c.name == use.Name && c.use == use.Use }
		at := len(columns)
		if at >= len(r.columns) || !isSame(r.columns[at]) {
			at = slices.IndexFunc(r.columns, isSame)
		}
		if at >= 0 {
			columns = append(columns, r.columns[at])
		} else {
			columns = append(columns, recentColumn{name: use.Name, use: use.Use})
		}
	}
	r.columns = columns
}

// Add takes the last rows of a batch, but for those that got no prediction.
func (r *Recent) Add(rows model.Rows, statuses []model.RowStatus) {
	first := max(rows.Len-recentRows, 0)
	for i := range r.columns {
		own := &r.columns[i]
		c := own.find(rows)
		if !own.canRead(c) {
			own.cells, own.next = nil, 0
			continue
		}
		for row := first; row < rows.Len; row++ {
			if statuses[row] != model.BadRow {
				own.push(cellOf(c, row, own.use == "text"))
			}
		}
	}
}

func (own *recentColumn) find(rows model.Rows) *model.Column {
	if own.place >= len(rows.Columns) || rows.Columns[own.place].Name != own.name {
		at := slices.IndexFunc(rows.Columns, func(c model.Column) bool { return c.Name == own.name })
		if at < 0 {
			return rows.Column(own.name)
		}
		own.place = at
	}
	return &rows.Columns[own.place]
}

// canRead is false where the model converts the cells in ways of its own, as with codes that come as numbers.
func (own *recentColumn) canRead(c *model.Column) bool {
	switch {
	case c == nil || c.Kind == model.Empty:
		return true
	case c.Kind == model.Text:
		return own.use == "text" || own.use == "number"
	}
	return own.use != "text" && (c.Kind < model.Timestamp || c.Kind == model.SparseList) && len(c.Faults) == 0
}

func (own *recentColumn) push(cell float64) {
	if len(own.cells) < recentRows {
		own.cells = append(own.cells, cell)
		return
	}
	own.cells[own.next], own.next = cell, (own.next+1)%recentRows
}

// Summaries describes each column that has enough rows to be judged.
func (r *Recent) Summaries() (all []Summary) {
	for _, c := range r.columns {
		if len(c.cells) >= blockRows {
			all = append(all, summarise(c.name, c.cells, c.use == "text"))
		}
	}
	return all
}
