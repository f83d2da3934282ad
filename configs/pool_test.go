package configs

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
)

const listedPool = `solver: {class_weights: balanced}
pool:
  - name: recent
    window: {size: 200}
  - name: trial
    shadow: true
    kernel: {gamma: auto*10}
    solver:
      c: 3
`

// membersOf returns the members as a learner would have them.
func membersOf(t *testing.T, text string, sets ...string) []model.MemberState {
	t.Helper()
	config, err := load(t, text, sets...)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	learner, err := model.NewLearner(config.Spec)
	if err != nil {
		t.Fatal(err)
	}
	members := learner.State().Members
	for i := range members {
		members[i].Comparison = model.Comparison{} // its NaNs equal nothing
	}
	return members
}

func TestSpellingsOfAPool(t *testing.T) {
	for _, text := range []string{"", "pool:", "pool: none", "pool: None", "pool: []"} {
		if members := membersOf(t, text); members != nil {
			t.Errorf("%q has the members %+v", text, members)
		}
	}
	for clean, others := range map[string][]string{
		"pool: auto": {"Pool: AUTO", "pool: 'auto'", "pool: [auto]", "pool:\n  - Auto", "pool: [{name: auto}]"},
		listedPool: {
			"solver: {class_weights: balanced}\npool: [{Name: recent, Window: {Size: 200}}, {name: trial, Shadow: yes, kernel: {type: RBF, gamma: auto*10}, solver: {C: '3'}}]",
			strings.ReplaceAll(listedPool, "\n", "\r\n"),
			strings.Replace(listedPool, "auto*10", "auto * 10", 1),
		},
	} {
		want := membersOf(t, clean)
		for _, text := range others {
			if got := membersOf(t, text); len(got) < 2 || !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives\n%+v, want\n%+v", text, got, want)
			}
		}
	}
}

func TestSetReachesAMemberByName(t *testing.T) {
	members := membersOf(t, listedPool, "pool.recent.solver.c=1", "pool.trial.shadow=false")
	recent, trial := members[0], members[1]
	if solver := string(recent.Solver); !strings.Contains(solver, "c: 1,") || !strings.Contains(solver, "balanced") || !strings.Contains(string(recent.Window), "size: 200") {
		t.Errorf("got %+v", recent)
	}
	if trial.Shadow || !strings.Contains(string(trial.Solver), "c: 3,") || !strings.Contains(string(trial.Kernel), "gamma: auto*10,") {
		t.Errorf("got %+v", trial)
	}
	if members := membersOf(t, listedPool, "pool=none"); members != nil {
		t.Errorf("pool=none leaves %+v", members)
	}
}

func TestFaultsInAPoolAreLocated(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(listedPool, from, to, 1) }
	for _, c := range []struct{ text, set, want string }{
		{text: changed("c: 3", "c: -3"), want: "c.yaml:9: pool.trial.solver.c:"},
		{text: changed("auto*10", "auto*x"), want: "c.yaml:7: pool.trial.kernel.gamma:"},
		{text: changed("shadow:", "shadw:"), want: `c.yaml:6: pool.trial.shadw: there is no such key; did you mean "shadow"?`},
		{text: changed("size:", "sise:"), want: "c.yaml:4: pool.recent.window.sise:"},
		{text: changed("name: trial", "name: recent"), want: `c.yaml:2: pool: two members are named "recent"`},
		{text: changed("name: trial", "scaler: none"), want: "c.yaml:2: pool: member 2 needs a name"},
		{text: "\npool: atuo", want: "c.yaml:2: pool: takes none, auto, or a list"},
		{text: "pool: {name: a}", want: "c.yaml:1: pool: takes none, auto, or a list"},
		{text: "pool: auto\nsolver:\n  c: 1", want: "c.yaml:3: solver.c: pool: auto chooses this"},
		{listedPool, "pool.trial.solver.c=-1", "--set pool.trial.solver.c:"},
		{listedPool, "pool.trail.solver.c=1", `--set pool: lists no member named "trail"`},
		{"pool: auto", "pool.trial.solver.c=1", `--set pool: lists no member named "trial"`},
	} {
		if _, err := load(t, c.text, strings.Fields(c.set)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %q: got %v, want %s", c.text, c.set, err, c.want)
		}
	}
}
