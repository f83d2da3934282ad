package release

import (
	"bytes"
	"os/exec"
	"testing"

	// The plugin's tests import it, so a change to it must void this package's cached result.
	_ "github.com/hinge/hinge/plugintest"
)

// The copy has no go.mod, so it builds against this tree, with this tree's dependencies.
func TestTheReleasedPluginPassesItsTests(t *testing.T) {
	if *recordTo != "" {
		t.Skip("there is nothing to record")
	}
	eachRelease(t, func(t *testing.T, r release) {
		test := exec.CommandContext(t.Context(), "go", "test", "-v", "-ldflags=-s -w", ".")
		test.Dir = r.path("plugin")
		if out, err := test.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
			t.Fatalf("go test: %v\n%s", err, out)
		}
	})
}
