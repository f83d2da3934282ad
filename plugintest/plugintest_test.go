package plugintest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/plugintest"
)

var helpers = map[string]func(testing.TB, string){
	"kernel": plugintest.Kernel, "solver": plugintest.Solver, "window": plugintest.Window, "scaler": plugintest.Scaler,
}

func TestBuiltInsConform(t *testing.T) {
	for _, info := range plugin.List() {
		if info.Name != "flawed" && info.Name != "undocumented" {
			t.Run(info.Kind+"/"+info.Name, func(t *testing.T) { helpers[info.Kind](t, info.Name) })
		}
	}
	plugintest.Kernel(t, "{type: rbf, sigma: 2}")
	plugintest.Kernel(t, "{type: polynomial, degree: 2, coef0: 1, gamma: 1}")
	plugintest.Solver(t, "{type: smo, c: .inf}")
	plugintest.Solver(t, "{type: smo, loss: squared_hinge, class_weights: balanced}")
	plugintest.Solver(t, "{type: sgd, pick: worst}")
	plugintest.Window(t, "{type: per_class, size: 3}")
	plugintest.Window(t, "{type: time, span: 30m}")
}

// verdict catches what a helper reports.
type verdict struct {
	testing.TB
	message string
}

func (v *verdict) Errorf(format string, args ...any) { v.message = fmt.Sprintf(format, args...) }

func TestEachFlawIsCaught(t *testing.T) {
	for kind, flaws := range map[string]map[string]string{
		"kernel": {
			"adds": "finite value", "transposed": "that pair alone", "lopsided": "not symmetric",
			"writes": "changed the rows", "unrepeatable": "second instance", "panics": "panicked",
		},
		"solver": {
			"no stop": "does not set Stop", "backwards": "does not separate", "deaf": "not Interrupted", "fails when cancelled": "context ended",
			"unweighted": "ignores Weights", "false margins": "Margins are not", "false gap": "must be NaN",
			"writes": "changed the problem", "unrepeatable": "different answers", "stale": "warm answer", "choosy": "accepts neither",
		},
		"window": {
			"forgets": "restored", "evicts twice": "does not hold", "overfull": "Capacity", "keeps nothing": "never keeps", "trusting": "damaged state",
		},
		"scaler": {
			"divides by zero": "not finite", "mutes": "mutes", "remembers": "earlier samples",
			"compression without spread": "spread above 0", "compression off centre": "outside its range",
			"compression to a point": "flattens", "compression remembers": "earlier samples",
		},
	} {
		flaws["none"] = ""
		for flaw, want := range flaws {
			v := &verdict{TB: t}
			helpers[kind](v, "{type: flawed, flaw: "+flaw+"}")
			if !strings.Contains(v.message, want) || flaw == "none" && v.message != "" {
				t.Errorf("a %s with the flaw %q: got %q, want %q", kind, flaw, v.message, want)
			}
		}
	}
}

func TestDeclarationsAreChecked(t *testing.T) {
	for choice, want := range map[string]string{"undocumented": "no doc tag", "absent": "there is no kernel"} {
		v := &verdict{TB: t}
		if plugintest.Kernel(v, choice); !strings.Contains(v.message, want) {
			t.Errorf("%s: got %q, want %q", choice, v.message, want)
		}
	}
}
