package verdict

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/hinge/hinge/internal/drift"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

const (
	badRowsCode = "bad_rows"
	// A row's part in the share of bad ones fades over about so many later rows.
	fadingRows = 200
	// So many bad rows fail a scorer, if they come one after another or are half of the latest.
	manyBadRows = 25
	// So many are worth a warning, if they are a tenth of the latest.
	someBadRows = 5
)

// Scored is a scorer's record of its latest rows. It goes by rows, so a pause changes nothing.
// The zero Scored is ready, and safe for concurrent use.
type Scored struct {
	mu     sync.Mutex
	model  *model.Model // whose columns are watched
	recent drift.Recent

	rows, bad float64 // faded
	streak    int
	reason    string    // of the last bad row
	since     time.Time // when they began to be worth a warning
	failure   model.Finding
}

// Add takes a batch, and what a model made of it.
func (s *Scored) Add(m *model.Model, rows model.Rows, p model.Predictions, now func() time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m != s.model {
		s.model = m
		s.recent.Watch(m.Columns())
	}
	s.recent.Add(rows, p.Status)
	bad, last := 0, -1
	for i, status := range p.Status {
		if status != model.BadRow {
			s.streak = 0
			continue
		}
		bad, last, s.streak = bad+1, i, s.streak+1
	}
	if bad > 0 {
		s.reason = p.Reasons[last]
	}
	fading := math.Exp(-float64(rows.Len) / fadingRows)
	s.rows, s.bad = s.rows*fading+float64(rows.Len), s.bad*fading+float64(bad)
	s.judge(now)
}

func (s *Scored) judge(now func() time.Time) {
	failing := s.streak >= manyBadRows || s.bad >= manyBadRows && 2*s.bad >= s.rows
	switch {
	case !failing && (s.bad < someBadRows || 10*s.bad < s.rows):
		s.since = time.Time{}
	case s.since.IsZero():
		s.since = now().UTC()
	}
	switch lasts := s.failure.Failing && s.failure.Until.IsZero(); {
	case failing && !lasts:
		s.failure = model.Finding{Code: badRowsCode, Failing: true, Text: s.describe(), Since: s.since, Noticed: now().UTC()}
	case lasts && !failing && (s.streak == 0 && 4*s.bad < s.rows):
		s.failure.Until = now().UTC()
	}
}

func (s *Scored) describe() string {
	if s.streak >= manyBadRows {
		return fmt.Sprintf("%d scored rows in a row got the status bad_row: %s", s.streak, s.reason)
	}
	return fmt.Sprintf("%.0f%% of the latest scored rows got the status bad_row: %s", 100*s.bad/s.rows, s.reason)
}

// Report adds what the record shows to a worker's evidence.
func (s *Scored) Report(e *roster.Evidence) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.Scored = s.recent.Summaries()
	if s.failure.Failing {
		e.BadRows = append(e.BadRows, s.failure)
	}
	if !s.since.IsZero() && (!s.failure.Failing || !s.failure.Until.IsZero() && s.since.After(s.failure.Until)) {
		e.BadRows = append(e.BadRows, model.Finding{Code: badRowsCode, Text: s.describe(), Since: s.since})
	}
}
