package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/internal/testkit/kkt"
)

// wantOptimum checks each pair of m against the rows of the window, which it
// scales itself from what m shows.
func wantOptimum(t *testing.T, m *Model, window []Rows, cost func(label string, row Rows) float64) {
	t.Helper()
	summary, features, vectors := m.Summary(), m.Features(), m.Vectors(-1)
	wantEqual(t, "rows", summary.Rows, len(window))
	for _, pair := range summary.Pairs {
		alphas := map[int64]float64{}
		for i, v := range vectors.List {
			if v.ClassA == pair.ClassA && v.ClassB == pair.ClassB {
				alphas[vectors.IDs.Ints[i]] = v.Alpha
			}
		}
		problem, alpha := kkt.Problem{Kernel: kkt.RBF(summary.Gamma)}, []float64(nil)
		for _, row := range window {
			label, _ := row.Column("label").Label(0, Empty)
			y, inPair := map[string]float64{pair.ClassA: 1, pair.ClassB: -1}[label]
			if !inPair {
				continue
			}
			var x []float64
			for _, f := range features {
				x = append(x, (valueOf(row, f)-f.Scaling.Centre)*f.Scaling.Factor)
			}
			problem.X, problem.Y, problem.C = append(problem.X, x), append(problem.Y, y), append(problem.C, cost(label, row))
			alpha = append(alpha, alphas[row.Column("id").Ints[0]])
		}
		report, err := problem.Check(alpha, pair.Bias, 0.002)
		if err != nil || !pair.Converged {
			t.Fatalf("classes %s and %s: converged %v, %v", pair.ClassA, pair.ClassB, pair.Converged, err)
		}
		wantEqual(t, "the pair's rows", pair.Rows, len(alpha))
		wantNear(t, "objective", pair.Objective, report.Dual, 1e-3*math.Abs(report.Dual))
	}
}

// valueOf returns a feature of a one-row batch, or its mean if the cell is missing.
func valueOf(row Rows, f Feature) float64 {
	name, category, _ := strings.Cut(f.Name, "=")
	switch c := row.Column(name); {
	case c == nil || c.isNull(0):
		return f.Mean
	case f.OneHot:
		return float64(oneIf(c.Texts[0] == category))
	case c.Kind == Float:
		return c.Floats[0]
	default:
		return float64(c.Ints[0])
	}
}

// defaultCost is the default solver.c.
func defaultCost(string, Rows) float64 { return 10 }

// rowLabel is the label of a one-row batch.
func rowLabel(row Rows) string {
	label, _ := row.Column("label").Label(0, Empty)
	return label
}

func countLabel(window []Rows, label string) (n int) {
	for _, row := range window {
		n += oneIf(rowLabel(row) == label)
	}
	return n
}

func TestModelIsAlwaysTheOptimumOfItsWindow(t *testing.T) {
	plainWindows := map[Choice]func(window []Rows, row Rows) []Rows{
		"{type: count, size: 90}":    func(window []Rows, row Rows) []Rows { return append(window[oneIf(len(window) == 90):], row) },
		"{type: tumbling, size: 90}": func(window []Rows, row Rows) []Rows { return append(window[:len(window)%90], row) },
		"{type: per_class, size: 30}": func(window []Rows, row Rows) []Rows {
			if countLabel(window, rowLabel(row)) == 30 {
				at := slices.IndexFunc(window, func(old Rows) bool { return rowLabel(old) == rowLabel(row) })
				window = slices.Delete(window, at, at+1)
			}
			return append(window, row)
		},
	}
	for choice, slide := range plainWindows {
		for seed := range uint64(6) {
			t.Run(fmt.Sprint(choice, seed), func(t *testing.T) {
				spec := specOf([]Choice{"standard", "minmax", "none"}[seed%3], "", "{c: 5}")
				spec.Window, spec.Columns.Weight = choice, "w"
				balanced := seed >= 3
				if balanced {
					spec.Solver = "{c: 5, class_weights: balanced}"
				}
				l, c := learnerOf(t, spec), newClouds(seed)
				var window []Rows
				for step := range int64(30) {
					c.shift += c.NormFloat64() / 3
					rows := c.batch(1+c.IntN(40), step/8, step/8+1, step/4)
					weights := floatCol("w")
					for range rows.Len {
						weights.Floats = append(weights.Floats, []float64{0, 0.5, 1, 1, 3}[c.IntN(5)])
					}
					rows.Columns = append(rows.Columns, weights)
					for i, weight := range weights.Floats {
						if weight > 0 {
							window = slide(window, cut(rows, i, i+1))
						}
					}
					if l.Learn(rows, noon); c.IntN(4) == 0 {
						continue // two batches in one update
					}
					m, err := l.Update(t.Context())
					if errors.Is(err, ErrTooFewClasses) && len(l.State().Classes) < 2 {
						continue
					} else if err != nil {
						t.Fatal(err)
					}
					wantOptimum(t, m, window, func(label string, row Rows) float64 {
						weight := row.Column("w").Floats[0]
						if balanced {
							weight *= float64(len(window)) / float64(len(m.summary.Classes)*countLabel(window, label))
						}
						return 5 * weight
					})
				}
			})
		}
	}
}

func TestTimingOfUpdatesDoesNotChangeTheOptimum(t *testing.T) {
	eager, lazy, c := learnerOf(t, busySpec()), learnerOf(t, busySpec()), newClouds(1)
	for range 30 {
		c.shift += 0.2
		rows := mixed(c, 10)
		teach(t, eager, rows)
		lazy.Learn(rows, noon)
	}
	a, b := eager.Model(), teach(t, lazy)
	if eager.State().Rescales < 4 || !slices.Equal(a.Features(), b.Features()) {
		t.Errorf("after %d rescales the features are\n%v and\n%v", eager.State().Rescales, a.Features(), b.Features())
	}
	wantNear(t, "objective", b.summary.Objective/a.summary.Objective, 1, 1e-4)
}

func TestClassesComeAndGo(t *testing.T) {
	spec := DefaultSpec()
	spec.Window = "{size: 4}"
	l := learnerOf(t, spec)
	two := func(label string, at float64) Rows {
		return batchOf(floatCol("x", at, at+1), textCol("label", label, label))
	}
	wantWords(t, l.State().Problem, "no labelled rows")

	l.Learn(two("a", 0), noon)
	if _, err := l.Update(t.Context()); !errors.Is(err, ErrTooFewClasses) || l.Model() != nil || l.Due() {
		t.Fatalf("with one class: %v, due %v", err, l.Due())
	}
	wantWords(t, l.State().Problem, "two classes", `"a"`)

	probe := batchOf(floatCol("x", 0, 10, 20))
	wantEqual(t, "a and b", said(teach(t, l, two("b", 10)).Predict(cut(probe, 0, 2))), "a b")
	wantEqual(t, "problem", l.State().Problem, "")
	last := teach(t, l, two("c", 20))
	wantEqual(t, "b and c", said(last.Predict(probe)), "b b c")

	l.Learn(two("c", 20), noon)
	if _, err := l.Update(t.Context()); !errors.Is(err, ErrTooFewClasses) || l.Model() != last {
		t.Fatalf("with only c left: %v", err)
	}
	wantWords(t, l.State().Problem, `"c"`)
}

func TestOnlyPairsThatChangedAreSolvedAgain(t *testing.T) {
	l, c := learnerOf(t, DefaultSpec()), newClouds(1)
	teach(t, l, c.batch(400, 0, 1, 2, 3))
	for _, p := range teach(t, l, c.batch(10, 2)).Summary().Pairs {
		wantEqual(t, "solved "+p.ClassA+" "+p.ClassB, p.FitSeconds > 0, p.ClassA == "2" || p.ClassB == "2")
	}
}

func TestAnUpdateThatIsCutShortIsCarriedOn(t *testing.T) {
	l, c := learnerOf(t, specOf("none", "", "")), newClouds(1)
	l.Learn(c.batch(800, 0, 1), noon)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := l.Update(cancelled); !errors.Is(err, context.Canceled) || l.Model() != nil || !l.Due() {
		t.Fatalf("cancelled: %v, due %v", err, l.Due())
	}
	late, cancel := context.WithDeadline(t.Context(), time.Now().Add(-time.Second))
	defer cancel()
	m, err := l.Update(late)
	if err != nil || m.Summary().Converged || !l.Due() {
		t.Fatalf("out of time: %v, due %v", err, l.Due())
	}
	wantWords(t, m.Summary().Advice, "retrain.budget", "scaler: standard")
	if s := teach(t, l).Summary(); !s.Converged || s.Advice != "" || l.Due() {
		t.Errorf("carried on: %+v", s)
	}
}

func TestDueWaitsForEnoughRows(t *testing.T) {
	spec := DefaultSpec()
	spec.Retrain.Rows = 10
	l, c := learnerOf(t, spec), newClouds(1)
	for _, due := range []bool{false, true} {
		l.Learn(c.batch(5, 0, 1), noon)
		wantEqual(t, "due", l.Due(), due)
	}
	teach(t, l)
	wantEqual(t, "due after an update", l.Due(), false)
}

func TestScoringChangesNothing(t *testing.T) {
	spec := DefaultSpec()
	spec.Labels.Wait = time.Hour
	l, c := learnerOf(t, spec), newClouds(1)
	before := teach(t, l, c.batch(100, 0, 1))
	probe := c.batch(20, 0, 1)
	want := fmt.Sprint(before.Predict(probe))
	c.shift = 1e6
	outliers := c.batch(1000, 0)
	before.Predict(outliers)
	wantEqual(t, "waiting", l.Await(outliers, noon).Accepted, 1000)
	wantEqual(t, "due", l.Due(), false)
	wantEqual(t, "predictions", fmt.Sprint(teach(t, l).Predict(probe)), want)
}

func TestAnOverflowKeepsTheLastModel(t *testing.T) {
	l := learnerOf(t, specOf("none", "{type: polynomial, degree: 8, gamma: 1}", ""))
	good := teach(t, l, batchOf(floatCol("x", 0.1, 1), intCol("label", 1, -1)))
	l.Learn(batchOf(floatCol("x", 1e40, 2e40), intCol("label", 1, -1)), noon)
	_, err := l.Update(t.Context())
	wantError(t, err, "overflow")
	wantWords(t, l.State().Problem, "overflow")
	wantEqual(t, "model", l.Model(), good)
	p := good.Predict(batchOf(floatCol("x", 0.1, 1e100)))
	wantEqual(t, "predictions", said(p), "1 ?")
	wantWords(t, p.Reasons[1], "overflow")
}

func TestNothingOutlivesTheWindow(t *testing.T) {
	spec := busySpec()
	spec.Labels.Wait = 5 * time.Second
	l, c := learnerOf(t, spec), newClouds(1)
	var sizes []int
	for step := range int64(600) {
		rows := c.batch(20, step/10, step/10+1)
		at := noon.Add(time.Duration(step) * time.Second)
		l.Await(rows, at)
		l.Label(cut(rows, 0, 15), at)
		teach(t, l)
		if step%300 == 299 {
			data, _ := l.Checkpoint()
			sizes = append(sizes, len(data))
		}
	}
	wantNear(t, "growth of the checkpoint", float64(sizes[1])/float64(sizes[0]), 1, 0.1)
	for what, size := range map[string]int{
		"rows": cap(l.data[0].window.rows.items), "waiters": cap(l.join.queue.items) + len(l.join.byID),
		"pair": cap(l.members[0].task.problems.(*classifier).pairs[0].rows), "classes": len(l.data[0].window.byLabel) + len(l.judge.record.tallies),
	} {
		if size > 200 {
			t.Errorf("%s: room for %d", what, size)
		}
	}
}

func TestOneRowUpdatesStayAtTheOptimumAndTestAsPredictDoes(t *testing.T) {
	spec := specFrom(t, "{scaler: none, kernel: {gamma: 0.0001}, window: {size: 300}}")
	l, rows, right := learnerOf(t, spec), newClouds(1).batch(1000, 0, 1), 0
	teach(t, l, cut(rows, 0, 300))
	for from, size := 300, 1; from+size <= rows.Len; from, size = from+size, []int{1, 1, 1, 2, 1, 1, 3, 1, 1, 1, 9}[from%11] {
		batch, serving := cut(rows, from, from+size), l.Model()
		m := teach(t, l, batch)
		for i, class := range serving.Predict(batch).Class {
			right += oneIf(int64(class) == batch.Column("label").Ints[i])
		}
		if got := m.summary.Metrics; math.Round(got.Accuracy*float64(got.Rows)) != float64(right) {
			t.Fatalf("after row %d the accuracy is %v of %d, but %d were right", from, got.Accuracy, got.Rows, right)
		}
		if from%20 == 0 {
			cold := fitOf(t, spec, cut(rows, from+size-300, from+size)).summary
			wantNear(t, "objective", m.summary.Objective/cold.Objective, 1, 1e-5)
			wantNear(t, "rows at their bound", float64(m.summary.Pairs[0].AtBound), float64(cold.Pairs[0].AtBound), 3)
		}
	}
}

func TestWithEveryAlphaAtItsBoundTheBiasDoesNotDependOnTheUpdates(t *testing.T) {
	spec := specFrom(t, "{scaler: none, kernel: {gamma: 0.0001}, solver: {c: 0.001, class_weights: balanced}, window: {size: 257}}")
	l, rows := learnerOf(t, spec), newClouds(1).batch(600, 0, 1, 1, 0, 1, 1, 1)
	teach(t, l, cut(rows, 0, 200))
	for to := 205; to <= rows.Len; to += 5 {
		got, want := teach(t, l, cut(rows, to-5, to)).summary.Pairs[0], fitOf(t, spec, cut(rows, max(to-257, 0), to)).summary.Pairs[0]
		if got.AtBound != got.Rows || math.Abs(got.Bias-want.Bias) > 0.01 {
			t.Fatalf("after %d rows, %d of %d are at their bound and the bias is %v; a fit has %v", to, got.AtBound, got.Rows, got.Bias, want.Bias)
		}
	}
}
