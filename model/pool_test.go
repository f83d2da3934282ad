package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/testkit/kkt"
)

// specFrom reads a config's YAML over the defaults.
func specFrom(t testing.TB, text string) Spec {
	t.Helper()
	spec := DefaultSpec()
	if err := yaml.Unmarshal([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// variedPool has members that share their points, their rows alone, and neither.
const variedPool = `
window: {size: 60}
solver: {c: 3}
pool:
  - {name: plain}
  - {name: loose, solver: {c: 0.5}}
  - {name: short, window: {size: 25}, scaler: robust, relevance: true, kernel: {gamma: auto*10}}
  - {name: narrow, window: {size: 80}, columns: {features: [site, x]}}
  - {name: trial, shadow: true, window: {size: 40}, scaler: minmax}
`

// feed learns rows in batches of some size, with an update after each.
func feed(t testing.TB, l *Learner, rows Rows, size int) (m *Model) {
	t.Helper()
	for lo := 0; lo < rows.Len; lo += size {
		m = teach(t, l, cut(rows, lo, min(lo+size, rows.Len)))
	}
	return m
}

func stateOf(l *Learner, member string) MemberState {
	members := l.State().Members
	return members[slices.IndexFunc(members, func(m MemberState) bool { return m.Name == member })]
}

func TestEachMemberIsTheOptimumOfItsWindow(t *testing.T) {
	for seed := range uint64(6) {
		spec := specFrom(t, []string{variedPool, "{pool: auto, window: {size: 80}}"}[seed%2])
		l, c := learnerOf(t, spec), newClouds(seed)
		all := noisy(c, 300, 1)
		for from, to := 0, 80; to <= all.Len; from, to = to, to+1+c.IntN(60) {
			if l.Learn(cut(all, from, to), noon); c.IntN(3) == 0 {
				l = restored(t, spec, l)
			}
			data, _ := teach(t, l).Stamp(1, noon, nil).MarshalBinary()
			m, err := Decode(data)
			if err != nil {
				t.Fatal(err)
			}
			for i, member := range m.Summary().Members {
				wantEqual(t, member.Name+"'s rows", member.Rows, min(to, capacityOf(l.members[i].data.window.policy)))
				if member.RowsSeen == int64(to) { // or else its window has one class
					wantMemberOptimum(t, m, member, cut(all, to-member.Rows, to), to-member.Rows)
				}
			}
		}
	}
}

// wantMemberOptimum holds what a pool reports of a member against the oracle. The rows start at a position.
func wantMemberOptimum(t *testing.T, m *Model, member MemberSummary, rows Rows, first int) {
	t.Helper()
	var solver struct{ C float64 }
	if err := yaml.Unmarshal([]byte(member.Solver), &solver); err != nil {
		t.Fatal(err)
	}
	problem := kkt.Problem{X: pointsShown(t, m.Member(member.Name), rows), C: kkt.Costs(rows.Len, solver.C, nil), Kernel: kkt.RBF(member.Gamma)}
	for _, label := range rows.Column("label").Ints {
		problem.Y = append(problem.Y, float64(1-2*label))
	}
	optimum, err := problem.Solve()
	if err != nil {
		t.Fatal(err)
	}
	alpha, pairs := make([]float64, rows.Len), m.Summary().Pairs
	for _, v := range m.Vectors(-1).List {
		if v.Member == member.Name {
			alpha[int(v.Row)-first] = v.Alpha
		}
	}
	pair := pairs[slices.IndexFunc(pairs, func(p PairSummary) bool { return p.Member == member.Name })]
	wantNear(t, member.Name+"'s objective", pair.Objective/optimum.Dual, 1, 1e-3)
	if _, err := problem.Check(alpha, pair.Bias, 0.002); err != nil {
		t.Errorf("%s: %v", member.Name, err)
	}
}

func TestAPoolScoresByTheWeightedMeanOfItsMembers(t *testing.T) {
	spec := specFrom(t, "{columns: {positive: '2'}, pool: [{name: a, window: {size: 30}}, {name: b, kernel: linear}, {name: c, shadow: true, kernel: {gamma: 9}}]}")
	l, c := learnerOf(t, spec), newClouds(1)
	feed(t, l, c.batch(100, 0, 1, 2, 3), 20)
	m, rows := feed(t, l, c.batch(40, 0, 1, 2), 20), c.batch(5000, 0, 1, 2, 3) // a has lost class 3
	rows.Column("x").Floats[7], rows.Column("y").Floats[9] = math.NaN(), math.Inf(1)
	p, want := m.Predict(rows), make([][4]float64, rows.Len)
	wantEqual(t, "statuses", fmt.Sprintf("%v %d %d", p.Status[6:10], len(p.Reasons), p.Class[9]), "[ok imputed ok bad_row] 2 -1")
	for _, member := range m.Summary().Members {
		svm := m.Member(member.Name)
		x, _ := svm.Matrix(rows)
		_, decisions := svm.Decide(x)
		for i := range want {
			scores := [4]float64{1e9, 1e9, 1e9, 1e9}
			if len(svm.Summary().Classes) == 3 {
				scores[3] = -1e9
			}
			for j, pair := range svm.Summary().Pairs {
				a, b := pair.ClassA[0]-'0', pair.ClassB[0]-'0'
				scores[a], scores[b] = min(scores[a], decisions.At(i, j)), min(scores[b], -decisions.At(i, j))
			}
			for class, score := range scores {
				want[i][class] += member.Weight * bounded(score)
			}
		}
		wantEqual(t, member.Name+" has weight", member.Weight > 0, !member.Shadow)
	}
	explanations, _ := m.Explain(cut(rows, 0, 20), 3)
	for i := 10; i < rows.Len; i++ {
		wantNear(t, "score", p.Score[i], want[i][2], 0.01)
		wantNear(t, "the winner's score", want[i][p.Class[i]], slices.Max(want[i][:]), 0.01)
		wantEqual(t, "a probability", p.Probability[i] > 0 && p.Probability[i] < 1, true)
		if i < 20 {
			wantEqual(t, "explained", fmt.Sprint(explanations[i].Class, len(explanations[i].Vectors)), fmt.Sprint(p.Classes[p.Class[i]], 3))
		}
	}
}

func TestAPoolsExplanationAddsUpToItsMembersDecisions(t *testing.T) {
	l, c := learnerOf(t, specFrom(t, variedPool)), newClouds(2)
	m, rows := feed(t, l, noisy(c, 120, 0), 30), noisy(c, 100, 0)
	explanations, err := m.Explain(rows, 1000)
	if err != nil {
		t.Fatal(err)
	}
	want := make([]float64, rows.Len)
	for _, member := range m.Summary().Members {
		p := m.Member(member.Name).Predict(rows)
		for i, score := range p.Score {
			want[i] += member.Weight * score * float64(2*oneIf(p.Classes[p.Class[i]] == explanations[i].Class)-1)
		}
	}
	for i, e := range explanations {
		wantNear(t, "sum", sumOf(e), want[i], 0.01)
	}
}

func TestTheWeightsFollowTheMemberThatIsRight(t *testing.T) {
	l, c := learnerOf(t, specFrom(t, "pool: [{name: short, window: {size: 100}}, {name: long, window: {size: 1500}}, {name: blind, columns: {features: [noise0]}}]")), newClouds(3)
	feed(t, l, noisy(c, 1500, 1), 100)
	wantEqual(t, "on a steady stream", fmt.Sprint(stateOf(l, "long").Weight > 0.9, stateOf(l, "blind").Weight), "true 0")
	flipped := noisy(c, 500, 1)
	for i, label := range flipped.Column("label").Ints {
		flipped.Column("label").Ints[i] = 1 - label
	}
	m := feed(t, l, flipped, 50)
	wantEqual(t, "after a change", stateOf(l, "short").Weight > 0.9, true)
	wantEqual(t, "the lead", m.Member(""), m.Member("short"))
}

func TestAShadowChangesNoPredictionAndIsCompared(t *testing.T) {
	const base = "kernel: {gamma: 0.001}\ncolumns: {features: [x, y, site]}\n"
	const shadows = "pool: [{name: curved, shadow: %v, kernel: {gamma: 0.5}}, {name: twin, shadow: true, solver: {c: 10.1}}, {name: blind, shadow: true, columns: {features: [noise0]}}%s]"
	alone, shadowed, c := learnerOf(t, specFrom(t, base)), learnerOf(t, specFrom(t, base+fmt.Sprintf(shadows, true, ""))), newClouds(4)
	rows, probe := noisy(c, 1200, 1), noisy(c, 50, 0) // without the shadow's column
	a, b := feed(t, alone, rows, 50).Predict(probe), feed(t, shadowed, rows, 50).Predict(probe)
	wantEqual(t, "predictions", fmt.Sprint(b), fmt.Sprint(a))
	wantEqual(t, "metrics", fmt.Sprint(shadowed.State().Metrics), fmt.Sprint(alone.State().Metrics))
	for name, want := range map[string]string{"main": "unclear", "curved": "better", "twin": "unclear", "blind": "worse"} {
		got := stateOf(shadowed, name).Comparison
		wantEqual(t, name, fmt.Sprint(got.Verdict, got.Rows), fmt.Sprint(want, 1150))
	}

	promoted := restored(t, specFrom(t, base+fmt.Sprintf(shadows, false, ", {name: main}")), shadowed)
	wantEqual(t, "due", promoted.Due(), true)
	m, s := teach(t, promoted), stateOf(promoted, "curved")
	wantEqual(t, "promoted", fmt.Sprint(s.WindowRows, s.Weight, s.Comparison.Rows), "1000 1 0")
	wantNear(t, "its objective", m.Member("curved").summary.Objective/shadowed.Model().Member("curved").summary.Objective, 1, 1e-4)
}

func TestAShadowRefusesNoRow(t *testing.T) {
	const base = "{limits: {classes: 3}, window: {size: 20}, columns: {missing: reject, features: [x, y]}%s}"
	alone := learnerOf(t, specFrom(t, fmt.Sprintf(base, "")))
	shadowed := learnerOf(t, specFrom(t, fmt.Sprintf(base, ", pool: [{name: s, shadow: true, window: {size: 500}, columns: {features: [x, extra]}}]")))
	c, warnings := newClouds(5), ""
	for class := range int64(6) {
		rows := c.batch(40, class, class+1)
		rows.Columns = append(rows.Columns, floatCol("extra", slices.Repeat([]float64{1, math.NaN()}, 20)...))
		report := shadowed.Learn(rows, noon)
		warnings += strings.Join(report.Warnings, "")
		wantEqual(t, "accepted", report.Accepted, 40)
		wantEqual(t, "predictions", fmt.Sprint(teach(t, shadowed).Predict(rows)), fmt.Sprint(teach(t, alone, rows).Predict(rows)))
	}
	wantEqual(t, "the shadow's classes", fmt.Sprint(shadowed.Model().Member("s").Summary().Classes), "[4 5 6]")
	wantWords(t, warnings, "shadow s", "limits.classes")
}

func TestAChangedMemberKeepsNothingOfItsOldLead(t *testing.T) {
	const pool = "{kernel: {gamma: 0.001}, pool: [{name: main}, {name: other, kernel: %s}]}"
	l := learnerOf(t, specFrom(t, fmt.Sprintf(pool, "{gamma: 0.5}")))
	feed(t, l, noisy(newClouds(4), 1200, 1), 50)
	wantEqual(t, "it leads", stateOf(l, "other").Weight > 0.7, true)
	l = restored(t, specFrom(t, fmt.Sprintf(pool, "linear")), l)
	teach(t, l)
	wantNear(t, "its weight", stateOf(l, "other").Weight, 0.5, 1e-9)
}

func TestAPoolsScoresRankTheRowsBeyondTheMargin(t *testing.T) {
	l, c := learnerOf(t, specFrom(t, "{pool: auto, columns: {positive: '1'}}")), newClouds(6)
	scores := feed(t, l, c.batch(600, 0, 1), 100).Predict(c.batch(500, 0, 1)).Score
	wantEqual(t, "different scores", len(slices.Compact(slices.Sorted(slices.Values(scores)))) > 495, true)
	wantEqual(t, "bounds", -maxScore < slices.Min(scores) && slices.Min(scores) < -1 && 1 < slices.Max(scores) && slices.Max(scores) < maxScore, true)
}

func TestChanceIsSeldomCalledADifference(t *testing.T) {
	for _, streak := range []int{1, 25} {
		called := 0
		for seed := range uint64(300) {
			random, s := rand.New(rand.NewPCG(seed, 5)), standing{}
			for range 2000 / streak {
				right, servedRight := random.IntN(5) > 0, random.IntN(5) > 0
				for range streak {
					s.count(float64(oneIf(!right)), float64(oneIf(!servedRight)), 1)
				}
			}
			c, _ := s.compare()
			called += oneIf(c.Verdict != "unclear")
		}
		if called > 9 {
			t.Errorf("with streaks of %d, %d of 300 equal members were called different", streak, called)
		}
	}
}

func TestMembersShareRowsAndPointsWhereTheyCan(t *testing.T) {
	spec := specFrom(t, variedPool)
	l, c := learnerOf(t, spec), newClouds(5)
	feed(t, l, noisy(c, 100, 0), 50)
	feed(t, l, noisy(c, 10, 1), 10) // a column joins, and the rows are moved
	for _, l := range []*Learner{l, restored(t, spec, l)} {
		examples := map[*example]bool{}
		for _, m := range l.members {
			for _, r := range m.data.rows.all() {
				examples[r.example] = true
			}
		}
		wantEqual(t, "examples and sets of points", fmt.Sprint(len(examples), len(l.data)), "140 4") // 80 are narrow's own
	}
}

func TestLateLabelsRankTheMembersByWhatTheySaidThen(t *testing.T) {
	spec := specFrom(t, variedPool+"labels: {wait: 1h}")
	steady, stopped, c := learnerOf(t, spec), learnerOf(t, spec), newClouds(6)
	first, late := noisy(c, 80, 0), noisy(c, 60, 0)
	for _, l := range []*Learner{steady, stopped} {
		teach(t, l, first)
		l.Await(late, noon)
	}
	stopped = restored(t, spec, stopped)
	for _, l := range []*Learner{steady, stopped} {
		said := l.Model().Member("trial").Predict(late)
		l.Label(late, noon)
		right := 0
		for i, label := range late.Column("label").Ints {
			right += oneIf(said.Class[i] == int(label))
		}
		wantEqual(t, "the shadow's accuracy", stateOf(l, "trial").Comparison.Accuracy, ratio(right, late.Len))
	}
	wantEqual(t, "standings", fmt.Sprint(stopped.judge.standings), fmt.Sprint(steady.judge.standings))
}

func TestAnyChangeOfPoolKeepsTheRows(t *testing.T) {
	specs := []string{"window: {size: 80}", variedPool, "{pool: auto, window: {size: 80}}", "{window: {size: 80}, pool: [{name: trial, shadow: true, kernel: linear}]}"}
	for _, from := range specs {
		for _, to := range specs {
			l, c := learnerOf(t, specFrom(t, from+"\n")), newClouds(7)
			feed(t, l, noisy(c, 150, 0), 50)
			l = restored(t, specFrom(t, to), l)
			wantEqual(t, "due", l.Due(), from != to)
			wantEqual(t, "rows kept", fmt.Sprint(teach(t, l).Summary().Rows, l.State().RowsSeen), "80 150")
			wantEqual(t, "rows seen", feed(t, l, noisy(c, 20, 0), 10).Summary().RowsSeen, 170)
		}
	}
}

func TestAReleasedCheckpointRestartsAsAPool(t *testing.T) {
	spec := busySpec()
	spec.Pool, spec.Window, spec.Kernel, spec.Solver = Pool{{Name: "auto"}}, "", "", ""
	l, err := RestoreLearner(spec, fixture(t, "v1.checkpoint", nil))
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "due", l.Due(), true)
	for _, member := range teach(t, l).Summary().Members {
		wantEqual(t, member.Name, fmt.Sprint(member.Rows, member.RowsSeen, member.Converged), "40 80 true")
	}
	l.Label(batchOf(intCol("id", 81), intCol("label", 2)), noon)
	wantEqual(t, "after a label", fmt.Sprint(len(l.State().Members), l.State().WindowRows), fmt.Sprint(len(shippedMembers), 41))
}

func TestAMemberWithOneClassKeepsItsLastModel(t *testing.T) {
	l, c := learnerOf(t, specFrom(t, "pool: [{name: short, window: {size: 20}}, {name: long}]")), newClouds(8)
	teach(t, l, c.batch(50, 0, 1))
	s := teach(t, l, c.batch(30, 0)).Summary()
	wantEqual(t, "rows seen", fmt.Sprint(s.Members[0].RowsSeen, s.Members[1].RowsSeen, s.RowsSeen), "50 80 80")
	wantWords(t, stateOf(l, "short").Problem, "two classes")
	wantEqual(t, "the pool's problem", l.State().Problem, "")
}

func TestAPoolStaysWithinItsLimits(t *testing.T) {
	l, c := learnerOf(t, specFrom(t, "{limits: {state_bytes: 1MiB, classes: 3}, pool: [{name: a, window: {size: 5000}}, {name: b, window: {type: per_class, size: 900}}]}")), newClouds(9)
	l.Learn(c.batch(1, 2), noon)
	report, total := l.Learn(c.batch(4000, 0, 1), noon), int64(0)
	for _, d := range l.data {
		total += d.window.bytes(d.schema, d.features.width())
	}
	wantWords(t, strings.Join(report.Warnings, ""), "limits.state_bytes")
	wantEqual(t, "most of the room is used, and no more", total > 1<<19 && total <= 1<<20, true)

	l = learnerOf(t, specFrom(t, "{limits: {classes: 3}, pool: [{name: a, window: {size: 50}}, {name: b, window: {type: per_class, size: 9}}]}"))
	teach(t, l, c.batch(1, 2), c.batch(100, 0, 1))
	wantRefusal(t, l.Learn(c.batch(1, 3), noon), "limit", 1, "limits.classes")
}

func TestFitMergesMembersAndWeighsThemByCrossValidation(t *testing.T) {
	spec := specFrom(t, "pool: [{name: flat, kernel: linear}, {name: curved, kernel: {gamma: 0.5}}, {name: same, kernel: {gamma: 0.5}, window: {size: 5}}, {name: trial, shadow: true}]")
	c := newClouds(10)
	m, _, err := tryFit(t, spec, FitOptions{Probability: true}, noisy(c, 600, 0))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, member := range m.Summary().Members {
		got = append(got, fmt.Sprint(member.Name, " ", member.Rows, " ", member.Weight))
	}
	wantEqual(t, "members", strings.Join(got, ", "), "flat 600 0, curved 600 1, trial 600 0")
	wantEqual(t, "judged", fmt.Sprint(m.Summary().Calibrated, m.Summary().Metrics.Accuracy > 0.9), "true true")
	_, err = m.ExportLIBSVM()
	wantError(t, err, "pool")
}

func TestAutoFollowsWhatTheConfigSets(t *testing.T) {
	for text, want := range map[string][]string{
		"window: {type: time, span: 1h}":              {"span: 1h0m0s", "gamma: auto*", "robust"},
		"window: {type: per_class, size: 300}":        {"per_class, size: 300"},
		"solver: {class_weights: {a: 2}}":             {"class_weights: {a: 2}"},
		"{kernel: linear, scaler: none}":              {"{type: linear}", "{type: none}"},
		"{kernel: linear, solver: perceptron}":        {"perceptron"},
		"{limits: {window_rows: 50}, relevance: 0.5}": {"size: 50", "0.5"},
	} {
		spec := specFrom(t, text)
		spec.Pool = Pool{{Name: "auto"}}
		members := learnerOf(t, spec).State().Members
		wantWords(t, fmt.Sprint(members[len(members)-1]), want...)
		wantEqual(t, "windows differ", members[0].Window != members[len(members)-1].Window, true)
	}
}

func TestFaultsInAPoolNameTheirKey(t *testing.T) {
	for text, want := range map[string]string{
		"{pool: auto, solver: {c: 1}}":                    "solver.c: pool: auto chooses",
		"{pool: auto, kernel: {sigma: 1}}":                "kernel.sigma: pool: auto chooses",
		"{pool: auto, window: {size: 1}}":                 "window.size: must be",
		"pool: [{name: auto, shadow: true}]":              "pool.auto: auto takes no settings",
		"pool: [auto, {name: long}]":                      "pool.long: another member",
		"pool: [{name: main, shadow: true}]":              "pool.main: another member",
		"pool: [{name: a}, {name: A}]":                    "pool.A: another member",
		"pool: [{name: a b}]":                             "cannot name a member",
		"pool: [{name: a, solver: {c: -1}}]":              "pool.a.solver.c: ",
		"pool: [{name: a, kernel: {gamma: auto*x}}]":      "pool.a.kernel.gamma: ",
		"pool: [{name: a, columns: {features: [label]}}]": "pool.a.columns.features: ",
		"{retrain: {min_rows: 50}, pool: [{name: a, window: {size: 20}}, {name: b, shadow: true}]}": "retrain.min_rows: ",
	} {
		wantError(t, specFrom(t, text).Validate(), want)
	}
}

func busyPool(t testing.TB) *Learner {
	l, c := learnerOf(t, specFrom(t, variedPool+"labels: {wait: 1h}")), newClouds(11)
	feed(t, l, noisy(c, 120, 0), 40)
	l.Await(noisy(c, 3, 0), noon)
	return l
}

func TestAPoolsFilesKeepEverything(t *testing.T) {
	l, rows := busyPool(t), noisy(newClouds(12), 30, 0)
	m := l.Model().Stamp(3, noon, nil)
	data, _ := m.MarshalBinary()
	read, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "model", dump(t, read, rows), dump(t, m, rows))
	wantEqual(t, "state", fmt.Sprint(restored(t, *l.spec, l).State()), fmt.Sprint(l.State()))
	for _, pair := range m.Stamp(4, noon, read).Summary().Pairs {
		wantEqual(t, pair.Member, fmt.Sprint(pair.Version, pair.VectorsAdded, pair.VectorsRemoved), "4 0 0")
	}
	wantEqual(t, "listed vectors", len(m.Vectors(23).List), 23)
}

func TestStoredPoolsOpen(t *testing.T) {
	m, err := Decode(fixture(t, "v2-pool.model", func() ([]byte, error) { return busyPool(t).Model().MarshalBinary() }))
	if err != nil {
		t.Fatal(err)
	}
	l, err := RestoreLearner(*busyPool(t).spec, fixture(t, "v2-pool.checkpoint", func() ([]byte, error) { return busyPool(t).Checkpoint() }))
	if err != nil {
		t.Fatal(err)
	}
	s := l.State()
	wantEqual(t, "state", fmt.Sprint(s.RowsSeen, s.WindowRows, s.WaitingRows, s.Members[4].Comparison.Rows, len(m.Summary().Members)), "120 80 3 80 5")
	rows := noisy(newClouds(12), 30, 0)
	wantEqual(t, "predictions", said(m.Predict(rows)), said(l.Model().Predict(rows)))
}

func TestDamagedPoolsNeverPanic(t *testing.T) {
	l, random := busyPool(t), rand.New(rand.NewPCG(1, 2))
	file, _ := l.Model().MarshalBinary()
	state, _ := l.Checkpoint()
	for range 400 {
		if m, err := Decode(resealed(damage(random, file))); err == nil {
			dump(t, m, noisy(newClouds(1), 3, 0))
		}
		if l, err := RestoreLearner(*l.spec, resealed(damage(random, state))); err == nil {
			l.Label(batchOf(intCol("id", 121), intCol("label", 1)), noon)
			l.Learn(noisy(newClouds(1), 3, 0), noon)
		}
	}
}
