package model_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// agreeOnNumbers fails unless svm-predict, given the files, gives m's numbers, or −1 for just its alerts.
func (b svmBench) agreeOnNumbers(m *model.Model, files model.LIBSVM) {
	data := b.prepare(files)
	b.run("svm-predict -q " + data + " model answers")
	ours, theirs, distinct := m.Predict(b.rows(b.path("test"))), strings.Fields(string(b.read("answers"))), map[string]bool{}
	for i, text := range theirs {
		got := float64(1 - 2*ours.Class[i])
		if ours.Task == solver.Regress {
			got = ours.Value[i]
		}
		if want, err := strconv.ParseFloat(text, 64); err != nil || !(math.Abs(got-want) < 2e-3) {
			b.Fatalf("row %d: we give %v, with the score %v; svm-predict gives %s", i, got, ours.Score[i], text)
		}
		distinct[text] = true
	}
	if len(theirs) != len(ours.Class) || len(distinct) < 2 {
		b.Fatalf("svm-predict gave %d answers for %d rows, or all alike", len(theirs), len(ours.Class))
	}
}

func TestOtherTasksImportWithSVMPredictsAnswers(t *testing.T) {
	for _, options := range []string{"-s 2 -n 0.2", "-s 3 -c 3", "-s 3 -t 0", "-s 3 -t 1 -d 2 -r 1 -b 1"} {
		t.Run(options, func(t *testing.T) {
			b := newSVMBench(t, 4, true)
			b.write("train", b.run("svm-scale -s range train"))
			b.run("svm-train -q " + options + " train model")
			files := model.LIBSVM{Model: b.read("model"), Range: b.read("range")}
			m := svmThroughFile(t, svmImport(t, files, model.DefaultSpec()))
			b.agreeOnNumbers(m, files)
			b.agreeOnNumbers(m, svmExport(t, m))
		})
	}
}

func TestOtherTasksExportWithOurAnswers(t *testing.T) {
	for _, task := range []solver.Task{solver.Detect, solver.Regress} {
		for _, scaler := range []model.Choice{"", "none"} {
			t.Run(task.String()+"/"+string(scaler), func(t *testing.T) {
				b, spec := newSVMBench(t, 4, scaler == ""), model.DefaultSpec()
				if spec.Task, spec.Scaler = task, scaler; task == solver.Detect {
					spec.Decision.AlertRate = 0.2
				}
				m := svmFit(t, spec, b.rows(b.path("train")), model.FitOptions{})
				files := svmExport(t, m)
				b.agreeOnNumbers(m, files)
				b.agreeOnNumbers(svmImport(t, files, model.DefaultSpec()), files)
			})
		}
	}
}
