package input

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model"
)

// Reserve makes room in an empty column for so many rows. A reader appends to Null for each of them.
func Reserve(c *model.Column, rows int) {
	c.Null = make([]bool, 0, rows)
	switch c.Kind {
	case model.Float, model.List:
		c.Floats = make([]float64, 0, rows*max(1, c.Width))
	case model.Text:
		c.Texts = make([]string, 0, rows)
	case model.Int, model.Bool, model.Timestamp:
		c.Ints = make([]int64, 0, rows)
	}
}

// AppendNull adds a missing cell to a column.
func AppendNull(c *model.Column) {
	c.Null = append(c.Null, true)
	switch c.Kind {
	case model.Float, model.List:
		for range max(1, c.Width) {
			c.Floats = append(c.Floats, math.NaN())
		}
	case model.Text:
		c.Texts = append(c.Texts, "")
	case model.Int, model.Bool, model.Timestamp:
		c.Ints = append(c.Ints, 0)
	}
}

// DropUnusedNulls makes Null nil in the columns that lack no cell, as model.Column asks.
func DropUnusedNulls(batch model.Rows) {
	for i, c := range batch.Columns {
		if !slices.Contains(c.Null, true) {
			batch.Columns[i].Null = nil
		}
	}
}
