//go:build unix

package cmd

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hinge/hinge/internal/testkit/outside"
)

// The pages' commands run as they are written, in order, in one scratch folder.
func TestThePagesCommandsWork(t *testing.T) {
	for _, page := range []string{
		"README.md", "docs/commands.md", "docs/late-labels.md", "docs/fleet.md", "docs/detection.md", "docs/regression.md", "docs/text.md",
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("..", page))
			if err != nil {
				t.Fatal(err)
			}
			example := string(text)
			if page == "docs/fleet.md" { // its later command is for a stage whose workers are stopped
				example, _, _ = strings.Cut(example, "\n## ")
			}
			newReader(t).followPage(example)
		})
	}
}

func TestTheFirstPipelineGivesItsAlert(t *testing.T) {
	t.Parallel()
	outside.Program(t, "nats")
	text, err := os.ReadFile("../docs/pipeline.md")
	if err != nil {
		t.Fatal(err)
	}
	section, _, _ := strings.Cut(string(text), "\n## Arrow")
	reader, score := newReader(t), regexp.MustCompile(`"score":[\d.]+`)
	for _, block := range fenced.FindAllStringSubmatch(section, -1) {
		if block[1] == "json" {
			if got := score.ReplaceAllString(reader.output, ""); !strings.Contains(got, score.ReplaceAllString(block[2], "")) || !strings.Contains(got, "alerts.fault.p7") {
				t.Errorf("the subscriber printed:\n%s", reader.output)
			}
			return
		}
		reader.follow(block[1], block[2])
		if reader.ran == 1 && !awaitWorker(strings.TrimPrefix(reader.env[1], "TEST_HTTP=")) {
			t.Fatal("the worker did not become ready")
		}
	}
	t.Error("the page shows no alert")
}

func TestTheFraudGuideWorks(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../docs/fraud.md")
	if err != nil {
		t.Fatal(err)
	}
	reader, program := newReader(t), filepath.Join(t.TempDir(), "payments")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../examples/payments").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	reader.run(program)
	reader.followPage(string(text))
}

// varying are the figures that depend on timing or on rounding: all but whole counts of rows.
var varying = regexp.MustCompile(`(version:?|model|newest is|"model_version":) ?\d+|\d+ +\d+\.\d+%|\d+\.\d+`)

func shapeOf(output string) string {
	return regexp.MustCompile(` +`).ReplaceAllString(varying.ReplaceAllString(output, "${1}#"), " ")
}

var (
	fenced    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	namedYAML = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	// A comment or an ampersand at the end of a line.
	lineEnd = regexp.MustCompile(`(\s+&)?(\s+#.*)?\s*$`)
	// A command, with its here-document if it has one.
	shellCommand = regexp.MustCompile(`(?m)^.*<<EOF\n(?s:.*?)\nEOF$|^.+$`)
	// The commands that are run.
	followed = regexp.MustCompile(`^(hinge|nats|printf|gzip) `)
)

// reader does what a page says.
type reader struct {
	t   *testing.T
	dir string
	env []string
	ran int

	last, output string // the last command, and what it printed
}

func newReader(t *testing.T) *reader {
	ports, err := freePorts()
	if err != nil {
		t.Fatal(err)
	}
	r := &reader{t: t, dir: t.TempDir(), env: append(ports, "TEST_PATIENT=1", "PATH="+os.Getenv("PATH"))}
	r.env = append(r.env, "HOME="+r.dir, "TEST_URL=nats://"+strings.TrimPrefix(ports[0], "TEST_NATS="))
	for _, folder := range []string{"configs", "cmd", "examples"} {
		target, _ := filepath.Abs(filepath.Join("..", folder))
		if err := os.Symlink(target, filepath.Join(r.dir, folder)); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

// followPage runs a page's commands. Each text block shows lines of the output before it, and one that shows the status is waited for.
func (r *reader) followPage(page string) {
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		if r.follow(block[1], block[2]); block[1] != "text" {
			continue
		}
		shows := func() bool {
			return !slices.ContainsFunc(strings.Split(shapeOf(block[2]), "\n"), func(line string) bool { return !strings.Contains(shapeOf(r.output), line) })
		}
		if !shows() && (!strings.HasPrefix(r.last, "hinge status") || !poll(func() bool { r.run(r.last); return shows() })) {
			r.t.Fatalf("%s printed\n%s\nand the page shows\n%s", r.last, r.output, block[2])
		}
	}
	if r.ran == 0 {
		r.t.Error("the page has no hinge command in an sh block")
	}
}

func (r *reader) follow(language, block string) {
	if name := namedYAML.FindStringSubmatch(block); language == "yaml" && name != nil {
		if err := os.WriteFile(filepath.Join(r.dir, name[1]), []byte(block), 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
	for _, line := range shellCommand.FindAllString(strings.ReplaceAll(block, "\\\n", ""), -1) {
		line = lineEnd.ReplaceAllString(strings.Replace(line, "go run ./cmd/hinge ", "hinge ", 1), "")
		if rest, isNATS := strings.CutPrefix(line, "nats "); isNATS {
			line = "nats --server $TEST_URL " + rest
		}
		if language != "sh" || !followed.MatchString(line) {
			continue
		}
		if r.ran++; strings.HasPrefix(line, "hinge run") {
			r.startWorker(line)
			continue
		}
		r.run(line)
	}
}

func (r *reader) run(line string) {
	output, err := r.command(line).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	r.last, r.output = line, string(output)
}

func (r *reader) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	r.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "sh", "-c", "exec "+line)
	command.Dir, command.Env, command.WaitDelay = r.dir, r.env, patience
	return command
}

// startWorker does not wait for the worker, since a shell would not.
func (r *reader) startWorker(line string) {
	var log bytes.Buffer
	worker := r.command(line)
	worker.Stderr = &log
	if err := worker.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		_ = worker.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended already
		if err := worker.Wait(); err != nil {
			r.t.Errorf("%s: %v\n%s", line, err, &log)
		}
	})
}
