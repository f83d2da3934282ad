package demo

import (
	"fmt"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/model"
)

const (
	alertsShown = 5
	earlyRows   = 2000 // about two days of flights
)

// strangeFlights is the story of task detect.
type strangeFlights struct {
	flights
	early, alerts int        // among the early rows, and since
	latest        [][]string // the last alerts, as rows of a table
}

func (*strangeFlights) introduce(page *present.Page) {
	page.Line("Which departures are unlike the others? New York, June 2013.")
	page.Line("Each flight is only scored. The worker gets no labels and no training rows.")
}

func (s *strangeFlights) columns() (features, labels []model.Column) { return s.features, nil }
func (*strangeFlights) sent(int)                                     {}

func (s *strangeFlights) judge(predictions model.Rows, row, position int) {
	if number(predictions, "prediction", row) != 1 {
		return
	}
	s.early, s.alerts = s.early+oneIf(position < earlyRows), s.alerts+oneIf(position >= earlyRows)
	s.latest = append(s.latest[max(len(s.latest)+1-alertsShown, 0):], []string{
		fmt.Sprintf("%s %s-%s", s.text("carrier", position), s.text("origin", position), s.text("dest", position)),
		fmt.Sprintf("%04d", s.number("sched_dep_time", position)), present.Count(s.number("distance", position)),
		fmt.Sprint(s.number("dep_delay", position)), present.Number(number(predictions, "score", row), 2),
	})
}

func (s *strangeFlights) report(page *present.Page, judged int) {
	page.Heading("Alerts on %s", present.Of(judged, "flight"))
	page.Row("on the first two days, while each hour is new", percent(s.early, min(judged, earlyRows)))
	if judged > earlyRows {
		page.Row("since then", percent(s.alerts, judged-earlyRows))
	}
	page.Heading("The latest")
	page.Row("flight", "due", "miles", "minutes late", "score")
	for _, cells := range s.latest {
		page.Row(cells...)
	}
}

func (s *strangeFlights) brief(judged int) string {
	return percent(s.alerts, judged-earlyRows) + " flagged since the first two days"
}

func (*strangeFlights) settings() string { return "--set task=detect" }
