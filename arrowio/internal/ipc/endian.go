package ipc

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

func (l *loader) toLittleEndian(c *columnar.Column) {
	switch c.Shape {
	case columnar.Views:
		refusal.Raise(refusal.Unsupported, "string views must be little-endian; cast them to utf8")
	case columnar.Variable, columnar.List, columnar.DenseUnion:
		c.Offsets = l.reversed(c.Offsets, c.Width)
	case columnar.ListViews:
		c.Offsets, c.Data = l.reversed(c.Offsets, c.Width), l.reversed(c.Data, c.Width)
	case columnar.Fixed, columnar.Dictionary:
		switch c.Type.ID() {
		case arrow.FIXED_SIZE_BINARY:
		case arrow.INTERVAL_DAY_TIME:
			c.Data = l.reversed(c.Data, 4)
		case arrow.INTERVAL_MONTH_DAY_NANO:
			c.Data = l.reversed(c.Data, 4, 4, 8)
		default:
			c.Data = l.reversed(c.Data, c.Width)
		}
	}
}

// reversed returns a copy of numbers, whose widths repeat as given, with the bytes of each reversed.
func (l *loader) reversed(numbers []byte, widths ...int) []byte {
	l.budget.Charge(len(numbers), 1)
	numbers = slices.Clip(slices.Clone(numbers))
	for rest, i := numbers, 0; len(rest) >= widths[i]; rest, i = rest[widths[i]:], (i+1)%len(widths) {
		slices.Reverse(rest[:widths[i]])
	}
	return numbers
}
