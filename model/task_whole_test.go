package model

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

// sensors makes readings in uneven units, with ids that count up. The label is a curve of them, plus noise of deviation 5.
type sensors struct {
	*rand.Rand
	next  int64
	shift float64 // added to x, which has deviation 1
}

func newSensors(seed uint64) *sensors { return &sensors{Rand: rand.New(rand.NewPCG(seed, 17))} }

func (s *sensors) batch(n int) Rows {
	id, x, y, label := intCol("id"), floatCol("x"), floatCol("y"), floatCol("label")
	for range n {
		a, b := s.NormFloat64(), s.NormFloat64()
		id.Ints, s.next = append(id.Ints, s.next), s.next+1
		x.Floats, y.Floats = append(x.Floats, s.shift+a), append(y.Floats, 500+100*b)
		label.Floats = append(label.Floats, 1000+50*math.Sin(a)+10*b+5*s.NormFloat64())
	}
	return batchOf(id, x, y, label)
}

// wantWholeOptimum checks a detector or a regression against the rows of its window, which it scales itself from what m shows.
func wantWholeOptimum(t *testing.T, m *Model, window []Rows) {
	t.Helper()
	summary, vectors := m.Summary(), m.Vectors(-1)
	alphas := map[int64]float64{}
	for i, v := range vectors.List {
		alphas[vectors.IDs.Ints[i]] = v.Alpha
	}
	var x [][]float64
	var y, weights, coef []float64
	for _, row := range window {
		var point []float64
		for _, f := range m.Features() {
			point = append(point, (valueOf(row, f)-f.Scaling.Centre)*f.Scaling.Factor)
		}
		x, coef = append(x, point), append(coef, alphas[row.Column("id").Ints[0]])
		y, weights = append(y, (row.Column("label").Floats[0]-m.units.offset)/m.units.factor), append(weights, row.Column("weight").Floats[0])
	}
	box := kkt.OneClass(x, weights, 0.5, kkt.RBF(summary.Gamma))
	if summary.Task == solver.Regress {
		box = kkt.Regression(x, y, kkt.Costs(len(y), 10, weights), summary.Epsilon/m.units.factor, kkt.RBF(summary.Gamma))
	}
	objective, err := box.Check(coef, summary.Pairs[0].Bias, 0.002)
	if err != nil || !summary.Converged || summary.Rows != len(window) {
		t.Fatalf("%d rows, converged %v: %v", summary.Rows, summary.Converged, err)
	}
	wantNear(t, "objective", summary.Objective, objective, 1e-4*math.Abs(objective))
}

func TestEachSlideOfEachTaskIsAtTheOptimumOfItsWindow(t *testing.T) {
	for _, task := range []string{"detect", "regress"} {
		const size = 90
		l, s := learnerOf(t, specFrom(t, fmt.Sprintf("{task: %s, scaler: standard, window: {size: %d}, columns: {weight: weight}}", task, size))), newSensors(1)
		var all []Rows
		for step := range 40 {
			s.shift = float64(step) / 10
			rows := s.batch(1 + s.IntN(25))
			rows = with(rows, "weight", func(int) float64 { return 0.5 + s.Float64() })
			all = append(all, oneByOne(rows)...)
			wantWholeOptimum(t, teach(t, l, rows), all[max(len(all)-size, 0):])
		}
	}
}

var wholeTasks = map[string]string{
	"detect":       "{task: detect, window: {size: 150}, detect: {delay: 20, adapt_after: 90}}",
	"detect-all":   "{task: detect, window: {size: 150}, detect: {adapt_after: 0}}",
	"detect-pool":  "{task: detect, pool: auto, window: {size: 150}, detect: {delay: 20, adapt_after: 90}}",
	"regress":      "{task: regress, window: {size: 150}, labels: {wait: 1h}}",
	"regress-pool": "{task: regress, window: {size: 150}, labels: {wait: 1h}, pool: [{name: a}, {name: b, window: {size: 60}, scaler: robust}]}",
}

// live scores rows, and gives a regression all their labels but the last.
func live(l *Learner, rows Rows) {
	l.Await(without(rows, "label"), noon)
	if l.spec.Task == solver.Regress {
		l.Label(cut(lacking(rows, "x", "y"), 0, rows.Len-1), noon)
	}
}

func answersOf(m *Model, rows Rows) []float64 {
	p := m.Predict(rows)
	if p.Task == solver.Regress {
		return p.Value
	}
	return p.Score
}

func TestAReplayOfEachTaskGivesTheSameWindowHoweverUpdatesFell(t *testing.T) {
	for name, config := range wholeTasks {
		spec, s := specFrom(t, config), newSensors(2)
		steady, fitful := learnerOf(t, spec), learnerOf(t, spec)
		for step := range 70 {
			s.shift = []float64{0, 0, 0, 9, 0, 9, 9}[step/10] // a burst, and then a change
			rows := s.batch(2 + s.IntN(14))
			live(steady, rows)
			live(fitful, rows)
			if teach(t, steady); step%9 == 0 {
				teach(t, fitful)
			}
			if step%4 == 0 {
				fitful = restored(t, spec, fitful)
			}
		}
		a, b, probe := steady.State(), fitful.State(), s.batch(20)
		wantEqual(t, name, fmt.Sprint(b.RowsSeen, b.WindowRows, b.WaitingRows, b.DelayedRows, b.KeptOut, b.Rescales),
			fmt.Sprint(a.RowsSeen, a.WindowRows, a.WaitingRows, a.DelayedRows, a.KeptOut, a.Rescales))
		wantEqual(t, name+": rows were kept out", a.KeptOut > 0, spec.Detect.AdaptAfter == 90)
		got, want := teach(t, fitful), teach(t, steady)
		if members := want.Summary().Members; members != nil {
			got, want = got.Member(members[1].Name), want.Member(members[1].Name)
		}
		wanted := answersOf(want, probe)
		for i, answer := range answersOf(got, probe) {
			wantNear(t, name, answer, wanted[i], 2e-3*math.Abs(wanted[i])+2e-3)
		}
	}
}

func busyWith(t *testing.T, spec Spec) *Learner {
	l, s := learnerOf(t, spec), newSensors(3)
	for range 14 {
		live(l, s.batch(10))
		teach(t, l)
	}
	return l
}

func TestStoredFilesOfEachTaskOpen(t *testing.T) {
	for name, want := range map[string]string{
		"detect": "[-0.116 0.792], [-0.116 0.792]; 120 0 20 130", "regress-pool": "[999.503 1048.441], [999.503 1048.441]; 126 14 0 117",
	} {
		spec := specFrom(t, wholeTasks[name])
		file := fixture(t, "v4-"+name+".model", func() ([]byte, error) { return busyWith(t, spec).Model().Stamp(7, noon, nil).MarshalBinary() })
		m, err := Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := m.MarshalBinary()
		wantEqual(t, "written again, the same bytes", bytes.Equal(again, file), true)
		l, err := RestoreLearner(spec, fixture(t, "v4-"+name+".checkpoint", func() ([]byte, error) { return busyWith(t, spec).Checkpoint() }))
		if err != nil {
			t.Fatal(err)
		}
		probe, state := batchOf(floatCol("x", 0, 4), floatCol("y", 500, 700)), l.State()
		wantEqual(t, name, fmt.Sprintf("%.3f, %.3f; %d %d %d %d", answersOf(m, probe), answersOf(l.Model(), probe),
			state.WindowRows, state.WaitingRows, state.DelayedRows, state.Metrics.Rows), want)
	}
}

func TestFilesOfEachTaskKeepEverythingAndDamageNeverPanics(t *testing.T) {
	for name, config := range wholeTasks {
		spec, s := specFrom(t, config), newSensors(4)
		l, rows := busyWith(t, spec), s.batch(3)
		m := l.Model().Stamp(7, noon, nil)
		wantEqual(t, name, dump(t, reloaded(t, m), rows), dump(t, m, rows))
		file, _ := m.MarshalBinary()
		checkpoint, _ := l.Checkpoint()
		for range 60 {
			openModel(t, damage(s.Rand, file))
			if l, err := RestoreLearner(spec, resealed(damage(s.Rand, checkpoint))); err == nil {
				live(l, rows)
				l.State()
			}
		}
	}
}

func TestACheckpointOfAnotherTaskIsRefused(t *testing.T) {
	checkpoint, _ := busyWith(t, specFrom(t, wholeTasks["detect"])).Checkpoint()
	_, err := RestoreLearner(specFrom(t, wholeTasks["regress"]), checkpoint)
	wantError(t, err, "detect", "regress")
}

func TestEachTaskForgetsARow(t *testing.T) {
	for name, config := range wholeTasks {
		for _, place := range []int{30, 99} { // in the window, and still waiting
			l := learnerOf(t, specFrom(t, config))
			live(l, planted(newClouds(1), 100, place))
			if teach(t, l); !tracesIn(t, l) {
				t.Fatalf("%s: the test cannot see what it planted", name)
			}
			learned, waiting := l.Forget(isID(int64(place)))
			if teach(t, l); learned+waiting != 1 || tracesIn(t, l) {
				t.Errorf("%s: forgot %d and %d of row %d, or left traces", name, learned, waiting, place)
			}
		}
	}
}

func TestReasonsOfEachTaskAddUpAndNameTheCause(t *testing.T) {
	for name, config := range wholeTasks {
		m, odd := busyWith(t, specFrom(t, config)).Model(), batchOf(floatCol("x", 1.9), floatCol("y", 510))
		explained, err := m.Explain(odd, 1000)
		if err != nil {
			t.Fatal(err)
		}
		wantNear(t, name, sumOf(explained[0]), answersOf(m, odd)[0], 1e-3)
		first := m.PredictWithEffects(odd, 2).Effects[0][0]
		wantEqual(t, name, fmt.Sprintln(first.Feature, first.Size > 0), "x true\n")
	}
}

func TestSettingsOfAnotherTaskAreRefused(t *testing.T) {
	for config, says := range map[string]string{
		"{task: detect, kernel: linear}":               "needs rbf",
		"{task: detect, solver: {c: 3}}":               "solver.c",
		"{task: detect, labels: {wait: 1h}}":           "labels.wait",
		"{task: detect, decision: {alert_rate: 5}}":    "0.01 for 1%",
		"{task: regress, solver: sgd, kernel: linear}": "task regress can use smo",
		"{task: regress, decision: {threshold: 0.3}}":  "decision.threshold",
		"{task: regress, window: per_class}":           "window",
		"{task: detect, window: {size: 20}}":           "fewer than 30",
		"{solver: {nu: 0.1}}":                          "solver.nu",
		"{detect: {delay: 5}}":                         "task detect",
	} {
		wantError(t, specFrom(t, config).Validate(), says)
	}
}
