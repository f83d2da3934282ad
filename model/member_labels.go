package model

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// labelScale keeps the scaling of a regression's labels frozen, as featureSpace does the features', so
// that c and epsilon mean the same in any units. It is looked at again at fixed counts, so that a replay agrees.
type labelScale struct {
	Scaling
	off   bool // with scaler: none
	flat  bool // the labels were all alike, so any other is news
	fresh int  // rows since it was last looked at
}

// scaleDrift is the factor by which the labels' spread must change for a new scaling, which costs the solver its warm start.
const scaleDrift = 1.25

// enter takes note of rows that have entered the window, and says whether to freeze anew. s may be nil.
func (s *labelScale) enter(entered int, rows *rowStore) (drifted bool) {
	if s == nil || s.off {
		return false
	}
	if s.fresh += entered; 8*s.fresh < rows.len() && !s.flat {
		return false
	}
	s.fresh = 0
	sample := tamedLabels(rows.all())
	if s.flat || sample.Deviation == 0 {
		return s.flat != (sample.Deviation == 0)
	}
	change := sample.Deviation * s.Factor
	return change > scaleDrift || change < 1/scaleDrift
}

// refreeze sets the scaling from the rows as they are, and says whether that changed it. s may be nil.
func (s *labelScale) refreeze(rows []*row, report *reporter) (changed bool) {
	if s == nil {
		return false
	}
	old, sample := s.Scaling, tamedLabels(rows)
	if s.Scaling, s.flat, s.fresh = unscaled, sample.Deviation == 0, 0; s.off {
		if !s.flat && len(rows) >= leastToSuspect && (sample.Deviation > 10 || sample.Deviation < 0.1) {
			report.warnOnce("label scale", fmt.Sprintf("with scaler: none the label is not scaled either, so solver.c and solver.epsilon are in its units, and its standard deviation is %.3g; set them to suit it", sample.Deviation))
		}
	} else if s.Centre = sample.Mean; !s.flat {
		s.Factor = 1 / sample.Deviation
	}
	return s.Scaling != old
}

// scaling is the identity if s is nil.
func (s *labelScale) scaling() Scaling {
	if s == nil {
		return unscaled
	}
	return s.Scaling
}

// tamedLabels describes the rows' labels, with the few wild ones drawn in. The SVR shrugs those off, but only if they do not set its scale.
func tamedLabels(rows []*row) Sample {
	values := numbersOf(rows)
	if sample := describeValues(values, 0, 0); sample.Deviation < 1/maxValue {
		return Sample{Mean: sample.Mean}
	}
	slices.Sort(values)
	least, most := ranking{values: values}.tameRange()
	for i, v := range values {
		values[i] = min(max(v, least), most)
	}
	return describeValues(values, 0, 0)
}

func (s *labelScale) code(c *codec.Coder) {
	codeFloats(c, &s.Centre, &s.Factor)
	c.Bool(&s.flat)
	codec.Int(c, &s.fresh)
	c.Check(finite(s.Centre) && s.Factor > 0 && finite(s.Factor), "scale of labels")
}
