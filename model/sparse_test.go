package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// wideRows has lists x of that width with about six values each, of which the even places speak for the label.
func wideRows(r *rand.Rand, n, width, classes int) Rows {
	x, label, id, size, site := listCol("x", width), intCol("label"), intCol("id"), floatCol("size"), textCol("site")
	x.Floats = make([]float64, n*width)
	for i := range n {
		class := i % classes
		for range 6 {
			place := min(int(r.ExpFloat64()*8), 39)
			x.Floats[i*width+place*(width/40)] = r.NormFloat64() + float64(class*(1-place%2))
		}
		label.Ints, id.Ints, size.Floats = append(label.Ints, int64(class)), append(id.Ints, int64(i)), append(size.Floats, 50+10*r.NormFloat64()+float64(3*class))
		site.Texts = append(site.Texts, []string{"north", "south"}[r.IntN(2)])
	}
	return batchOf(label, id, x, size, site)
}

// withoutZeros returns the rows with each List as a SparseList.
func withoutZeros(rows Rows) Rows {
	rows.Columns = slices.Clone(rows.Columns)
	for i, c := range rows.Columns {
		if c.Kind != List {
			continue
		}
		entries := &Entries{Starts: []int{0}}
		for row := range rows.Len {
			for place, v := range c.entries(row) {
				entries.Places, entries.Values = append(entries.Places, int32(place)), append(entries.Values, v)
			}
			entries.Starts = append(entries.Starts, len(entries.Values))
		}
		c.Kind, c.Floats, c.Entries = SparseList, nil, entries
		rows.Columns[i] = c
	}
	return rows
}

// vectorRow is one row whose list x goes on with zeros. It has an index and a value in turn.
func vectorRow(label int64, entries ...float64) Rows {
	x := Column{Name: "x", Kind: SparseList, Sparse: true, FromZero: true, Entries: &Entries{Starts: []int{0, len(entries) / 2}}}
	for pair := range slices.Chunk(entries, 2) {
		x.Entries.Places, x.Entries.Values, x.Width = append(x.Entries.Places, int32(pair[0])), append(x.Entries.Values, pair[1]), max(x.Width, int(pair[0])+1)
	}
	return batchOf(intCol("label", label), x)
}

func wantSamePredictions(t interface{ Fatalf(string, ...any) }, got, want Predictions, within float64) {
	for i := range want.Class {
		if !(math.Abs(got.value(i)-want.value(i)) <= within*max(1, math.Abs(want.value(i)))) {
			t.Fatalf("row %d has %v (%s), want %v", i, got.value(i), got.Reasons[i], want.value(i))
		}
	}
}

func TestSparseAndDenseFormsOfTheSameRowsGiveOneModel(t *testing.T) {
	outer := t
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		task, scaler := pick("classify", "classify", "regress", "detect"), pick("none", "standard", "minmax", "robust", "tails")
		kernel, options := pick("rbf", "linear", "{type: polynomial, coef0: 1}", "{type: sigmoid, gamma: auto*0.01}"), "c: 1, "
		if task == "detect" {
			scaler, kernel, options = "none", "rbf", ""
		}
		config := fmt.Sprintf("{task: %s, scaler: %s, kernel: %s, solver: {%stolerance: 1e-9}, window: {size: 110}, columns: {ignore: [%s]}}", task, scaler, kernel, options, pick("size, site", "site", ""))
		t.Log(config)
		denseSpec, sparseSpec := specFrom(outer, config), specFrom(outer, config)
		sparseSpec.Limits.Features = 20 // under the width, so that the list is kept sparse
		dense, sparse, rows := learnerOf(outer, denseSpec), learnerOf(outer, sparseSpec), wideRows(r, 190, 40, 2+r.IntN(2))
		for from, to := 0, 105; to < 170; from, to = to, to+1+r.IntN(40) {
			want, got := teach(outer, dense, cut(rows, from, to)), teach(outer, sparse, withoutZeros(cut(rows, from, to)))
			if a, b := got.summary, want.summary; !got.frozen.isSparse() || a.Features != b.Features || !(math.Abs(a.Objective/b.Objective-1) < 1e-7) {
				t.Fatalf("after %d rows it has %d features and the objective %v, want %d and %v", to, a.Features, a.Objective, b.Features, b.Objective)
			}
			test := cut(rows, 170, 190)
			for _, p := range []Predictions{got.Predict(test), got.Predict(withoutZeros(test)), want.Predict(withoutZeros(test))} {
				wantSamePredictions(t, p, want.Predict(test), 2e-3)
			}
			if sparse = restored(outer, sparseSpec, sparse); scaler == "robust" { // which is renewed at other times
				break
			}
		}
	})
}

func TestTheDataDecidesWhetherAListIsKeptSparse(t *testing.T) {
	r := newClouds(1).Rand
	full := wideRows(r, 20, 2000, 2)
	fill(full.Columns[2].Floats[:20000], 1)
	for _, c := range []struct {
		config string
		rows   Rows
		want   bool
	}{
		{"{}", withoutZeros(wideRows(r, 20, 2000, 2)), true},
		{"{}", withoutZeros(wideRows(r, 20, 1000, 2)), false},
		{"{}", wideRows(r, 20, 2000, 2), false},
		{"{}", withoutZeros(full), false},
		{"relevance: true", withoutZeros(wideRows(r, 20, 2000, 2)), false},
		{"pool: auto", withoutZeros(wideRows(r, 20, 20000, 2)), true},
		{"kernel: not_in_libsvm", withoutZeros(wideRows(r, 20, 2000, 2)), false},
	} {
		l := learnerOf(t, specFrom(t, c.config))
		wantEqual(t, "rows accepted", l.Learn(c.rows, noon).Accepted, 20)
		wantEqual(t, fmt.Sprint(c.config, c.rows.Columns[2].inWords(), " is kept sparse"), l.columns.schema.isSparse(), c.want)
	}
}

func TestAPluginThatNeedsDenseRowsSaysSo(t *testing.T) {
	wide := withoutZeros(wideRows(newClouds(1).Rand, 4, 20000, 2))
	wantRefusal(t, learnerOf(t, specFrom(t, "kernel: not_in_libsvm")).Learn(wide, noon), "limit", 4, "limits.features", "the kernel not_in_libsvm needs dense rows")
	wantError(t, specFrom(t, "{kernel: linear, solver: sgd, columns: {words: [text]}}").Validate(), "columns.words", "the solver sgd needs dense rows")

	l := learnerOf(t, DefaultSpec())
	teach(t, l, wide)
	state, _ := l.Checkpoint()
	_, err := RestoreLearner(specFrom(t, "{kernel: linear, solver: sgd}"), state)
	wantError(t, err, "the solver sgd needs dense rows", "20000 features")

	l = learnerOf(t, DefaultSpec())
	rows := wideRows(newClouds(1).Rand, 30, 2000, 2)
	want := teach(t, l, withoutZeros(rows)).Predict(rows)
	got := teach(t, restored(t, specFrom(t, "solver: simple_smo"), l))
	wantEqual(t, "the kept rows are sparse", got.frozen.isSparse(), false)
	wantSamePredictions(t, got.Predict(rows), want, 0.01)
}

func TestALaterRowMayHaveAFarHigherIndex(t *testing.T) {
	l := learnerOf(t, specFrom(t, "{scaler: none, kernel: linear, labels: {wait: 1h}}"))
	teach(t, l, vectorRow(0, 1, 1), vectorRow(1, 2, 1))
	late := vectorRow(0, 3, 0.5, 2e9, 4)
	late.Columns[0].Name = "id"
	l.Await(late, noon)
	l = restored(t, *l.spec, l)
	l.Label(batchOf(intCol("id", 0), intCol("label", 1)), noon)
	m := teach(t, l, vectorRow(0, 5e6, 1), vectorRow(0))
	wantEqual(t, "features", m.Summary().Features, 2_000_000_001)
	wantEqual(t, "predictions", said(m.Predict(vectorRow(0, 2e9, 4)))+said(m.Predict(vectorRow(0, 5e6, 3, 2.1e9, 1))), "10")
	wantEqual(t, "reason", m.PredictWithEffects(vectorRow(0, 2e9, 4), 1).Effects[0][0].Feature, "x[2000000000]")

	x := m.Vectors(-1).Features.Column("x")
	wantEqual(t, "vectors", x.Kind == SparseList && slices.Contains(x.Entries.Places, 2e9) && slices.Contains(x.Entries.Places, 2), true)
	features, weights := m.Features(), m.Weights()[0]
	last := len(features) - 1
	wantEqual(t, "last feature", features[last].Name, "x[2000000000]")
	wantNear(t, "its weight", 4*weights.Values[last]+weights.Bias, m.Predict(vectorRow(0, 2e9, 4)).Score[0], 1e-9)
	_, err := m.Matrix(late)
	wantError(t, err, "too many to draw")
}

func TestAListKeptSparseLooksDenseUpToTheLimit(t *testing.T) {
	rows, spec := wideRows(newClouds(1).Rand, 40, 2000, 2), specFrom(t, "{kernel: linear, solver: {tolerance: 1e-9}, columns: {ignore: [size, site]}}")
	want, got := fitOf(t, spec, rows), fitOf(t, spec, withoutZeros(rows))
	describe := func(m *Model) string {
		x, _ := m.Matrix(rows)
		classes, decisions := m.Decide(x)
		vectors := m.Vectors(-1).Features.Columns[0]
		text := fmt.Sprintf("%.4v %.4f %.4f %v %.4f %v %v", m.Features(), m.Weights()[0].Values, m.Weights()[0].Bias, classes, decisions.RawMatrix().Data, x.RawMatrix().Data, vectors)
		return strings.ReplaceAll(text, "-0.0000", "0.0000")
	}
	wantEqual(t, "it is kept sparse", got.frozen.isSparse(), true)
	wantEqual(t, "features, weights, matrix, decisions and vectors are alike", describe(got) == describe(want), true)
}

func TestFaultySparseRowsAreRefusedByName(t *testing.T) {
	spec := specFrom(t, "limits: {features: 3}")
	l := learnerOf(t, spec)
	m := teach(t, l, vectorRow(0, 7, 1), vectorRow(1, 8, 1))
	for says, rows := range map[string]Rows{"must rise": vectorRow(0, 7, 1, 5, 1), "too large": vectorRow(0, 7, math.Inf(1)), "lie within": vectorRow(0, -4, 1, 7, 1)} {
		wantRefusal(t, l.Learn(rows, noon), "bad_row", 1, `"x"`, says)
		wantWords(t, m.Predict(rows).Reasons[0], says)
	}
	wantRefusal(t, l.Learn(vectorRow(0, 1, 1, 2, 1, 3, 1, 4, 1), noon), "bad_row", 1, "more values than limits.features")
	wantEqual(t, "status with a null value", m.Predict(vectorRow(0, 7, math.NaN())).Status[0], Imputed)
	short := vectorRow(0, 7, 1)
	short.Columns[1].Entries.Starts[1] = 5
	wantWords(t, m.Predict(short).Reasons[0], "too few values")
}

func TestSparseRowsCountTowardsTheStateByTheirValues(t *testing.T) {
	l := learnerOf(t, specFrom(t, "{scaler: none, limits: {state_bytes: 1048576}, window: {size: 5000}}"))
	var entries []float64
	for index := range 500 {
		entries = append(entries, float64(index*1e6), 1)
	}
	for i := range 100 {
		l.Learn(vectorRow(int64(i%2), entries...), noon.Add(time.Second))
	}
	if rows := l.State().WindowRows; rows < 30 || rows > 60 {
		t.Errorf("the window has %d rows of 500 values in a MiB", rows)
	}
}

func TestElementsThatComeAndGoAreNotWatchedForEver(t *testing.T) {
	l := learnerOf(t, specFrom(t, "{scaler: none, window: {size: 40}}"))
	for i := range 2000 {
		l.Learn(vectorRow(int64(i%2), float64(1e6+i), 1, 2e6, 1), noon)
	}
	if f := l.data[0].features; f.rescales > 20 || len(f.drift.lists.elements) > 200 {
		t.Errorf("after %d rescales it watches %d elements", f.rescales, len(f.drift.lists.elements))
	}
}

func TestAVectorWithNoSizeMeetsAFixedListByPlace(t *testing.T) {
	m := fitOf(t, specOf("none", "linear", ""), batchOf(intCol("label", 0, 1), listCol("x", 3, 1, 0, 0, 0, 1, 0)))
	dense := batchOf(listCol("x", 3, 0, 1, 0))
	dense.Columns[0].Sparse, dense.Columns[0].FromZero = true, true
	wantEqual(t, "predictions", said(m.Predict(vectorRow(0, 0, 1)))+said(m.Predict(vectorRow(0, 1, 1)))+said(m.Predict(dense)), "011")
}

func TestAnObjectInThePlaceOfAVectorIsAFault(t *testing.T) {
	for _, index := range []float64{7, 7e6} {
		l := learnerOf(t, DefaultSpec())
		m := teach(t, l, vectorRow(0, index, 1), vectorRow(1, 8, 1))
		odd := batchOf(intCol("label", 1), intCol("x.extra", 2))
		odd.AbsentIsMissing = true
		wantRefusal(t, l.Learn(odd, noon), "bad_row", 1, `"x"`, "an object, but no vector")
		wantWords(t, m.Predict(odd).Reasons[0], "an object, but no vector")
		wantEqual(t, "columns", len(l.State().Columns), 2)
	}
}
