package ipc

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// toLittleEndian reverses the bytes of each number in a column's own buffers.
func toLittleEndian(c *columnar.Column) {
	switch c.Shape {
	case columnar.Views:
		refusal.Raise(refusal.Unsupported, "string views must be little-endian; cast them to utf8")
	case columnar.Variable, columnar.List, columnar.DenseUnion:
		reverseEach(c.Offsets, c.Width)
	case columnar.ListViews:
		reverseEach(c.Offsets, c.Width)
		reverseEach(c.Data, c.Width)
	case columnar.Fixed, columnar.Dictionary:
		switch c.Type.ID() {
		case arrow.FIXED_SIZE_BINARY:
		case arrow.INTERVAL_DAY_TIME:
			reverseEach(c.Data, 4)
		case arrow.INTERVAL_MONTH_DAY_NANO:
			reverseEach(c.Data, 4, 4, 8)
		default:
			reverseEach(c.Data, c.Width)
		}
	}
}

// reverseEach reverses the bytes of each of numbers, whose widths repeat as given.
func reverseEach(numbers []byte, widths ...int) {
	for i := 0; len(numbers) >= widths[i]; i = (i + 1) % len(widths) {
		slices.Reverse(numbers[:widths[i]])
		numbers = numbers[widths[i]:]
	}
}
