package json

import (
	"bytes"
	"math"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// convertAsFound returns a message's column, and the kind that it was given.
func (s *scanner) convertAsFound(c *column) (columnar.Column, kind) {
	commonest := c.tally.commonest()
	if c.tally.fits(commonest) {
		out := s.convert(c, commonest)
		if s.respelled(c, commonest) {
			out.Source = &columnar.Source{Written: s.written(c)}
		}
		return out, commonest
	}
	k := source
	if c.tally.fits(text) {
		k = text
	}
	out, usual := s.convert(c, k), s.convert(c, commonest)
	out.Source = &columnar.Source{Written: s.written(c), Commonest: &usual, Faults: map[int]string{}}
	for _, cell := range c.cells {
		if !commonest.holds(cell.kind) {
			fault := misfit(s.excerpt(cell), commonest)
			s.budget.ChargeTexts(1, len(fault))
			out.Source.Faults[int(cell.row)] = fault
		}
	}
	return out, k
}

// respelled reports whether some value would change if it were written again from a column of kind k.
func (s *scanner) respelled(c *column, k kind) bool {
	switch k {
	case nearTime, farTime, digits:
		return true
	case text:
		return c.tally[text]+c.tally[blank] < len(c.cells)
	case float:
		return slices.ContainsFunc(c.cells, func(c cell) bool { return c.kind != float && c.to-c.from > exactDigits })
	case list:
		return slices.ContainsFunc(c.cells, func(c cell) bool { return !isFlatAndExact(s.text[c.from:c.to]) })
	}
	return false
}

// exactDigits is how long a whole number can be, and surely fit a float64.
const exactDigits = 15

// isFlatAndExact reports whether a list has only numbers that a float64 holds, and nulls.
func isFlatAndExact(array []byte) bool {
	if bytes.IndexByte(array[1:], '[') >= 0 || bytes.IndexByte(array, 't') >= 0 || bytes.IndexByte(array, 'f') >= 0 {
		return false
	}
	if bytes.Count(array, []byte(".")) > bytes.Count(array, []byte(",")) { // each has a fraction
		return true
	}
	for item := range bytes.SplitSeq(array, []byte(",")) {
		if len(item) > exactDigits && bytes.IndexByte(item, '.') < 0 {
			return false
		}
	}
	return true
}

// written is not charged, so that the rows count as they would in Arrow. It is no larger than the payload and the cells.
func (s *scanner) written(c *column) columnar.Column {
	charged := s.budget
	defer func() { s.budget = charged }()
	s.budget = columnar.NewBudget(model.Limits{DecodedBytes: math.MaxInt})
	return s.convert(c, source)
}
