package setting

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"60d": 60 * day, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "12h1d": 36 * time.Hour,
		".1d": 144 * time.Minute, "1 D 30 m": day + 30*time.Minute, "-1d12h": -36 * time.Hour, "+2d": 2 * day,
		"0": 0, "0d": 0, "5ms": 5 * time.Millisecond, "106751d23h47m16.854775807s": math.MaxInt64,
	} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseDurationRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"is not a duration": {"", "-", "10", "d", ".d", "1d12", "1d-1h", "1,5d", "1.2.3", "1e3d", "2days", "1w"},
		"is too long":       {"106752d", "-106752d", "106751d24h", "213504d", "106751d106751d106751d", "2562048h", "99999999999999999999d"},
	} {
		for _, text := range texts {
			if got, err := ParseDuration(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
			}
		}
	}
}

// Stored models name their durations, so what Go reads must keep its exact value.
func TestParseDurationAgreesWithGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?([0-9]{0,7}(\.[0-9]{0,12})?(ns|us|µs|μs|ms|s|m|h)){1,3}`).Draw(t, "text")
		want, wantErr := time.ParseDuration(text)
		if got, err := ParseDuration(text); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	})
}
