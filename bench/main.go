// Command bench measures hinge beside its peers, on the same cores in one run.
//
//	go run ./bench [-only workloads,stage] FOLDER
//
// docs/performance.md says what FOLDER holds and how each figure is taken.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/simd"
)

// bench is what the sections share.
type bench struct {
	ctx                     context.Context
	workloads, data         string // folders
	scratch                 string
	runs                    int
	chart, profile          string
	python, binary, release string
	peer                    *peer // started by the first section that needs it
}

type section struct {
	name, title string
	run         func(*bench)
}

var sections = []section{
	{"workloads", "Fit, slide and scoring", (*bench).compareWorkloads},
	{"primitive", "The hot primitive", (*bench).measurePrimitive},
	{"classes", "Many classes", (*bench).compareClasses},
	{"linear", "The linear kernel", (*bench).compareLinear},
	{"stage", "The whole stage", (*bench).measureStage},
	{"release", "Beside the first release", (*bench).compareRelease},
	{"json", "JSON beside Arrow", (*bench).compareJSON},
	{"growth", "Growth with the window", (*bench).measureGrowth},
	{"memory", "Memory of the default worker", (*bench).measureMemory},
	{"writes", "Disk writes", (*bench).measureWrites},
	{"streams", "Accuracy on real streams", (*bench).compareStreams},
	{"pool", "The cost of a pool", (*bench).measurePool},
	{"decisions", "Rare classes and reasons", (*bench).measureDecisions},
	{"tasks", "Fit, slide and scoring of detection and regression", (*bench).compareTasks},
	{"detect", "Detection on real streams", (*bench).compareDetectors},
	{"regress", "Regression on real streams", (*bench).compareRegressions},
	{"sparse", "A million sparse features", (*bench).compareSparse},
	{"words", "Free text", (*bench).compareWords},
	{"verdict", "The verdict", (*bench).measureVerdict},
	{"keys", "A model for each key", (*bench).measureKeys},
	{"fleet", "Workers with keys", (*bench).measureFleet},
	{"large", "100,000 keys", (*bench).measureLargeFleet},
}

func main() {
	if address := os.Getenv(idleVariable); address != "" {
		runIdleWorker(address)
		return
	}
	b := new(bench)
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the sections to run")
	flag.StringVar(&b.data, "data", "", "the folder of data sets (default: data, beside FOLDER)")
	flag.IntVar(&b.runs, "runs", 5, "how often to repeat each comparison")
	flag.StringVar(&b.chart, "chart", "", "draw the workloads' ratios into this SVG file")
	flag.StringVar(&b.python, "python", "", "a Python that has the peers (default: install them with micromamba)")
	flag.StringVar(&b.binary, "hinge", "", "the hinge to run as a worker, such as an earlier release (default: build this one)")
	flag.StringVar(&b.release, "release", "d1fe8d1", "the commit that the section release builds and compares with")
	flag.StringVar(&b.profile, "cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	if flag.NArg() != 1 || b.runs < 1 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] FOLDER")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if b.workloads = flag.Arg(0); b.data == "" {
		b.data = filepath.Join(b.workloads, "..", "data")
	}
	if err := b.run(chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(chosen []string) (err error) {
	defer func() {
		if r := recover(); r != nil {
			failed, ok := r.(failure)
			if !ok {
				panic(r)
			}
			err = errors.Join(failed.error, err)
		}
	}()
	check(simd.Err())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b.ctx, b.scratch = ctx, must(os.MkdirTemp("", "hinge-bench"))
	defer os.RemoveAll(b.scratch)

	if b.profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(b.profile))))
		defer pprof.StopCPUProfile()
	}

	fmt.Printf("%d cores of %s, %s path, %s. Ranges are the least and most of up to %d runs.\n", cores.Count(), processor(), simd.Path(), runtime.Version(), b.runs)
	for _, s := range sections {
		if slices.Contains(chosen, s.name) {
			fmt.Printf("\n## %s\n\n", s.title)
			s.run(b)
		}
	}
	return nil
}

// processor returns its name on Linux, and elsewhere its architecture.
func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		return string(name[1])
	}
	return runtime.GOARCH
}

// failure ends the run: no figure is worth having after an error.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
