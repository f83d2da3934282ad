package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
)

// leeway says how far today's JSON may be from a release's.
type leeway struct {
	tolerance float64  // for fractions: absolute up to 1, and relative above
	ignored   []string // fields, at any depth
	unheld    bool     // a probability that the release held at a half may be anywhere
}

var (
	// exact is for what is only read back. Derived figures may round another way on another processor.
	exact = leeway{tolerance: 1e-9}
	// scored is for decision values, which each vector path rounds in its own way.
	scored = leeway{tolerance: 2e-3}
	// solved is for a model that today's solver made. It must reach the release's
	// optimum, by any path. The names of plugins spell out options, which may be added to.
	solved = leeway{tolerance: scored.tolerance, ignored: []string{
		"iterations", "fit_seconds", "kkt_gap", "duality_gap", "margins", "scaler", "kernel", "solver",
	}}
)

// prose names the fields that may be reworded, though not come or go.
var prose = []string{"reason", "Reason", "note", "problem", "advice"}

// expect compares JSON with the release's file of that name. When recording, the first call writes the file.
func (r release) expect(t *testing.T, name string, got json.RawMessage, l leeway) {
	t.Helper()
	if _, err := os.Stat(r.path(name)); err != nil && *recordTo != "" {
		r.write(t, name, append(bytes.ReplaceAll(got, []byte(`},{"`), []byte("},\n{\"")), '\n'))
	}
	const most = 10
	found := l.differences("", "", bytes.TrimSpace(r.read(t, name)), got)
	for _, difference := range found[:min(most, len(found))] {
		t.Errorf("%s: %s", name, difference)
	}
	if len(found) > most {
		t.Errorf("%s: and %d more", name, len(found)-most)
	}
}

// differences lists what got lacks or has changed. Fields that only got has are additions, and pass.
func (l leeway) differences(path, field string, want, got json.RawMessage) (found []string) {
	var wantFields, gotFields map[string]json.RawMessage
	var wantItems, gotItems []json.RawMessage
	switch {
	case got == nil:
		return []string{path + " is gone"}
	case slices.Contains(l.ignored, field):
	case want[0] == '{' && json.Unmarshal(want, &wantFields) == nil && json.Unmarshal(got, &gotFields) == nil:
		for _, name := range slices.Sorted(maps.Keys(wantFields)) {
			found = append(found, l.differences(path+"."+name, name, wantFields[name], gotFields[name])...)
		}
	case json.Unmarshal(want, &wantItems) == nil && json.Unmarshal(got, &gotItems) == nil:
		if len(wantItems) != len(gotItems) {
			return []string{fmt.Sprintf("%s has %d items, and had %d in the release", path, len(gotItems), len(wantItems))}
		}
		for i := range wantItems {
			found = append(found, l.differences(fmt.Sprintf("%s[%d]", path, i), field, wantItems[i], gotItems[i])...)
		}
	case !l.same(field, string(want), string(got)):
		return []string{fmt.Sprintf("%s is %s, and was %s in the release", path, got, want)}
	}
	return found
}

func (l leeway) same(field, want, got string) bool {
	if slices.Contains(prose, field) {
		blank := func(text string) bool { return text == `""` || text == "null" }
		return blank(want) == blank(got)
	}
	a, errA := strconv.ParseFloat(want, 64)
	b, errB := strconv.ParseFloat(got, 64)
	if counts := a == math.Trunc(a) && b == math.Trunc(b); errA != nil || errB != nil || counts {
		return want == got
	}
	if l.unheld && field == "probability" && math.Abs(a-0.5) < 2e-6 {
		return 0 < b && b < 1
	}
	return math.Abs(a-b) <= l.tolerance*max(1, math.Abs(a))
}

func TestOnlyAdditionsPassInJSON(t *testing.T) {
	const released = `{"rows":9000,"score":0.5,"list":[{"a":1}],"reason":"too long","gap":null,"iterations":3}`
	for _, c := range []struct {
		old, new string
		passes   bool
	}{
		{`"rows"`, `"more":1,"rows"`, true},
		{`{"a":1}`, `{"a":1,"b":2}`, true},
		{`0.5`, `0.5001`, true},
		{`too long`, `over the limit`, true},
		{`:3`, `:4`, true},
		{`,"iterations":3`, ``, false},
		{`"gap":null,`, ``, false},
		{`null`, `0`, false},
		{`9000`, `9001`, false},
		{`0.5`, `0.51`, false},
		{`0.5`, `"0.5"`, false},
		{`too long`, ``, false},
		{`{"a":1}`, `{"a":1},{"a":1}`, false},
		{`{"a":1}`, `{"b":1}`, false},
		{`[{"a":1}]`, `null`, false},
	} {
		today := bytes.Replace([]byte(released), []byte(c.old), []byte(c.new), 1)
		if found := solved.differences("", "", []byte(released), today); (len(found) == 0) != c.passes {
			t.Errorf("%s: found %q", today, found)
		}
	}
}
