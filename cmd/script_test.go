package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/internal/testkit/shareddata"
)

// patience bounds every wait. It is long because a busy machine may stall.
const patience = 90 * time.Second

// TestMain puts this test binary on PATH as hinge.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hinge": func() {
		// Commands written for the default ports run on the test's own.
		if nats := os.Getenv("TEST_NATS"); nats != "" {
			os.Args = slices.Insert(os.Args, 1, "--set=nats.listen="+nats, "--set=http.listen="+os.Getenv("TEST_HTTP"))
		}
		if os.Getenv("TEST_PATIENT") != "" {
			startUp = patience
		}
		Main()
	}})
}

func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata/script")) }

func TestKnownAnswers(t *testing.T) {
	testscript.Run(t, scripts("testdata/answers", "DATA="+shareddata.Path(t, "data")))
}

func TestWithLIBSVM(t *testing.T) {
	outside.Program(t, "svm-predict")
	testscript.Run(t, scripts("testdata/libsvm"))
}

func scripts(dir string, env ...string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			root, err := filepath.Abs("..")
			e.Vars = append(e.Vars, "ROOT="+root, "FLIGHTS="+filepath.Join(root, "cmd", "internal", "demo", "flights.csv.gz"))
			ports, portsErr := freePorts()
			e.Vars = slices.Concat(e.Vars, env, ports)
			return errors.Join(err, portsErr, os.WriteFile(filepath.Join(e.WorkDir, "rings.csv"), rings(600), 0o600),
				os.WriteFile(filepath.Join(e.WorkDir, "boilers.csv"), boilers(900), 0o600))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "ready": ready, "eventually": eventually, "near": near, "lines": lines,
		},
	}
}

// Ports come from below the range in which the system gives them to connections, which could take one before its worker starts.
const lowestPort, portRange = 10_000, 5000

var firstPort, portsTaken = rand.Int32N(portRange), atomic.Int32{}

// freePorts returns the settings of TEST_NATS and TEST_HTTP.
func freePorts() (env []string, err error) {
	syscall.ForkLock.RLock() // or a child that is being started would hold the port for a moment
	defer syscall.ForkLock.RUnlock()
	names := []string{"TEST_NATS", "TEST_HTTP"}
	for range portRange {
		address := fmt.Sprint("127.0.0.1:", lowestPort+(firstPort+portsTaken.Add(1))%portRange)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			if env = append(env, names[len(env)]+"="+address); len(env) == len(names) {
				return env, nil
			}
		}
	}
	return nil, errors.New("no port is free")
}

// rings returns rows on two circles, which an RBF kernel tells apart and a line cannot.
func rings(rows int) []byte {
	text := []byte("id,x,y,label\n")
	for i := range rows {
		radius, label := 1.0, "inner"
		if i%3 == 0 {
			radius, label = 3, "outer"
		}
		y, x := math.Sincos(float64(i))
		text = fmt.Appendf(text, "r%d,%.3f,%.3f,%s\n", i, radius*x, radius*y, label)
	}
	return text
}

// boilers returns the steady readings of two boilers, one hotter than the other, and the power that each draws.
func boilers(rows int) []byte {
	text, random := []byte("id,boiler,heat,flow,power\n"), rand.New(rand.NewPCG(1, 1))
	for i := range rows {
		heat, flow := float64(60+30*(i%2))+random.NormFloat64(), 5+random.NormFloat64()
		text = fmt.Appendf(text, "b%d,%c,%.2f,%.2f,%.1f\n", i, 'a'+i%2, heat, flow, heat*flow+random.NormFloat64())
	}
	return text
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, not %s", status, args[0])
	}
}

// ready waits until the worker says that it is.
func ready(ts *testscript.TestScript, _ bool, _ []string) {
	if !awaitWorker(ts.Getenv("TEST_HTTP")) {
		ts.Fatalf("the worker did not become ready")
	}
}

func awaitWorker(address string) bool {
	return poll(func() bool {
		response, err := http.Get("http://" + address + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// eventually PATTERN COMMAND... repeats a command until its output matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	if !poll(func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) }) {
		ts.Fatalf("the output never matched %s", args[0])
	}
}

func poll(done func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(50 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

// near KEY VALUE MARGIN checks a number in the JSON object on stdout.
func near(ts *testscript.TestScript, _ bool, args []string) {
	var object map[string]json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		ts.Check(err)
		return value
	}
	if got := number(string(object[args[0]])); math.Abs(got-number(args[1])) > number(args[2]) {
		ts.Fatalf("%s is %v, not within %s of %s", args[0], got, args[2], args[1])
	}
}

// lines N checks how many lines are on stdout.
func lines(ts *testscript.TestScript, _ bool, args []string) {
	if got := strings.Count(ts.ReadFile("stdout"), "\n"); strconv.Itoa(got) != args[0] {
		ts.Fatalf("stdout has %d lines, not %s", got, args[0])
	}
}
