package token

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"pgregory.net/rapid"
)

func TestSpelling(t *testing.T) {
	for value, want := range map[string]string{"": "_", "_": "%5F", "pump_7": "pump_7", "a.b c": "a%2Eb%20c", "*": "%2A", ">": "%3E", "50%": "50%25", "Zürich\n": "Zürich%0A"} {
		if got := Escape(value); got != want {
			t.Errorf("%q is spelled %q, want %q", value, got, want)
		}
	}
	if got := Unescape("50%"); got != "50%" {
		t.Errorf("50%% is read as %q", got)
	}
}

func TestAnyTextIsOneTokenThatReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`[_.*>% \t2E]{0,4}`)).Draw(t, "value")
		token := Escape(value)
		if strings.Contains(token, ".") || !server.IsValidPublishSubject(token) || Unescape(token) != value {
			t.Fatalf("%q is spelled %q, which reads as %q", value, token, Unescape(token))
		}
	})
}

func TestFieldsFillWildcardsAndReadBack(t *testing.T) {
	const pattern = "plant.*.train.*.>"
	fields := Fields(pattern, map[string]int{"site": 2, "literal": 3, "sensor": 6, "none": 0})
	subject := Fill(pattern, fields, []string{"St. Ives", ""})
	if subject != "plant.St%2E%20Ives.train.hinge.hinge._" || len(fields) != 2 {
		t.Fatalf("the fields %v give %s", fields, subject)
	}
	if site, sensor := fields[0].Value(subject), fields[1].Value("plant.a.train.b.c"); site != "St. Ives" || sensor != "" {
		t.Errorf("read the site %q and the sensor %q", site, sensor)
	}
}
