package demo

import (
	"fmt"
	"math"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// story is the question that a task asks of the flights, and its tally of the answers.
// Its baselines know the same labels as the worker.
type story interface {
	introduce(page *present.Page)
	// columns returns what is sent. There are no labels for a detector.
	columns() (features, labels []model.Column)
	// sent takes note that the worker has the label of the flight at a position.
	sent(position int)
	// judge marks the prediction in a row, which is for the flight at a position.
	judge(predictions model.Rows, row, position int)
	report(page *present.Page, judged int)
	// brief is the report in a line.
	brief(judged int) string
	// settings are those with which to try the task on a file.
	settings() string
}

func storyOf(task solver.Task, f flights) story {
	switch task {
	case solver.Detect:
		return &strangeFlights{flights: f}
	case solver.Regress:
		return &durations{flights: f}
	default:
		return &lateFlights{flights: f}
	}
}

// number returns a cell of the predictions, or NaN.
func number(predictions model.Rows, column string, row int) float64 {
	c := predictions.Column(column)
	if c.Null != nil && c.Null[row] {
		return math.NaN()
	} else if c.Kind == model.Float {
		return c.Floats[row]
	}
	return float64(c.Ints[row])
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func percent(part, whole int) string { return present.Percent(float64(part) / float64(whole)) }

// lateFlights is the story of task classify.
type lateFlights struct {
	flights
	right, majorityRight, repeatRight int

	labelled, late int   // labels sent, and those that were 1
	last           int64 // the last that was sent
}

func (*lateFlights) introduce(page *present.Page) {
	page.Line("Will this flight arrive late (1) or on time (0)? New York, June 2013.")
	page.Line("Each flight is scored as it leaves, and labelled %d flights later.", labelDelay)
}

func (s *lateFlights) columns() (features, labels []model.Column) {
	return s.features, []model.Column{s.labels}
}

func (s *lateFlights) sent(position int) {
	s.last = s.label(position)
	s.labelled, s.late = s.labelled+1, s.late+int(s.last)
}

func (s *lateFlights) judge(predictions model.Rows, row, position int) {
	truth, mostlyLate := s.label(position), 2*s.late > s.labelled
	s.right += oneIf(number(predictions, "prediction", row) == float64(truth))
	s.majorityRight += oneIf(mostlyLate == (truth == 1))
	s.repeatRight += oneIf(s.last == truth)
}

func (s *lateFlights) report(page *present.Page, judged int) {
	n := float64(judged)
	page.Heading("Accuracy on %s, each predicted before its label was sent", present.Of(judged, "flight"))
	page.Accuracy(float64(s.right)/n, float64(s.majorityRight)/n, float64(s.repeatRight)/n)
}

func (s *lateFlights) brief(judged int) string {
	return fmt.Sprintf("hinge %s, commonest class %s, repeat last label %s", percent(s.right, judged), percent(s.majorityRight, judged), percent(s.repeatRight, judged))
}

func (*lateFlights) settings() string { return "--set pool=auto --set columns.label=NAME" }
