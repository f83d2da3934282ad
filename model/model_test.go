package model

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSummaryOfAKnownMachine(t *testing.T) {
	// g(x) = 1 − x/2 for class a; the rows at 1, 2 and 3 are too light to move it far.
	spec := specOf("none", "linear", "{c: 1000, tolerance: 0.0001}")
	spec.Columns.Weight = "w"
	m := fitOf(t, spec, batchOf(floatCol("x", -5, 0, 1, 2, 3, 4), textCol("label", "a", "a", "a", "a", "a", "b"), floatCol("w", 1, 1, 1e-6, 1e-6, 1e-6, 1)))
	s := m.Summary()
	p := s.Pairs[0]
	wantEqual(t, "counts", fmt.Sprint(p.Rows, p.SupportVectors, p.OnMargin, p.InsideMargin, p.OnBoundary, p.Misclassified, p.AtBound), "6 5 2 1 1 1 3")
	wantNear(t, "margin", p.Margin, 2, 1e-3)
	wantNear(t, "bias", p.Bias, 1, 1e-3)
	wantEqual(t, "histogram", fmt.Sprint(s.Margins.Counts), "[0 0 0 0 0 0 1 0 1 0 1 0 2 0 0 0 0 0 0 0 0 0 1 0]")
	for _, v := range m.Vectors(-1).List {
		if v.Region == Misclassified {
			wantEqual(t, "row", v.Row, 4)
			wantNear(t, "slack", v.Slack, 1.5, 1e-3)
			wantNear(t, "distance", v.Distance, 3, 1e-2)
		}
	}
}

func TestWhatASolverCannotKnowIsNull(t *testing.T) {
	rows := newClouds(1).batch(60, 0, 2)
	m := fitOf(t, specOf("", "linear", "perceptron"), rows).Stamp(1, noon, nil)
	text, err := json.Marshal(m.Summary())
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, string(text), `"support_vectors":null`, `"objective":null`, `"vectors_added":null`, `"kappa":null`, `"rows":60`)
	var read Summary
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	read.LabelKind = Int
	wantEqual(t, "read back", fmt.Sprint(read), fmt.Sprint(m.Summary()))
	wantEqual(t, "vectors", len(m.Vectors(10).List), 0)
	overlapping := fitOf(t, specOf("", "linear", "perceptron"), newClouds(1).batch(200, 0, 1))
	wantWords(t, overlapping.Summary().Advice, "overlap", "smo")
	_, err = m.Explain(rows, 3)
	wantError(t, err, "no support vectors")
}

func TestStampCountsTheVectorsThatChanged(t *testing.T) {
	l, c := windowOf(t, "100"), newClouds(1)
	first := teach(t, l, c.batch(100, 0, 1, 2)).Stamp(1, noon, nil)
	second := teach(t, l, c.batch(30, 1, 2, 3)).Stamp(2, noon, first)
	rowsOf := func(m *Model, p PairSummary) (rows []int64) {
		for _, v := range m.Vectors(-1).List {
			if v.ClassA == p.ClassA && v.ClassB == p.ClassB {
				rows = append(rows, v.Row)
			}
		}
		return rows
	}
	for _, p := range second.Summary().Pairs {
		old, now := rowsOf(first, p), rowsOf(second, p)
		added := len(slices.DeleteFunc(slices.Clone(now), func(row int64) bool { return slices.Contains(old, row) }))
		wantEqual(t, "added and removed", [2]int{p.VectorsAdded, p.VectorsRemoved}, [2]int{added, len(old) - len(now) + added})
		wantEqual(t, "version", p.Version, 2)
	}
	wantEqual(t, "the Learner's own version", l.Model().Version(), 0)
}

func TestVectorsAreSpreadEvenly(t *testing.T) {
	m := fitOf(t, DefaultSpec(), newClouds(1).batch(1000, 0, 0, 0, 1))
	counts := func(limit int) map[string]int {
		groups := map[string]int{}
		for _, v := range m.Vectors(limit).List {
			groups[v.Label+v.Region.String()]++
		}
		return groups
	}
	all, some, listed := counts(-1), counts(30), 0
	for group, n := range all {
		if listed += some[group]; some[group] < min(n, 30/len(all)) {
			t.Errorf("%s has %d of its %d", group, some[group], n)
		}
	}
	wantEqual(t, "listed", listed, 30)
	wantEqual(t, "listed with a limit of 0", len(counts(0)), 0)
}

func TestVectorsAreInTheUsersOwnUnits(t *testing.T) {
	rows := mixed(newClouds(1), 60)
	v := fitOf(t, DefaultSpec(), rows).Vectors(-1)
	for i, vector := range v.List {
		for _, c := range cut(v.Features, i, i+1).Columns {
			source := cut(rows, int(vector.Row), int(vector.Row)+1).Column(c.Name)
			wantEqual(t, c.Name, fmt.Sprint(c.Floats, c.Ints, c.Texts), fmt.Sprint(source.Floats, source.Ints, source.Texts))
		}
	}
}

func TestWeightsMatrixAndDecideAgreeWithPredict(t *testing.T) {
	rows := mixed(newClouds(1), 90)
	m := fitOf(t, specOf("", "linear", ""), rows)
	x, err := m.Matrix(rows)
	if err != nil {
		t.Fatal(err)
	}
	classes, decisions := m.Decide(x)
	wantEqual(t, "classes", slices.Equal(classes, m.Predict(rows).Class), true)
	wantEqual(t, "a cell", x.At(0, 1), rows.Column("y").Floats[0])
	for pair, w := range m.Weights() {
		wantEqual(t, "for", w.For, m.Summary().Pairs[pair].ClassB)
		for i := range rows.Len {
			wantNear(t, "w·x + b", floats.Dot(w.Values, x.RawRowView(i))+w.Bias, -decisions.At(i, pair), 1e-9)
		}
	}
	wantEqual(t, "weights of an RBF model", len(fitOf(t, DefaultSpec(), rows).Weights()), 0)
}

func sumOf(e Explanation) float64 {
	sum := e.Bias
	for _, v := range e.Vectors {
		sum += v.Value
	}
	return sum
}

func TestExplanationsAddUpToTheScore(t *testing.T) {
	c := newClouds(1)
	c.next = 500
	m, rows := fitOf(t, DefaultSpec(), mixed(c, 90)), mixed(c, 100)
	rows.Column("y").Floats[7] = math.Inf(1)
	p := m.Predict(rows)
	all, _ := m.Explain(rows, 1000)
	top, _ := m.Explain(rows, 3)
	wantEqual(t, "a bad row's class", all[7].Class, "")
	for i, e := range all {
		if i == 7 {
			continue
		}
		wantEqual(t, "class", e.Class, p.Classes[p.Class[i]])
		wantNear(t, "sum", sumOf(e), p.Score[i], 2e-3)
		wantEqual(t, "the top three", slices.Equal(top[i].Vectors, e.Vectors[:3]), true)
		first, last := e.Vectors[0], e.Vectors[len(e.Vectors)-1]
		if math.Abs(first.Value) < math.Abs(last.Value) || (first.Value > 0) != (first.Label == e.Class) || first.ID[0] != '5' {
			t.Errorf("row %d: first %v, last %v", i, first, last)
		}
	}
}

func TestLargeBatchesAndManyGoroutinesChangeNoPrediction(t *testing.T) {
	c := newClouds(1)
	m, rows := fitOf(t, DefaultSpec(), mixed(c, 90)), mixed(c, 10_000)
	whole := m.Predict(rows)
	var group sync.WaitGroup
	for lo := 0; lo < rows.Len; lo += 500 {
		group.Go(func() {
			part := m.Predict(cut(rows, lo, lo+500))
			for i, class := range part.Class {
				if class != whole.Class[lo+i] || part.Reasons[i] != whole.Reasons[lo+i] || math.Abs(part.Score[i]-whole.Score[lo+i]) > 1e-3 {
					t.Errorf("row %d differs", lo+i)
				}
			}
		})
	}
	group.Wait()
}
