//go:build unix

package faults

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/cmd"
)

var patience = flag.Duration("patience", 2*time.Minute, "the bound on every wait; long, because a busy machine may stall")

// What a child process finds in its environment.
const (
	programVariable = "FAULTS_PROGRAM"
	memoryVariable  = "FAULTS_MEMORY" // bytes
)

// TestMain makes this binary hinge or nats-server when it is started as a child.
func TestMain(m *testing.M) {
	switch os.Getenv(programVariable) {
	case "hinge":
		go exitWithParent()
		capMemory(os.Getenv(memoryVariable))
		cmd.Main()
	case "nats-server":
		go exitWithParent()
		natsServer()
	default:
		// The tests mostly wait, so more may run at once than there are cores.
		_ = flag.Set("test.parallel", "5")
		var err error
		if buildFolder, err = os.MkdirTemp("", "faults"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(buildFolder)
		m.Run()
	}
}

// exitWithParent leaves nothing running after a test binary that was killed.
func exitWithParent() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func capMemory(setting string) {
	if limit, err := strconv.ParseUint(setting, 10, 64); err == nil {
		if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			panic(err)
		}
	}
}

func natsServer() {
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	s, err := server.NewServer(options)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// process is a program that can be started again and again. Its output accumulates.
type process struct {
	t         *testing.T
	name      string
	program   string
	args, env []string

	stdout, log output
	running     *exec.Cmd
	ended       chan struct{}
}

// launch starts hinge, nats-server or the program at a path, and kills it at the end of the test.
func launch(t *testing.T, name, program string, env []string, args ...string) *process {
	p := &process{t: t, name: name, program: program, args: args, env: env}
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, p.log.tail(15))
		}
		if *logFolder != "" {
			must(t, os.WriteFile(filepath.Join(*logFolder, strings.ReplaceAll(t.Name(), "/", "-")+"-"+name+".log"), []byte(p.log.String()), 0o600))
		}
	})
	p.start()
	return p
}

var logFolder = flag.String("logs", "", "a folder in which to keep each process's whole log")

func (p *process) start() {
	path, err := os.Executable()
	must(p.t, err)
	if filepath.IsAbs(p.program) {
		path = p.program
	}
	child, ended := exec.Command(path, p.args...), make(chan struct{})
	child.Env = append([]string{programVariable + "=" + p.program}, p.env...)
	child.Stdout, child.Stderr = &p.stdout, &p.log
	_, err = child.StdinPipe()
	must(p.t, err)
	must(p.t, child.Start())
	p.running, p.ended = child, ended
	go func() {
		_ = child.Wait() // wait reads the status
		close(ended)
	}()
}

func (p *process) signal(s syscall.Signal) { _ = p.running.Process.Signal(s) } // fails if it has ended

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// wait returns the exit status, which is −1 after a signal.
func (p *process) wait() int {
	p.t.Helper()
	eventually(p.t, p.name+" exits", func() bool { return !p.alive() })
	return p.running.ProcessState.ExitCode()
}

// stop ends the process as a supervisor would, and expects a clean exit.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	if status := p.wait(); status != 0 {
		p.t.Errorf("%s exited with %d after SIGTERM", p.name, status)
	}
}

// awaitLog waits until the log has held a text so many times.
func (p *process) awaitLog(text string, times int) {
	p.t.Helper()
	eventually(p.t, p.name+" logs "+text, func() bool {
		alive, found := p.alive(), strings.Count(p.log.String(), text) >= times
		if !alive && !found {
			p.t.Fatalf("%s exited before it logged %s", p.name, text)
		}
		return found
	})
}

// output is a buffer that may be read while a process writes to it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) tail(n int) string {
	lines := strings.SplitAfter(o.String(), "\n")
	return strings.Join(lines[max(0, len(lines)-n-1):], "")
}

var portsTaken atomic.Int32

var firstPort = rand.Int32N(portRange)

const portRange = 12000

// freeAddress returns a loopback address below the ports that systems hand out
// by themselves, so that it stays free while its owner is down.
func freeAddress(t *testing.T) string {
	syscall.ForkLock.RLock() // or a child that is being started would hold the port for a moment
	defer syscall.ForkLock.RUnlock()
	for range portRange {
		address := fmt.Sprint("127.0.0.1:", 20000+(firstPort+portsTaken.Add(1))%portRange)
		if listener, err := net.Listen("tcp", address); err == nil {
			must(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(*patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// insist repeats a call to a broker that may be electing a leader.
func insist[T any](t *testing.T, what string, call func() (T, error)) T {
	t.Helper()
	for deadline := time.Now().Add(*patience); ; time.Sleep(100 * time.Millisecond) {
		result, err := call()
		if err == nil {
			return result
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: %v", what, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
