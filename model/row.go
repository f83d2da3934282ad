package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// example is a row's features in the user's own units. Once learned it is
// immutable, and shared by the window and its models.
type example struct {
	key     uint64 // its position among the labelled rows
	id      rowID
	numbers []float64 // NaN is missing
	texts   []string  // the categories, then each text with words and each listCell; "" is missing
}

func (e *example) hasGaps() bool {
	return slices.ContainsFunc(e.numbers, math.IsNaN) || slices.Contains(e.texts, "")
}

// row is an example in a Learner's care. It is handed from part to part, and
// each group of its fields has one writer.
type row struct {
	// The columns make these.
	*example
	weight float64
	time   int64      // nanoseconds since 1970
	held   *heldCells // in place of numbers and texts, while it waits for a label; mostly nil
	gaps   bool       // a cell is missing

	// The window sets these, and the example's key.
	gone   bool // it has left
	class  *class
	number float64 // its label, if that is of the kind Float

	x    []float64 // from the features: its point; nil until an update needs it
	slot int       // while the task builds a Model: its place among the support vectors, from 1
}

func (r *row) isGone() bool { return r.gone }

// label returns what the row was added with.
func (r *row) label() string {
	if r.class.label == noClass {
		return formatFloat(r.number)
	}
	return r.class.label
}

// move lays the row out by another schema.
func (r *row) move(to relayout) {
	r.example = to.apply(r.example)
	r.gaps = r.hasGaps()
}

// code covers what the columns made of the row, and its key. s may be nil in a damaged checkpoint.
func (r *row) code(c *codec.Coder, s *schema) {
	if !c.Check(s != nil, "row") {
		return
	}
	codeExample(c, &r.example, s)
	r.id.codeOwner(c)
	codec.Int(c, &r.time)
	c.Float(&r.weight)
	if c.Reading() {
		r.gaps = r.hasGaps()
		c.Check(r.weight >= 0 && r.weight <= maxValue, "weight")
	}
}

func (id *rowID) codeOwner(c *codec.Coder) {
	if c.Version() >= keyedVersion {
		codec.String(c, &id.owner)
	}
}

// arrival is a row on its way from the columns to the window.
type arrival struct {
	*row
	label string // "" until the label join finds it
	guess *guess // nil if it was not predicted
	place int    // in the batch that the Report speaks of

	scored bool // a detector learns it only because it was scored
}

// Rows share allocations, called slabs: enough of them to make allocating
// cheap, and so few that a row which outlives the rest pins little.
const (
	maxSlabRows    = 32
	maxSlabNumbers = 2048
)

// slabRows is how many rows of that width share a slab.
func slabRows(width int) int { return min(max(maxSlabNumbers/max(width, 1), 1), maxSlabRows) }
