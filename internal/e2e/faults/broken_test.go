//go:build unix

package faults

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// The variables that switch a safeguard off, in the build of brokenHinge alone.
const (
	noFence         = "FAULTS_NO_FENCE"
	noDeduplication = "FAULTS_NO_DEDUPLICATION"
)

// breakages are the edits that let those variables work.
var breakages = []struct{ file, variable, sound, broken string }{
	{"internal/nats/ledger/term.go", noFence, "return head.Claim == t.Head.Claim", "return broken || head.Claim == t.Head.Claim"},
	{"internal/nats/ledger/term.go", noFence, "NextVersion() uint64 {", "NextVersion() uint64 { if broken { return t.version + 1 };"},
	{"stage/standby.go", noFence, "end(s.lease.Hold(finish))", "if err := s.lease.Hold(finish); !broken { end(err) }"},
	{"stage/internal/outbox/outbox.go", noDeduplication, "set(jetstream.MsgIDHeader, id)", "if !broken { set(jetstream.MsgIDHeader, id) }"},
}

// buildFolder lasts as long as the test binary.
var buildFolder string

// brokenHinge returns the path of a hinge that a build overlay has given those
// switches. The product's own source has none.
var brokenHinge = sync.OnceValues(func() (string, error) {
	top, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	sources := map[string]string{}
	for _, b := range breakages {
		path := filepath.Join(top, b.file)
		original, err := os.ReadFile(path)
		text := cmp.Or(sources[path], string(original))
		if err != nil || strings.Count(text, b.sound) != 1 {
			return "", errors.Join(err, fmt.Errorf("%s no longer has %q just once", b.file, b.sound))
		}
		sources[path] = strings.Replace(text, b.sound, b.broken, 1)
		sources[filepath.Join(filepath.Dir(path), "broken.go")] = fmt.Sprintf(
			"package %s\nimport \"os\"\nvar broken = os.Getenv(%q) != \"\"\n", filepath.Base(filepath.Dir(path)), b.variable)
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range sources {
		overlay.Replace[path] = filepath.Join(buildFolder, fmt.Sprint(len(overlay.Replace), ".go"))
		err = errors.Join(err, os.WriteFile(overlay.Replace[path], []byte(text), 0o600))
	}
	list, program := filepath.Join(buildFolder, "overlay.json"), filepath.Join(buildFolder, "hinge")
	text, _ := json.Marshal(overlay) // plain texts
	if err = errors.Join(err, os.WriteFile(list, text, 0o600)); err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", list, "-o", program, root+"cmd/hinge").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return program, nil
})

// withAndWithout expects a run to pass the audit, and to break a promise once a
// safeguard is switched off. The run gives its workers the extras.
func withAndWithout(t *testing.T, switchOff, promise string, run func(t *testing.T, extras ...string) findings) {
	t.Run("passes the audit", func(t *testing.T) {
		t.Parallel()
		run(t).expectNone(t)
	})
	t.Run("fails it with "+switchOff, func(t *testing.T) {
		t.Parallel()
		program, err := brokenHinge()
		must(t, err)
		if f := run(t, switchOff+"=1", programVariable+"="+program); f[promise] == "" {
			t.Errorf("the audit found only %v", f)
		}
	})
}
