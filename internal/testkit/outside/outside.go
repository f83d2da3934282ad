// Package outside finds the programs that some tests run.
package outside

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH. Without it the test is
// skipped, or fails when CI=true.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Python returns the path of a python3 that can import the module, on the same terms as Program.
func Python(t testing.TB, module string) string {
	t.Helper()
	python := Program(t, "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import "+module).Run() != nil {
		Missing(t, "Python's "+module)
	}
	return python
}

// Missing ends a test that cannot run without what is named.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}
