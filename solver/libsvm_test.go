package solver_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/solver"
)

// answer is a line that testdata/record.sh prints.
type answer struct {
	name      string // kernel/weighting
	objective float64
	signs     string // + or - for each row
}

func parseAnswers(t *testing.T, text []byte, err error) (answers []answer) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		answers = append(answers, answer{fields[0], number(t, fields[2]), fields[3]})
	}
	if len(answers) != 3*len(fourKernels) {
		t.Fatalf("got %d answers, want three weightings of each kernel", len(answers))
	}
	return answers
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func recordedAnswers(t *testing.T) []answer {
	text, err := os.ReadFile("testdata/libsvm_answers.tsv")
	return parseAnswers(t, text, err)
}

func (a answer) problem(t *testing.T) solver.Problem {
	kernel, weighting, _ := strings.Cut(a.name, "/")
	p := flights(t, fourKernels[kernel])
	switch weighting {
	case "row":
		p.Weights = cycling(len(p.Y))
	case "class":
		for _, y := range p.Y {
			p.Weights = append(p.Weights, map[float64]float64{1: 3, -1: 0.5}[y])
		}
	}
	return p
}

// agreeWithLIBSVM holds a solver of the given type to each recorded answer.
func agreeWithLIBSVM(t *testing.T, solverType string) {
	s := named(t, "{type: "+solverType+", c: 2}")
	for _, a := range recordedAnswers(t) {
		t.Run(a.name, func(t *testing.T) {
			p := a.problem(t)
			got := certify(t, judge(p, 2, false), mustSolve(t, s, p), 0.001)
			if !near(got.Dual, a.objective, 1e-5) {
				t.Errorf("the objective is %v; LIBSVM's is %v", got.Dual, a.objective)
			}
			for i, margin := range got.Margins {
				if g := margin * p.Y[i]; g > 0.01 && a.signs[i] != '+' || g < -0.01 && a.signs[i] != '-' {
					t.Errorf("row %d has the decision %v; LIBSVM says %c", i, g, a.signs[i])
				}
			}
		})
	}
}

func TestRecordedAnswersAreLIBSVMs(t *testing.T) {
	outside.Program(t, "svm-train")
	record := exec.CommandContext(t.Context(), outside.Program(t, "sh"), "record.sh")
	record.Dir = "testdata"
	text, err := record.Output()
	recorded := recordedAnswers(t)
	for i, now := range parseAnswers(t, text, err) {
		if was := recorded[i]; now.name != was.name || now.signs != was.signs || !near(now.objective, was.objective, 1e-6) {
			t.Errorf("svm-train now gives %+v; recorded: %+v", now, was)
		}
	}
}
