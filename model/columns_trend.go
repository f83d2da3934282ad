package model

import "math"

// trend follows a number's latest run without a fall, to spot a clock or a counter.
type trend struct {
	last        float64
	rows, rises int
	clock       bool
}

const (
	// A fine clock rises on nearly every row, which chance does not keep up for long.
	fineClockRows, fineClockPercent = 100, 90
	// A coarse clock, such as a date, needs a long run to tell it from the time of day.
	coarseClockRows, coarseClockRises = 1200, 10
)

func (t *trend) take(v float64) {
	switch {
	case math.IsNaN(v):
		return
	case v < t.last || t.rows == 0:
		t.rows, t.rises = 0, 0
	case v > t.last:
		t.rises++
	}
	t.last, t.rows = v, t.rows+1
	fine := t.rows >= fineClockRows && t.rises*100 >= t.rows*fineClockPercent
	coarse := t.rows >= coarseClockRows && t.rises >= coarseClockRises
	t.clock = t.clock || fine || coarse
}

const clockNote = "it only rises, as a clock or a counter does, so new rows lie beyond all that the model has seen; consider adding it to columns.ignore"
