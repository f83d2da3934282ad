package model

import (
	"fmt"
	"math"
	"slices"
)

// A wild cell, such as 99999 for "unknown", sets a feature's scale alone, and the other
// rows can then hardly be told apart. It stands out by a gap that a long tail does not have.
const (
	// wildGap is how many times further out than all ordinary values it lies, at least.
	wildGap = 40
	// Prices and sensors have real spikes of some thousand times. Below sureGap, a
	// value must also look like a placeholder: it has at least placeholderSize, and
	// placeholderTimes that of the others, in a row that is otherwise ordinary.
	sureGap                           = 10_000
	placeholderSize, placeholderTimes = 999, 8
	placeholdersInRow                 = 2
	// A feature of fewer than wildLevels values is a flag or a small count, whose next value may well be large.
	wildLevels = 10
	// wildRows is the least that show what is ordinary, and no more than one in that many may be wild.
	wildRows = 50
)

// wildCell is a number that lies far from the others of its feature.
type wildCell struct {
	number      int // its place in an example
	row         *row
	least, most float64 // of the ordinary values
	levels      int     // how many different ones they have, up to wildLevels
}

// beyondDoubt says whether the cell is worth a warning, if its row has so many wild cells.
func (c wildCell) beyondDoubt(inRow int) bool {
	v := c.row.numbers[c.number]
	if max(v-c.most, c.least-v) >= sureGap*(c.most-c.least) {
		return true
	}
	large := math.Abs(v) >= max(placeholderSize, placeholderTimes*c.most, -placeholderTimes*c.least)
	return large && c.levels == wildLevels && inRow <= placeholdersInRow
}

// findWild looks at the value of the jth number that lies furthest out. Most features show
// within a few rows that they have no gap, so this costs little beside measuring them.
func findWild(rows []*row, j int, e extent) (wildCell, bool) {
	if e.count < wildRows || e.min == e.max || (e.min == 0 && e.max == 1) {
		return wildCell{}, false
	}
	centre, extreme := roughMedian(rows, j), e.max
	if centre-e.min > e.max-centre {
		extreme = e.min
	}
	reach := math.Abs(extreme - centre)
	cell, far := wildCell{number: j, least: centre, most: centre}, 0
	levels := make([]float64, 0, wildLevels)
	for _, r := range rows {
		v := r.numbers[j]
		switch distance := math.Abs(v - centre); {
		case math.IsNaN(v):
		case distance*wildGap <= reach:
			cell.least, cell.most = min(cell.least, v), max(cell.most, v)
			if len(levels) < wildLevels && !slices.Contains(levels, v) {
				levels = append(levels, v)
			}
		case distance*2 < reach || float64((far+1)*wildRows) > e.count:
			return wildCell{}, false
		default:
			far++
			if v == extreme {
				cell.row = r
			}
		}
	}
	cell.levels = len(levels)
	return cell, cell.row != nil && cell.least < cell.most
}

// roughMedian is that of the first few values of the jth number, which must have one.
func roughMedian(rows []*row, j int) float64 {
	const few = 7
	values := make([]float64, 0, few)
	for i := 0; i < len(rows) && len(values) < few; i++ {
		if v := rows[i].numbers[j]; !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// warnOfWild names each column that has a wild cell.
func warnOfWild(s *schema, rows []*row, extents []extent, report *reporter) {
	var cells []wildCell
	inRow := map[*row]int{}
	for j, e := range extents {
		if cell, found := findWild(rows, j, e); found {
			cells = append(cells, cell)
			inRow[cell.row]++
		}
	}
	for _, cell := range cells {
		if !cell.beyondDoubt(inRow[cell.row]) {
			continue
		}
		where := fmt.Sprintf("labelled row %d", cell.row.key)
		if id := cell.row.id.String(); id != "" {
			where = "the row with the id " + quote(id)
		}
		name := s.numberInput(cell.number).name
		report.warnWhileItLasts("wild "+name, fmt.Sprintf(
			"column %s has a wild value; %s has %g, and the other rows lie from %.4g to %.4g, so the model can hardly tell them apart while it learns from that row; if it stands for an unknown value, send a null",
			quote(name), where, cell.row.numbers[cell.number], cell.least, cell.most))
	}
}
