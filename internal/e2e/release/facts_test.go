package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// facts are what the running product was seen to offer, a line each: "name" or "name: value".
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// addFields notes each field of a JSON value, with its type unless it is null.
func (f facts) addFields(t *testing.T, path string, value json.RawMessage) {
	t.Helper()
	switch value[0] {
	case '{':
		f.add("%s: object", path)
		for name, field := range fromJSON[map[string]json.RawMessage](t, value) {
			f.addFields(t, path+"."+name, field)
		}
	case '[':
		f.add("%s: array", path)
		for _, item := range fromJSON[[]json.RawMessage](t, value) {
			f.addFields(t, path+"[]", item)
		}
	case '"':
		f.add("%s: string", path)
	case 't', 'f':
		f.add("%s: boolean", path)
	case 'n':
		f.add("%s", path)
	default:
		f.add("%s: number", path)
	}
}

// lacks returns the released lines that no longer hold. A name alone is met by any value.
func (f facts) lacks(released string) (lost []string) {
	names := facts{}
	for fact := range f {
		name, _, _ := strings.Cut(fact, ": ")
		names[name] = true
	}
	for line := range strings.Lines(released) {
		if line = strings.TrimSpace(line); !f[line] && !names[line] {
			lost = append(lost, line)
		}
	}
	return lost
}

// expectFacts compares facts with the release's golden file of that name. When recording, it writes the file.
func (r release) expectFacts(t *testing.T, name string, got facts) {
	t.Helper()
	name = "golden/" + name + ".txt"
	if _, err := os.Stat(r.path(name)); err != nil && *recordTo != "" {
		r.write(t, name, []byte(strings.Join(slices.Sorted(maps.Keys(got)), "\n")+"\n"))
	}
	for _, line := range got.lacks(string(r.read(t, name))) {
		t.Errorf("%s: no longer true: %s", name, line)
	}
}

func TestOnlyAdditionsPassInGoldenFiles(t *testing.T) {
	today := facts{"kept: 1": true, "changed: 2": true, "was null: number": true, "added": true, "removed too": true}
	lost := today.lacks("kept: 1\nchanged: 1\nwas null\nremoved\n")
	if want := []string{"changed: 1", "removed"}; !slices.Equal(lost, want) {
		t.Errorf("lost %q, want %q", lost, want)
	}
}
