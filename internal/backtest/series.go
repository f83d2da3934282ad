package backtest

import "slices"

// hits sums a figure over a stretch of rows, for a model and for its baselines: right answers, alerts or errors.
type hits struct {
	end, rows               int
	model, constant, repeat float64
}

func (h hits) plus(later hits) hits {
	return hits{later.end, h.rows + later.rows, h.model + later.model, h.constant + later.constant, h.repeat + later.repeat}
}

// Point is the mean of a figure over the stretch of rows that ends at Row. That is the accuracy, beside naming the commonest
// class; the absolute error, beside giving the mean; or the share of alerts, beside that of the rows that are labelled as anomalies.
type Point struct {
	Row                     int
	Model, Constant, Repeat float64
}

func (h hits) point() Point {
	n := float64(h.rows)
	return Point{h.end, h.model / n, h.constant / n, h.repeat / n}
}

// A series has at most maxPoints, each of at least shortestStretch rows.
const (
	maxPoints       = 100
	shortestStretch = 50
)

// series follows a figure through a replay.
type series struct {
	all       hits
	stretches []hits
	doublings int // of a stretch's length
}

func (s *series) add(one hits) {
	s.all = s.all.plus(one)
	if last := len(s.stretches) - 1; last >= 0 && s.stretches[last].rows < shortestStretch<<s.doublings {
		s.stretches[last] = s.stretches[last].plus(one)
		return
	}
	if len(s.stretches) == maxPoints {
		for i := range maxPoints / 2 {
			s.stretches[i] = s.stretches[2*i].plus(s.stretches[2*i+1])
		}
		s.stretches, s.doublings = s.stretches[:maxPoints/2], s.doublings+1
	}
	s.stretches = append(s.stretches, one)
}

// points joins a short last stretch to the one before it, as a few rows would plot as a spike.
func (s *series) points() []Point {
	stretches := slices.Clone(s.stretches)
	if last := len(stretches) - 1; last > 0 && 2*stretches[last].rows < stretches[0].rows {
		stretches = append(stretches[:last-1], stretches[last-1].plus(stretches[last]))
	}
	points := make([]Point, len(stretches))
	for i, stretch := range stretches {
		points[i] = stretch.point()
	}
	return points
}
