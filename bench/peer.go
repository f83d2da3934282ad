package main

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

//go:embed peer.py
var peerScript string

// peerPackages are from conda-forge. scikit-learn's SVC is LIBSVM, and scikit-learn-intelex's is oneDAL. Vowpal Wabbit imports a part of setuptools that 81 dropped.
var peerPackages = []string{"python=3.11", "scikit-learn=1.9", "scikit-learn-intelex=2025.11", "river=0.13", "vowpalwabbit=9.10", "setuptools<81", "pandas"}

// peer is a Python process that answers each line of JSON with another.
type peer struct {
	requests *json.Encoder
	answers  *json.Decoder
}

func (b *bench) startPeer() *peer {
	if b.python == "" {
		prefix := filepath.Join(must(os.UserCacheDir()), "hinge", fmt.Sprintf("bench-peers-%08x", crc32.ChecksumIEEE(fmt.Append(nil, peerPackages))))
		b.python = filepath.Join(prefix, "bin", "python")
		if _, err := os.Stat(b.python); err != nil {
			install := exec.CommandContext(b.ctx, "micromamba", append([]string{"create", "-y", "-q", "-p", prefix, "-c", "conda-forge"}, peerPackages...)...)
			install.Stdout, install.Stderr = os.Stderr, os.Stderr
			if err := install.Run(); err != nil {
				check(fmt.Errorf("installing the peers needs micromamba, or give -python: %w", err))
			}
		}
	}
	python := exec.CommandContext(b.ctx, b.python, "-c", peerScript)
	// These can hold numpy to an older processor's code.
	python.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	python.Stderr = os.Stderr
	p := &peer{json.NewEncoder(must(python.StdinPipe())), json.NewDecoder(must(python.StdoutPipe()))}
	check(python.Start())
	return p
}

// ask calls a function of peer.py, with the request's fields as its arguments.
func ask[Answer, Request any](b *bench, function string, request Request) (answer Answer) {
	if b.peer == nil {
		b.peer = b.startPeer()
		fmt.Fprintln(os.Stderr, "the peers are", ask[string](b, "versions", struct{}{}))
	}
	check(b.peer.requests.Encode(struct {
		Function  string
		Arguments Request
	}{function, request}))
	check(b.peer.answers.Decode(&answer))
	time.Sleep(100 * time.Millisecond) // its threads spin for a while before they rest
	return answer
}

// svmJob is a fit, and scoring if Score is not empty.
type svmJob struct {
	Task      solver.Task `json:"task"`
	Library   string      `json:"library"` // libsvm or onedal
	Precision string      `json:"precision"`
	Compress  bool        `json:"compress"` // as a sparse matrix, if it is mostly zeros; a job that sets it has no dense form
	Data      string      `json:"data"`     // from share
	Kernel    string      `json:"kernel"`
	C         float64     `json:"c"`
	Gamma     float64     `json:"gamma"`
	Train     span        `json:"train"`
	Score     span        `json:"score"`
}

type svmOutcome struct {
	FitSeconds    float64 `json:"fit_seconds"`
	RowsPerSecond float64 `json:"rows_per_second"`
	Objective     float64 `json:"objective"` // recomputed in float64
	Rounding      float64 `json:"rounding"`  // the largest error of the last rows' scores; 0 with more than two classes
	MostlyZeros   bool    `json:"mostly_zeros"`
	Correct       int     `json:"correct"`
}

// share writes rows where the peer can read them.
func (b *bench) share(name string, rows model.Rows) (path string) {
	return b.shareWith(name, rows, must(json.Marshal(labels(rows))))
}

// shareNumbers is share for labels that are numbers.
func (b *bench) shareNumbers(name string, rows model.Rows) (path string) {
	return b.shareWith(name, rows, must(json.Marshal(numbers(rows.Column("label"), rows.Len))))
}

func (b *bench) shareWith(name string, rows model.Rows, labels []byte) (path string) {
	path = filepath.Join(b.scratch, name)
	check(os.WriteFile(path+".x", must(binary.Append(nil, binary.LittleEndian, matrix(rows))), 0o600))
	check(os.WriteFile(path+".y", labels, 0o600))
	return path
}

// libsvm and onedal give each measure the best of the forms of input that the
// library takes, among the runs that reach the objective.
func (b *bench) libsvm(job svmJob, objective float64) svmOutcome {
	return b.best(job, objective, "libsvm", "float64")
}

func (b *bench) onedal(job svmJob, objective float64) svmOutcome {
	return b.best(job, objective, "onedal", "float32", "float64")
}

func (b *bench) best(job svmJob, objective float64, library string, precisions ...string) (best svmOutcome) {
	job.Library = library
	best.MostlyZeros = job.Compress
	for _, job.Compress = range slices.Compact([]bool{job.Compress, true}) {
		for _, job.Precision = range precisions {
			if job.Compress && !best.MostlyZeros {
				break
			}
			o := ask[svmOutcome](b, "svm", job)
			if best.MostlyZeros = o.MostlyZeros; !near(o.Objective, objective) {
				fmt.Fprintf(os.Stderr, "%s's %s run on %s does not count: %+v\n", library, job.Precision, filepath.Base(job.Data), o)
				continue
			}
			fit := min(o.FitSeconds, cmp.Or(best.FitSeconds, o.FitSeconds))
			if o.RowsPerSecond >= best.RowsPerSecond {
				best = o
			}
			best.FitSeconds = fit
		}
	}
	if best.FitSeconds == 0 {
		check(fmt.Errorf("no run of %s on %s reached the objective %.4f", library, filepath.Base(job.Data), objective))
	}
	return best
}
