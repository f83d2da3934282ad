package model_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/model"
)

// svmBench is a folder in which LIBSVM's own tools run on real flights.
type svmBench struct {
	*testing.T
	dir string
}

// newSVMBench writes "train" and "test". With four classes, they are the
// seasons under labels in no order. The features are in large, uneven units if
// raw is set. One is constant in training, and some test rows have a further one.
func newSVMBench(t *testing.T, classes int, raw bool) svmBench {
	t.Parallel()
	b := svmBench{t, t.TempDir()}
	flights := b.rows("../solver/testdata/flights.svm")
	var files [2][]byte
	for i := range flights.Len {
		x, label := flights.Column("features").Floats[6*i:][:6], flights.Column("label").Ints[i]
		if classes == 4 {
			label = []int64{7, -3, 20, 0}[(i/80+i%5/4)%4]
		}
		part := &files[i%2]
		*part = strconv.AppendInt(*part, label, 10)
		for j, v := range x {
			if raw {
				v = v*math.Pow(10, float64(j-2)) + float64(100*j)
			}
			*part = fmt.Appendf(*part, " %d:%v", j+1, v)
		}
		*part = append(*part, []string{" 7:0.5\n", " 7:0.5\n", " 7:0.5\n", " 7:1 9:1.5\n"}[i%4]...)
	}
	b.write("train", files[0])
	b.write("test", files[1])
	return b
}

func (b svmBench) path(name string) string { return filepath.Join(b.dir, name) }

func (b svmBench) write(name string, text []byte) {
	if err := os.WriteFile(b.path(name), text, 0o600); err != nil {
		b.Fatal(err)
	}
}

func (b svmBench) read(name string) []byte {
	text, err := os.ReadFile(b.path(name))
	if err != nil {
		b.Fatal(err)
	}
	return text
}

func (b svmBench) run(line string) []byte {
	words := strings.Fields(line)
	tool := exec.CommandContext(b.Context(), outside.Program(b, words[0]), words[1:]...)
	tool.Dir = b.dir
	out, err := tool.Output()
	if err != nil {
		b.Fatalf("%s: %v", line, err)
	}
	return out
}

// rows reads a file that fits in one batch.
func (b svmBench) rows(path string) (all model.Rows) {
	file, err := arrowio.Open(path, arrowio.FileOptions{})
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	for all, err = range file.Rows() {
		if err != nil {
			b.Fatal(err)
		}
	}
	return all
}

// prepare writes the model, and returns the name of the test rows as svm-predict needs them for it.
func (b svmBench) prepare(files model.LIBSVM) (data string) {
	b.write("model", files.Model)
	if files.Range == nil {
		return "test"
	}
	b.write("range", files.Range)
	b.write("test.scaled", b.run("svm-scale -r range test"))
	return "test.scaled"
}

// agree fails unless svm-predict, given the files, gives m's labels and probabilities.
func (b svmBench) agree(m *model.Model, files model.LIBSVM) {
	data := b.prepare(files)
	ours := m.Predict(b.rows(b.path("test")))
	b.run("svm-predict -q " + data + " model labels")
	theirs := strings.Fields(string(b.read("labels")))
	if len(theirs) != len(ours.Class) || len(slices.Compact(slices.Sorted(slices.Values(theirs)))) < 2 {
		b.Fatalf("svm-predict gave %d labels for %d rows, or only one class", len(theirs), len(ours.Class))
	}
	for i, want := range theirs {
		if ours.Status[i] != model.OK || ours.Classes[ours.Class[i]] != want {
			b.Fatalf("row %d: we give class %d of %v (%v, score %v); svm-predict gives %s", i, ours.Class[i], ours.Classes, ours.Status[i], ours.Score[i], want)
		}
	}
	if strings.Contains(string(files.Model), "probA") {
		b.run("svm-predict -q -b 1 " + data + " model probabilities")
		b.agreeOnProbabilities(ours, m, strings.Split(strings.TrimSpace(string(b.read("probabilities"))), "\n")[1:])
	}
}

func (b svmBench) agreeOnProbabilities(ours model.Predictions, m *model.Model, lines []string) {
	compared := 0
	for i, line := range lines {
		fields := strings.Fields(line)
		// Where LIBSVM's probabilities contradict its vote, ours are held to the vote.
		if fields[0] != ours.Classes[ours.Class[i]] {
			continue
		}
		subject := ours.Class[i]
		if len(ours.Classes) == 2 && (ours.Score[i] < 0) {
			subject = 1 - subject // the score speaks of a positive class that lost
		}
		// LIBSVM stops its coupling of the pairs at about this error.
		if want, err := strconv.ParseFloat(fields[1+subject], 64); err != nil || !(math.Abs(ours.Probability[i]-want) < 0.005) {
			b.Fatalf("row %d: our probability is %v; svm-predict gives %s for %v", i, ours.Probability[i], line, m.Summary().Classes)
		}
		compared++
	}
	if compared < len(lines)/2 {
		b.Fatalf("only %d of %d probabilities could be compared", compared, len(lines))
	}
}

func TestImportGivesSVMPredictsAnswers(t *testing.T) {
	for _, options := range []string{"-t 0", "-t 1 -d 2 -g 0.3 -r 1", "-t 2 -g 0.4", "-t 3 -g 0.05 -r -0.3", "-t 2 -b 1"} {
		for _, classes := range []int{2, 4} {
			for _, limits := range []string{"", "-l -1 -u 1", "-l 0 -u 3"} {
				t.Run(fmt.Sprint(options, "/", classes, "/", limits), func(t *testing.T) {
					b := newSVMBench(t, classes, limits != "")
					var files model.LIBSVM
					if limits != "" {
						b.write("train", b.run("svm-scale "+limits+" -s range train"))
						files.Range = b.read("range")
					}
					b.run("svm-train -q -c 30 " + options + " train model")
					files.Model = b.read("model")
					m := svmThroughFile(t, svmImport(t, files, model.DefaultSpec()))
					b.agree(m, files)
					b.agree(m, svmExport(t, m))
				})
			}
		}
	}
}

func TestSVMPredictGivesOurAnswersFromAnExport(t *testing.T) {
	for name, c := range map[string]struct {
		kernel, solver, scaler model.Choice
		positive               string
	}{
		"defaults":   {},
		"unscaled":   {scaler: "none", kernel: "{type: rbf, sigma: 1.2}"},
		"linear":     {kernel: "linear", scaler: "minmax"},
		"polynomial": {kernel: "{type: polynomial, gamma: 0.2, coef0: 1}", solver: "{type: smo, c: 1, loss: squared_hinge}"},
		"sigmoid":    {kernel: "{type: sigmoid, coef0: -0.5}"},
		"sgd":        {kernel: "linear", solver: "sgd"},
		"perceptron": {kernel: "linear", solver: "{type: perceptron, epochs: 20}"},
		"first":      {positive: "-1"},
		"second":     {positive: "1"},
	} {
		for _, classes := range []int{2, 4} {
			if classes > 2 && c.positive != "" {
				continue
			}
			t.Run(fmt.Sprint(name, "/", classes), func(t *testing.T) {
				b := newSVMBench(t, classes, c.scaler != "none")
				spec := model.DefaultSpec()
				spec.Kernel, spec.Solver, spec.Scaler, spec.Columns.Positive = c.kernel, c.solver, c.scaler, c.positive
				m := svmFit(t, spec, b.rows(b.path("train")), model.FitOptions{Probability: true})
				files := svmExport(t, m)
				if carried := strings.Contains(string(files.Model), "probA"); carried == (len(files.Omitted) > 0) || classes == 2 && !carried {
					t.Errorf("probabilities carried: %v; omitted: %q", carried, files.Omitted)
				}
				if (files.Range == nil) != (c.scaler == "none") || files.Labels != nil {
					t.Errorf("range file %q, label map %q", files.Range, files.Labels)
				}
				b.agree(m, files)
				b.agree(svmImport(t, files, spec), files)
			})
		}
	}
}

func TestTiesFallAsInSVMPredict(t *testing.T) {
	b := newSVMBench(t, 2, false)
	b.write("test", []byte("0 1:0\n0 1:1\n0 1:-1\n0 1:2\n0 1:3\n"))
	files := model.LIBSVM{Model: []byte(svmTied)}
	b.agree(svmImport(t, files, model.DefaultSpec()), files)
}

func TestIndicesFromZeroKeepTheirPlaces(t *testing.T) {
	b := newSVMBench(t, 2, false)
	b.write("train", bytes.ReplaceAll(b.read("train"), []byte(" 1:"), []byte(" 0:")))
	b.run("svm-train -q -c 30 train model")
	files := model.LIBSVM{Model: b.read("model")}
	b.agree(svmImport(t, files, model.DefaultSpec()), files)

	spec := model.DefaultSpec()
	if _, err := svmFit(t, spec, b.rows(b.path("train")), model.FitOptions{}).ExportLIBSVM(); err == nil || !strings.Contains(err.Error(), "index 0") {
		t.Errorf("with a scaler: got %v, want a refusal", err)
	}
	spec.Scaler = "none"
	m := svmFit(t, spec, b.rows(b.path("train")), model.FitOptions{})
	b.agree(m, svmExport(t, m))
}

// widen moves each index of the files ten thousand times as far out, and drops some values.
func (b svmBench) widen() {
	for _, name := range []string{"train", "test"} {
		var wide []byte
		for i, field := range strings.SplitAfter(string(b.read(name)), " ") {
			if !strings.HasPrefix(field, "2:") && !strings.HasPrefix(field, "3:") || i%3 == 0 {
				wide = append(wide, strings.Replace(field, ":", "0000:", 1)...)
			}
		}
		b.write(name, wide)
	}
}

func TestWideSparseModelsGoBothWays(t *testing.T) {
	for _, c := range []struct{ scaler, kernel, options string }{
		{"none", "{type: polynomial, coef0: 1}", "-t 1 -g 0.1 -r 1"}, {"standard", "rbf", "-t 2 -g 0.1"}, {"minmax", "linear", "-t 0"},
	} {
		t.Run(c.scaler, func(t *testing.T) {
			b := newSVMBench(t, 4, c.scaler != "none")
			b.widen()
			spec := model.DefaultSpec()
			spec.Scaler, spec.Kernel = model.Choice(c.scaler), model.Choice(c.kernel)
			m, _, err := model.Fit(t.Context(), spec, func(yield func(model.Rows, error) bool) { yield(b.rows(b.path("train")), nil) }, model.FitOptions{})
			if err != nil {
				t.Fatal(err)
			}
			files, err := m.ExportLIBSVM()
			if err != nil {
				t.Fatal(err)
			}
			b.agree(m, files)

			if files = (model.LIBSVM{}); c.scaler != "none" {
				b.write("train", b.run("svm-scale -l 0 -s range train"))
				files.Range = b.read("range")
			}
			b.run("svm-train -q " + c.options + " train model")
			files.Model = b.read("model")
			if m, err = model.ImportLIBSVM(files, spec); err != nil || m.Summary().Features < 60_000 {
				t.Fatal("it is not wide, or", err)
			}
			b.agree(m, files)
		})
	}
}
