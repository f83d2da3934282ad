package model

import (
	"testing"
	"time"
)

// hourly is a learner with a full hour's window of a row a second.
type hourly struct {
	*Learner
	now time.Time
}

func newHourly(t *testing.T) *hourly {
	spec := DefaultSpec()
	spec.Window, spec.Columns.Time = "{type: time, span: 1h}", "at"
	h := &hourly{learnerOf(t, spec), noon}
	h.send(4000, 0)
	wantEqual(t, "rows at first", h.State().WindowRows, 3600)
	return h
}

// send delivers rows one by one, a second apart, from a producer whose clock is off by so much.
func (h *hourly) send(rows int, off time.Duration) (all Report) {
	for range rows {
		h.now = h.now.Add(time.Second)
		at := Column{Name: "at", Kind: Timestamp, Ints: []int64{h.now.Add(off).UnixNano()}}
		all = all.merged(h.Learn(batchOf(at, floatCol("x", float64(h.now.Unix()%7)), intCol("label", h.now.Unix()%2)), h.now))
	}
	return all
}

func (h *hourly) wantRows(t *testing.T, least, most int) {
	t.Helper()
	if rows := h.State().WindowRows; rows < least || rows > most {
		t.Errorf("the window has %d rows, want %d to %d", rows, least, most)
	}
}

func TestOneWrongClockLeavesATimeWindowStanding(t *testing.T) {
	for name, c := range map[string]struct {
		rows    int
		off     time.Duration
		warning string
	}{
		"4 rows two hours ahead":  {4, 2 * time.Hour, "2h0m1s ahead"},
		"1 row 58 minutes ahead":  {1, 58 * time.Minute, "58m1s ahead"},
		"150 rows a year ahead":   {150, 365 * 24 * time.Hour, "ahead"},
		"150 rows two hours back": {150, -2 * time.Hour, "behind"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHourly(t)
			wantWarning(t, h.send(c.rows, c.off), c.warning)
			h.wantRows(t, 3600, 3600+c.rows)
			for range 12 { // it goes on sending a third of the rows
				h.send(300, 0)
				h.send(150, c.off)
				h.wantRows(t, 2400, 3750)
			}
			h.send(300, 0)
			wantWarning(t, h.send(3*c.rows/2, c.off).merged(h.send(600, 0)).merged(h.send(1, c.off)), "stamped")
		})
	}
}

func TestATimeWindowFollowsARealJump(t *testing.T) {
	const weekend = 60 * time.Hour
	live := newHourly(t)
	live.now = live.now.Add(weekend)
	wantEqual(t, "warnings", len(live.send(1, 0).Warnings), 0)
	live.wantRows(t, 1, 1)

	// History that is sent at once shows the jump only in its own times.
	history := newHourly(t)
	history.send(maxWitnesses, weekend)
	history.wantRows(t, maxWitnesses, maxWitnesses)

	stuck := newHourly(t) // one producer in four stays behind
	for range 200 {
		stuck.send(3, weekend)
		stuck.send(1, 0)
	}
	stuck.wantRows(t, 200, 400)
}

func TestATimeWindowComesBackToMostRows(t *testing.T) {
	h := newHourly(t)
	h.send(maxWitnesses, 5*time.Hour)
	for range 200 {
		h.send(9, 0)
		h.send(1, 5*time.Hour)
	}
	h.wantRows(t, 1500, 2000)
}
