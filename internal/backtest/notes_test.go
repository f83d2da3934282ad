package backtest

import (
	"math"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestModelsThatDidNotConvergeAreWarnedOf(t *testing.T) {
	spec := model.DefaultSpec()
	spec.Kernel, spec.Solver = "linear", "{type: perceptron, epochs: 3}"
	result, err := Run(t.Context(), spec, inBatches(stream(300, stripes), 64), Options{Warmup: 200})
	if err != nil || !strings.Contains(strings.Join(result.Warnings, ""), "3 of the models did not converge") {
		t.Errorf("warnings %q, %v", result.Warnings, err)
	}
}

func TestARefusedRowCountsOnceWhenItsLabelIsLate(t *testing.T) {
	rows := stream(600, diagonal)
	rows.Columns[0].Floats[210] = math.Inf(1)
	if result := mustRun(t, rows, Options{Warmup: 200, LabelDelay: 10}); result.Refused != 1 {
		t.Errorf("%d refused: %q", result.Refused, result.Warnings)
	}
}

func TestSortedRowsAndGapsAreWarnedOf(t *testing.T) {
	if result := mustRun(t, stream(400, diagonal), Options{Warmup: 200}); len(result.Warnings) > 0 {
		t.Errorf("a clean stream has the warnings %q", result.Warnings)
	}
	rows := stream(400, func(row int, _, _ float64) bool { return row > 100 })
	rows.Columns[0].Floats[5] = math.NaN()
	warnings := strings.Join(mustRun(t, rows, Options{Warmup: 200}).Warnings, "; ")
	if !strings.Contains(warnings, "sorted by label") || !strings.Contains(warnings, "filled in, in 1 of the rows") {
		t.Errorf("got %q", warnings)
	}
}
