// Package page_test looks at the page of real hinge processes in Chromium.
// It stands apart because the dashboard may not import the stage.
package page_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hinge/hinge/cmd"
	"github.com/hinge/hinge/internal/testkit/outside"
)

const (
	beHinge  = "PAGETEST_BE_HINGE"
	patience = 90 * time.Second
)

// TestMain lets the test binary stand in for hinge, which saves building it.
func TestMain(m *testing.M) {
	if os.Getenv(beHinge) != "" {
		cmd.Main()
	}
	m.Run()
}

func command(t *testing.T, args ...string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), os.Args[0], args...)
	c.Env = append(os.Environ(), beHinge+"=1", "NATS_URL=", "TMPDIR="+t.TempDir())
	return c
}

// worker is a running `hinge run` or `hinge demo`.
type worker struct {
	t            *testing.T
	process      *os.Process
	page, broker string
}

var address = regexp.MustCompile(`(http|nats)://127\.0\.0\.1:\d+`)

// start returns once the worker has printed where its page and its broker are.
func start(t *testing.T, args ...string) worker {
	t.Helper()
	c := command(t, append(args, "--set", "nats.listen=127.0.0.1:0", "--set", "http.listen=127.0.0.1:0")...)
	out, err := c.StdoutPipe()
	must(t, err)
	c.Stderr = c.Stdout
	must(t, c.Start())
	t.Cleanup(func() { _ = c.Wait() })
	defer time.AfterFunc(patience, func() { _ = c.Process.Kill() }).Stop()

	urls := map[string]string{}
	for lines := bufio.NewScanner(out); len(urls) < 2; {
		if !lines.Scan() {
			t.Fatalf("hinge %s ended before it gave its addresses", args[0])
		}
		t.Log(lines.Text())
		for _, match := range address.FindAllStringSubmatch(lines.Text(), -1) {
			urls[match[1]] = match[0]
		}
	}
	go io.Copy(io.Discard, out) //nolint:errcheck // it only keeps the pipe from filling
	return worker{t, c.Process, urls["http"], urls["nats"]}
}

// run gives a command to the worker's broker.
func (w worker) run(args ...string) {
	w.t.Helper()
	if out, err := command(w.t, append(args, "--set", "nats.url="+w.broker)...).CombinedOutput(); err != nil {
		w.t.Fatalf("hinge %s: %v\n%s", args, err, out)
	}
}

func (w worker) train(csv string) {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), "rows.csv")
	must(w.t, os.WriteFile(path, []byte(csv), 0o600))
	w.run("send", path, "--to", "train")
}

// browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// openBrowser fails the test if a page throws an exception or breaks its content security policy.
func openBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(outside.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root otherwise
	}
	allocator, stopChromium := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	console, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range console {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == "error" && message.Source != "network" {
				t.Errorf("the page logged: %v", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); stopChromium(); <-done })
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression))
	must(b.t, err)
	return text
}

// await returns once a JavaScript condition holds.
func (b browser) await(condition string) {
	b.t.Helper()
	poll := chromedp.Poll[chromedp.Void](condition, chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(patience))
	if err := chromedp.Do(b.ctx, poll); err != nil {
		b.t.Fatalf("waiting for %s: %v\nThe page says: %s", condition, err, strings.Join(strings.Fields(b.eval("document.body.innerText")), " "))
	}
}

// holds checks a JavaScript condition now.
func (b browser) holds(condition string) {
	b.t.Helper()
	if b.eval("String(Boolean("+condition+"))") != "true" {
		b.t.Errorf("this does not hold: %s", condition)
	}
}

func (b browser) text(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf("document.querySelector(%q).textContent", selector))
}

// awaitRefresh returns once the page has shown another answer of the worker.
func (b browser) awaitRefresh() {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector("#updated").textContent !== %q`, b.text("#updated")))
}

// sees returns once an element holds the text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q).textContent.includes(%q)", selector, text))
}

// photograph saves the page, for go test -artifacts to keep.
func (b browser) photograph(name string) {
	b.t.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	must(b.t, err)
	must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), picture, 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
