package release

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hinge/hinge/cmd"
)

const (
	beHinge = "RELEASETEST_BE_HINGE"
	// patience bounds every wait. It is long because a busy machine may stall.
	patience = 90 * time.Second
)

// TestMain lets the test binary stand in for hinge, which saves building it.
func TestMain(m *testing.M) {
	if os.Getenv(beHinge) != "" {
		go exitWithParent()
		cmd.Main()
	}
	// The tests mostly wait, so more may run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	m.Run()
}

// exitWithParent leaves nothing running after a test binary that was killed.
func exitWithParent() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func command(ctx context.Context, t *testing.T, args, sets []string) *exec.Cmd {
	t.Helper()
	c := exec.CommandContext(ctx, os.Args[0], args...)
	for _, set := range sets {
		c.Args = append(c.Args, "--set", set)
	}
	c.Env = append(os.Environ(), beHinge+"=1", "NATS_URL=")
	_, err := c.StdinPipe() // for exitWithParent
	must(t, err)
	return c
}

// hinge runs a command that must succeed, and returns its stdout.
func hinge(t *testing.T, sets []string, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, stderr := command(ctx, t, args, sets), new(bytes.Buffer)
	c.Stderr = stderr
	out, err := c.Output()
	if err != nil {
		t.Fatalf("hinge %q: %v\n%s", args, err, stderr)
	}
	return out
}

// worker is a running `hinge run`.
type worker struct {
	t       *testing.T
	process *exec.Cmd
	exited  chan struct{}
	log     syncBuffer

	broker, page string // URLs
}

// startWorker returns once the worker is ready. Its log is shown if the test fails.
func startWorker(t *testing.T, sets []string, more ...string) *worker {
	t.Helper()
	sets = slices.Concat(sets, more, []string{"nats.listen=127.0.0.1:0", "http.listen=127.0.0.1:0", "log.format=json"})
	w := &worker{t: t, process: command(t.Context(), t, []string{"run"}, sets), exited: make(chan struct{})}
	w.process.Stderr = &w.log
	must(t, w.process.Start())
	go func() {
		_ = w.process.Wait() // stop looks at the status
		close(w.exited)
	}()
	t.Cleanup(func() {
		if <-w.exited; t.Failed() {
			t.Logf("the log of the worker with %q:\n%s", more, w.log.bytes())
		}
	})
	w.await("the worker to be ready", func() bool {
		for line := range bytes.Lines(w.log.bytes()) {
			var entry struct{ Msg, NATS, HTTP string }
			if json.Unmarshal(line, &entry) == nil && entry.Msg == "ready" {
				w.broker, w.page = entry.NATS, entry.HTTP
			}
		}
		return w.broker != ""
	})
	return w
}

// await polls for a state that no event announces, for as long as the worker lives.
func (w *worker) await(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.After(patience); !holds(); {
		select {
		case <-w.exited:
			w.t.Fatalf("the worker exited while waiting for %s", what)
		case <-deadline:
			w.t.Fatalf("gave up waiting for %s", what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// hinge gives a command to the worker's broker.
func (w *worker) hinge(args ...string) []byte {
	w.t.Helper()
	return hinge(w.t, []string{"nats.url=" + w.broker}, args...)
}

func (w *worker) stop() {
	w.t.Helper()
	must(w.t, w.process.Process.Signal(syscall.SIGTERM))
	select {
	case <-w.exited:
	case <-time.After(patience):
		w.t.Fatal("the worker did not stop")
	}
	if state := w.process.ProcessState; !state.Success() {
		w.t.Fatalf("the worker stopped with %v", state)
	}
}

func (w *worker) kill() {
	w.t.Helper()
	must(w.t, w.process.Process.Kill())
	<-w.exited
}

type syncBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *syncBuffer) bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data
}
