package solver_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/solver"
)

func TestSMOAgreesWithLIBSVM(t *testing.T) {
	onEachPath(t, func(t *testing.T) { agreeWithLIBSVM(t, "smo") })
}

func TestSimpleSMOReachesSMOsObjective(t *testing.T) {
	p := flights(t, solver.RBF{Gamma: 0.1})
	if simple, fast := mustSolve(t, named(t, "simple_smo"), p), mustSolve(t, named(t, "smo"), p); !near(simple.Objective, fast.Objective, 1e-6) {
		t.Errorf("simple_smo reaches %v, and smo %v", simple.Objective, fast.Objective)
	}
}

func countRight(g, y []float64) (right int) {
	for i := range g {
		if g[i]*y[i] > 0 {
			right++
		}
	}
	return right
}

func TestHeartScale(t *testing.T) {
	x, y := readRows(t, shareddata.Path(t, "data/heart_scale.svm.gz"))
	p := solver.Problem{X: x, Y: y, Kernel: solver.RBF{Gamma: 1.0 / 13}}
	onEachExactSolver(t, 1, func(t *testing.T, s solver.Solver) {
		r := mustSolve(t, s, p)
		report := certify(t, judge(p, 1, false), r, 0.001)
		if right := countRight(decide(t, p, r, x), y); !near(r.Objective, -100.8773, 1e-5) || report.Free+report.AtBound != 132 || right != 234 {
			t.Errorf("objective %v, %d support vectors, %d right; LIBSVM has -100.8773, 132 and 234", r.Objective, report.Free+report.AtBound, right)
		}
	})
}

// Each workload is fitted on its first window, then slid 20 times by 100 rows.
func TestWorkloadsReachLIBSVMsOptima(t *testing.T) {
	table, err := os.ReadFile(shareddata.Path(t, "bench/workloads.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(table)))
	header := strings.Fields(lines[0])
	for _, line := range lines[1:] {
		fields := strings.Fields(line)
		t.Run(fields[0], func(t *testing.T) {
			value := func(column string) float64 { return number(t, fields[slices.Index(header, column)]) }
			x, y := readRows(t, shareddata.Path(t, "bench/"+fields[0]+".arrow"))
			keys := make([]uint64, len(y))
			for i := range keys {
				keys[i] = uint64(i)
			}
			size, warm := int(value("window")), solver.SMO{C: value("c"), Tolerance: 0.001}.Warm()
			for from := 0; from <= 2000; from += 100 {
				to := from + size
				p := solver.Problem{X: x[from:to], Y: y[from:to], Keys: keys[from:to], Kernel: solver.RBF{Gamma: value("gamma")}}
				r := mustSolve(t, warm, p)
				if r.Stop != solver.Converged {
					t.Fatalf("from row %d: %v", from, r.Stop)
				}
				if column, known := map[int]string{0: "objective_first", 2000: "objective_last"}[from]; known && !near(r.Objective, value(column), 1e-4) {
					t.Errorf("%s is %v, want %v", column, r.Objective, value(column))
				}
				if from == 0 {
					// A few rows lie within the tolerance of the boundary.
					if right := countRight(decide(t, p, r, x[to:]), y[to:]); !near(float64(right), value("correct_of_next_2000"), 0.002) {
						t.Errorf("%d of the next rows are right, want %v", right, value("correct_of_next_2000"))
					}
				}
				if from == 2000 && fields[0] == "elec2" { // where float32 errs most; the checker is too slow for all six
					certify(t, judge(p, value("c"), false), r, 0.001)
				}
			}
		})
	}
}
