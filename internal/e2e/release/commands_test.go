package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// Both match a line of --help, such as "  send   Publish a file" and "  -o, --output MODEL   save it (default 3)".
	commandLine = regexp.MustCompile(`^  ([a-z]+) +[A-Z]`)
	flagLine    = regexp.MustCompile(`^  (?:(-\w), |    )(--[\w-]+)( \S+)?  .*?(?:\(default (.*)\))?$`)
)

func TestCommandsAndFlagsAreKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		got := facts{}
		addCommand(t, got, nil)
		r.expectFacts(t, "commands", got)
	})
}

// addCommand notes a command, its flags and the commands below it.
func addCommand(t *testing.T, got facts, words []string) {
	name := strings.Join(slices.Concat([]string{"hinge"}, words), " ")
	got.add("%s", name)
	for line := range strings.SplitSeq(string(hinge(t, nil, slices.Concat(words, []string{"--help"})...)), "\n") {
		if m := commandLine.FindStringSubmatch(line); m != nil && !slices.Contains([]string{"hinge", "help", "completion"}, m[1]) {
			addCommand(t, got, slices.Concat(words, m[1:2]))
		}
		m := flagLine.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		short, long, value, byDefault := m[1], m[2], m[3], m[4]
		kind := "switch"
		if value != "" {
			kind = "value, default " + cmp.Or(byDefault, "none")
		}
		got.add("%s %s: %s", name, long, kind)
		if short != "" {
			got.add("%s %s: %s", name, short, long)
		}
	}
}
