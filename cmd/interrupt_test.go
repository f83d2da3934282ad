//go:build unix

package cmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCtrlCLeavesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	fit := exec.CommandContext(t.Context(), "hinge", "fit", "-", "-o", filepath.Join(dir, "m.hinge"))
	var stderr strings.Builder
	fit.Stderr = &stderr
	// The pipe stays open and empty, so fit waits on it.
	if _, err := fit.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := fit.Start(); err != nil {
		t.Fatal(err)
	}
	files := func() int {
		entries, _ := os.ReadDir(dir)
		return len(entries)
	}
	if !poll(func() bool { return files() == 1 }) {
		t.Fatal("fit did not start its draft")
	}
	if err := fit.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := fit.Wait(); fit.ProcessState.ExitCode() != exitFailed || stderr.String() != "hinge: interrupted\n" || files() != 0 {
		t.Errorf("fit ended with %v and %q, and left %d files", err, &stderr, files())
	}
}
