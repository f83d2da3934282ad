package plugin

import (
	"strings"
	"testing"
	"time"
)

type timerOptions struct {
	Note   string
	Span   time.Duration
	Maybe  *time.Duration
	Steps  []time.Duration
	ByName map[string]time.Duration
	Inner  struct{ Wait time.Duration }
}

func init() {
	Register(NewRegistry[int, int]("timer", "plain"), "plain", "a test", timerOptions{}, func(timerOptions, int) (int, error) { return 0, nil })
}

// The resolved text is stored in models, so it stays in Go's spelling, which every release reads.
func TestDurationsResolveToGoSpelling(t *testing.T) {
	for choice, want := range map[string]string{
		"{span: 48h}":              "span: 48h0m0s",
		"{span: '90s'}":            "span: 1m30s",
		"{span: 60d}":              "span: 1440h0m0s",
		"{maybe: 1.5d}":            "maybe: 36h0m0s",
		"{steps: [1s, 1d12h]}":     "steps: [1s, 36h0m0s]",
		"{byname: {1d: 2d}}":       "byname: {1d: 48h0m0s}",
		"{inner: {wait: 1d}}":      "inner: {wait: 24h0m0s}",
		"{span: &a 1d, note: *a}":  "note: 1d, span: 24h0m0s",
		"{note: &a 1d, maybe: *a}": "note: 1d, span: 0s, maybe: 24h0m0s",
	} {
		if info, err := Resolve("timer", choice); err != nil || !strings.Contains(info.Choice(), want) {
			t.Errorf("%q resolved to %q, %v; want %q in it", choice, info.Choice(), err, want)
		}
	}
}

func TestBadDurationsNameTheKey(t *testing.T) {
	for choice, want := range map[string]string{
		"{span: 200000d}":  `timer.span: "200000d" is too long`,
		"{span: [1d]}":     "timer.span: [1d] is not a duration",
		"{steps: [1d, 2]}": `timer.steps: "2" is not a duration`,
	} {
		if _, err := Resolve("timer", choice); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", choice, err, want)
		}
	}
}
