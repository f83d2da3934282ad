package dashboard

import (
	"math"
	"slices"
	"time"
)

// meter turns the counts in recent snapshots into rates.
type meter struct{ readings []reading }

type reading struct {
	at              time.Time
	scored, learned float64
}

// meterSpan is long enough to smooth over batches that come a few seconds apart.
const meterSpan = 10 * time.Second

// rates returns the rows scored and learned a second. They are unknown at a first look.
func (m *meter) rates(s Snapshot, now time.Time) (scoring, learning figure) {
	last := reading{at: now, scored: float64(s.Scored), learned: math.NaN()}
	if s.Trainer != nil {
		last.learned = float64(s.Trainer.RowsSeen)
	}
	m.readings = slices.DeleteFunc(append(m.readings, last), func(r reading) bool { return now.Sub(r.at) > meterSpan })

	rate := func(count func(reading) float64) figure {
		// A count can be unknown for a while, or fall after a reset.
		for _, first := range m.readings {
			if rise := count(last) - count(first); rise >= 0 {
				return figure(rise / now.Sub(first.at).Seconds())
			}
		}
		return figure(math.NaN())
	}
	return rate(func(r reading) float64 { return r.scored }), rate(func(r reading) float64 { return r.learned })
}
