// Package drift tells, column by column and without labels, whether the rows that are scored still look like those that were learned.
//
// The trainer profiles its window and each scorer sums up its latest rows, so that anyone who has both can compare them.
// Everything rests on quantiles, so that heavy tails raise no alarm.
package drift

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model"
)

const (
	// MaxColumns are watched, the first that a model has.
	MaxColumns = 256
	// mostCommon values of a text column are counted.
	mostCommon = 24
)

// Summary describes the cells of one column. A list stands for its length as a vector, and a text for its hash.
type Summary struct {
	Column  string  `json:"column"`
	Rows    int     `json:"rows"`
	Missing float32 `json:"missing"` // a share of the rows

	Quantiles []float64          `json:"quantiles,omitempty"` // of numbers, at each of the levels
	Common    map[uint32]float32 `json:"common,omitempty"`    // of text: the commonest values, each with its share of those that are not missing
}

var levels = [...]float64{0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1}

// The places in Quantiles.
const (
	least = iota
	q1
	q10
	q30
	median
	q70
	q90
	q99
	most
)

// summarise takes cells in which NaN is missing.
func summarise(column string, cells []float64, isText bool) Summary {
	values := slices.DeleteFunc(slices.Clone(cells), math.IsNaN)
	s := Summary{Column: column, Rows: len(cells), Missing: 1 - float32(len(values))/float32(len(cells))}
	switch {
	case len(values) == 0:
	case isText:
		s.Common = commonest(values)
	default:
		slices.Sort(values)
		for _, level := range levels {
			s.Quantiles = append(s.Quantiles, values[int(math.Round(level*float64(len(values)-1)))])
		}
	}
	return s
}

func commonest(hashes []float64) map[uint32]float32 {
	counts := map[uint32]int{}
	for _, hash := range hashes {
		counts[uint32(hash)]++
	}
	order := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	shares := map[uint32]float32{}
	for _, hash := range order[:min(len(order), mostCommon)] {
		shares[hash] = float32(counts[hash]) / float32(len(hashes))
	}
	return shares
}

// values is how many of the cells are not missing.
func (s *Summary) values() int { return int(math.Round(float64(s.Rows) * float64(1-s.Missing))) }

// shareIn returns about the share of the values that are among another's common ones.
func (s *Summary) shareIn(other *Summary) (share float32) {
	for hash, own := range s.Common {
		if other.Common[hash] > 0 {
			share += own
		}
	}
	return share
}

// cellOf returns the figure that stands for a cell, or NaN if it is missing. c may be nil.
func cellOf(c *model.Column, row int, isText bool) float64 {
	v := math.NaN()
	switch {
	case c == nil || c.Null != nil && c.Null[row]:
	case c.Kind == model.Text && c.Texts[row] == "":
	case c.Kind == model.Text && isText:
		v = float64(uint32(xxh3.HashString(c.Texts[row])))
	case c.Kind == model.Text:
		if number, err := strconv.ParseFloat(c.Texts[row], 64); err == nil {
			v = number
		}
	case c.Kind == model.Int || c.Kind == model.Bool:
		v = float64(c.Ints[row])
	case c.Kind == model.Float:
		v = c.Floats[row]
	case c.Kind == model.List:
		list := c.Floats[row*c.Width:][:c.Width]
		v = math.Sqrt(floats.Dot(list, list))
	case c.Kind == model.SparseList:
		_, values := c.Entries.Row(row)
		v = math.Sqrt(floats.Dot(values, values))
	}
	if math.IsInf(v, 0) {
		return math.NaN()
	}
	return v
}
