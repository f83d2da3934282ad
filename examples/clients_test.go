// Package examples_test runs the example clients against a real worker.
package examples_test

import (
	"bufio"
	"bytes"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/stage"
)

// expected is what every reader prints for the three rows that every producer has scored.
var expected = regexp.MustCompile(`^pump-1: ok \(status ok, model \d+\)
pump-2: fault \(status ok, model \d+\)
pump-3: ok \(status ok, model \d+\)
$`)

func TestGo(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	output(t, command(t, "", "go", "build", "-o", bin, "./go/producer", "./go/reader"))
	url := startWorker(t)
	output(t, command(t, url, filepath.Join(bin, "producer")))
	checkReader(t, command(t, url, filepath.Join(bin, "reader")))
}

func TestNode(t *testing.T) {
	t.Parallel()
	node, npm, dir := outside.Program(t, "node"), outside.Program(t, "npm"), t.TempDir()
	for _, name := range []string{"package.json", "package-lock.json", "producer.js", "reader.js"} {
		text, err := os.ReadFile(filepath.Join("node", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	install := command(t, "", npm, "ci", "--prefer-offline", "--no-audit", "--ignore-scripts")
	install.Dir = dir
	if out, err := install.CombinedOutput(); err != nil {
		t.Logf("npm ci: %v\n%s", err, out)
		outside.Missing(t, "what examples/node depends on")
	}
	url := startWorker(t)
	output(t, command(t, url, node, filepath.Join(dir, "producer.js")))
	checkReader(t, command(t, url, node, filepath.Join(dir, "reader.js")))
}

// TestPythonArrow runs all of the Python examples but their main functions: Go
// carries the bytes to the broker and back, where they would use nats-py.
func TestPythonArrow(t *testing.T) {
	t.Parallel()
	python := outside.Python(t, "pyarrow")
	run := func(program string, stdin []byte) []byte {
		cmd := command(t, "", python, "-B", "-c", "import sys, producer, reader; "+program)
		cmd.Dir, cmd.Stdin = "python", bytes.NewReader(stdin)
		return output(t, cmd)
	}
	nc, err := nats.Connect(startWorker(t))
	must(t, err)
	defer nc.Close()
	js, err := jetstream.New(nc)
	must(t, err)
	predictions, err := nc.SubscribeSync("hinge.predictions")
	must(t, err)

	for _, subject := range []string{"hinge.train", "hinge.score"} {
		_, err := js.Publish(patient(t), subject, run("sys.stdout.buffer.write(producer.encode(producer.TABLES['"+subject+"']))", nil))
		must(t, err)
	}
	message, err := predictions.NextMsgWithContext(patient(t))
	must(t, err)
	if printed := run("reader.show(sys.stdin.buffer.read())", message.Data); !expected.Match(printed) {
		t.Errorf("the reader printed:\n%s", printed)
	}
}

// checkReader starts a reader, which runs until it is stopped, and checks its first three lines.
func checkReader(t *testing.T, reader *exec.Cmd) {
	t.Helper()
	reader.Stderr = t.Output()
	stdout, err := reader.StdoutPipe()
	must(t, err)
	must(t, reader.Start())
	defer func() { _, _ = reader.Process.Kill(), reader.Wait() }()
	var printed []byte
	for lines, n := bufio.NewScanner(stdout), 0; n < 3 && lines.Scan(); n++ {
		printed = append(printed, lines.Text()+"\n"...)
	}
	if !expected.Match(printed) {
		t.Errorf("the reader printed:\n%s", printed)
	}
}

// startWorker runs a worker with the default config on a free port, and returns its broker's URL.
func startWorker(t *testing.T) string {
	t.Helper()
	config := configs.Default()
	config.NATS.Listen, config.NATS.Store, config.HTTP.Listen = "127.0.0.1:0", t.TempDir(), ""
	ready, stopped := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(stopped)
		err := stage.Run(t.Context(), config,
			stage.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))),
			stage.OnReady(func(a stage.Addresses) { ready <- a.NATS }))
		if err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-stopped })
	select {
	case url := <-ready:
		return url
	case <-stopped:
		t.Fatal("the worker did not start")
		return ""
	}
}

func command(t *testing.T, natsURL, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(patient(t), program, args...)
	if natsURL != "" {
		cmd.Env = append(os.Environ(), "NATS_URL="+natsURL)
	}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	must(t, err)
	return out
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
