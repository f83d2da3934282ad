package token

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"pgregory.net/rapid"
)

func TestATemplateGivesOnlySubjectsOfItsFilter(t *testing.T) {
	template, err := ParseTemplate("alerts.{ prediction }.pump-{site.name}-{device}.v1")
	if err != nil || template.Filter() != "alerts.*.*.v1" {
		t.Fatalf("the filter is %q: %v", template.Filter(), err)
	}
	if got := template.Subject([]string{"fault", "St. Ives", ""}); got != "alerts.fault.pump-St%2E%20Ives-_.v1" {
		t.Errorf("got %s", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Map(rapid.String(), func(s string) string { return strings.Repeat(s, 1+len(s)%2*100) })
		subject := template.Subject(rapid.SliceOfN(value, 3, 3).Draw(t, "values"))
		if !server.IsValidPublishSubject(subject) || !server.SubjectMatchesFilter(subject, template.Filter()) || len(subject) > 3*maxValueBytes+20 {
			t.Fatalf("got %q", subject)
		}
	})
}

func TestLongValuesStayApart(t *testing.T) {
	long := strings.Repeat("é", 1000)
	if a, b := shorten(long+"a"), shorten(long+"b"); a == b || len(a) > maxValueBytes {
		t.Errorf("got %q and %q", a, b)
	}
}
