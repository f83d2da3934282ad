package cmd

import (
	"testing"
	"time"
)

func TestLoggedProgressNamesEachPhaseAndDoesNotFlood(t *testing.T) {
	p, start := &progress{title: checking, logged: true}, time.Now()
	expect := func(at time.Duration, done, total int64, want string) {
		t.Helper()
		p.set(done, total)
		if got := p.dueLine(start.Add(at)); got != want {
			t.Errorf("at %v the line is %q, not %q", at, got, want)
		}
	}
	expect(0, 27e6, 135e6, "checking: 20% of 135 MB")
	expect(redraw, 54e6, 135e6, "")
	expect(time.Second, 81e6, 135e6, "checking: 60% of 135 MB")
	p.next("sending")
	expect(time.Second+redraw, 2e6, 135e6, "sending: 1% of 135 MB")
	expect(time.Minute, 2e6+1, 135e6, "")
	p.next("sending")
	expect(time.Minute, 5e6, 0, "sending: 5.0 MB so far")
	expect(time.Minute+time.Second, 6e6, 0, "")
	expect(time.Minute+pipeInterval, 7e6, 0, "sending: 7.0 MB so far")
}
