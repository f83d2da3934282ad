package demo

import (
	"fmt"
	"math"
	"slices"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/model"
)

// durations is the story of task regress.
type durations struct {
	flights
	errors, meanErrors, repeatErrors float64 // sums
	covered, bounded                 int     // labels inside their interval, and with one

	labelled   int
	mean, last float64 // of the labels sent
}

func (*durations) introduce(page *present.Page) {
	page.Line("How long is this flight, from gate to gate by local clocks? New York, June 2013.")
	page.Line("Each flight is scored as it leaves, and labelled %d flights later.", labelDelay)
}

func (s *durations) columns() (features, labels []model.Column) {
	label := model.Column{Name: s.labels.Name, Kind: model.Int}
	for position := range s.labels.Ints {
		label.Ints = append(label.Ints, s.minutes(position))
	}
	return slices.DeleteFunc(slices.Clone(s.features), func(c model.Column) bool { return c.Name == "sched_arr_time" }), []model.Column{label}
}

// minutes returns how long the timetable gives a flight. Its times are written as HHMM.
func (s *durations) minutes(position int) int64 {
	const day = 24 * 60
	leaves, lands := s.number("sched_dep_time", position), s.number("sched_arr_time", position)
	return (60*(lands/100-leaves/100) + lands%100 - leaves%100 + day) % day
}

func (s *durations) sent(position int) {
	s.labelled, s.last = s.labelled+1, float64(s.minutes(position))
	s.mean += (s.last - s.mean) / float64(s.labelled)
}

func (s *durations) judge(predictions model.Rows, row, position int) {
	truth := float64(s.minutes(position))
	s.errors += math.Abs(truth - number(predictions, "prediction", row))
	s.meanErrors, s.repeatErrors = s.meanErrors+math.Abs(truth-s.mean), s.repeatErrors+math.Abs(truth-s.last)
	low, high := number(predictions, "low", row), number(predictions, "high", row)
	s.covered, s.bounded = s.covered+oneIf(low <= truth && truth <= high), s.bounded+oneIf(!math.IsNaN(low))
}

func (s *durations) report(page *present.Page, judged int) {
	n := float64(judged)
	page.Heading("Mean absolute error on %s, in minutes", present.Of(judged, "flight"))
	page.Errors(s.errors/n, s.meanErrors/n, s.repeatErrors/n)
	page.Line("  %s of the labels lay from low to high.", percent(s.covered, s.bounded))
}

func (s *durations) brief(judged int) string {
	n := float64(judged)
	return fmt.Sprintf("mean error %s, of the mean label %s, of repeating the last %s", present.Amount(s.errors/n), present.Amount(s.meanErrors/n), present.Amount(s.repeatErrors/n))
}

func (*durations) settings() string { return "--set task=regress --set columns.label=NAME" }
