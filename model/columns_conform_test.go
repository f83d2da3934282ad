package model

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// gappyRows returns a typed batch in which each feature is often null, and some start late.
func gappyRows(r *rand.Rand, first, n int) Rows {
	rows := newClouds(r.Uint64()).batch(n, 0, 1, 2)
	site, count, on := textCol("site"), floatCol("count"), Column{Name: "on", Kind: Bool}
	for i, label := range rows.Column("label").Ints {
		rows.Columns[0].Ints[i] = int64(first + i)
		site.Texts = append(site.Texts, []string{"north", "7", "1.5", "2024-05-31T14:30:00Z"}[(int(label)+r.IntN(2))%4])
		count.Floats, on.Ints = append(count.Floats, float64(r.IntN(6))/2+float64(label)), append(on.Ints, r.Int64N(2))
	}
	rows = plus(rows, site, count, on)
	always := []string{"x", "y"}[r.IntN(2)] // in each row, so that none lacks all
	for i := range rows.Columns {
		if c := &rows.Columns[i]; c.Name != "id" && c.Name != "label" && c.Name != always {
			start := r.IntN(100) - first
			c.Null = make([]bool, n)
			for row := range n {
				c.Null[row] = row < start || r.IntN(3) == 0
			}
		}
	}
	if at := slices.Index(rows.Column("site").Null, false); first == 0 { // its first value gives it its kind
		site.Texts[at] = "north"
	}
	return rows
}

// asJSON returns a one-row batch as JSON would bring it: without its nulls, and with the kinds of its values.
func asJSON(r *rand.Rand, row Rows) Rows {
	out := Rows{Len: 1, AbsentIsMissing: true}
	for _, c := range row.Columns {
		switch {
		case c.isNull(0) && r.IntN(5) == 0:
			c = Column{Name: c.Name}
		case c.isNull(0):
			continue
		case c.Name == "id" && c.Ints[0] > 0 && r.IntN(2) == 0:
			c = textCol("id", formatInt(c.Ints[0]))
		case c.Kind == Int && r.IntN(2) == 0:
			c = floatCol(c.Name, float64(c.Ints[0]))
		case c.Kind == Float && c.Floats[0] == math.Trunc(c.Floats[0]):
			c = intCol(c.Name, int64(c.Floats[0]))
		case c.Kind == Text && c.Texts[0] == "7":
			c = intCol(c.Name, 7)
		case c.Kind == Text && c.Texts[0] == "1.5":
			c = floatCol(c.Name, 1.5)
		case c.Kind == Text && c.Texts[0] == "2024-05-31T14:30:00Z":
			c = Column{Name: c.Name, Kind: Timestamp, Ints: []int64{time.Date(2024, 5, 31, 14, 30, 0, 0, time.UTC).UnixNano()}}
		}
		out.Columns = append(out.Columns, c)
	}
	return out
}

func allAsJSON(r *rand.Rand, rows Rows) (messages []Rows) {
	for _, row := range oneByOne(rows) {
		messages = append(messages, asJSON(r, row))
	}
	return messages
}

// wantSameModel compares a model of typed rows with one of JSON, on rows that each gets in its own form.
func wantSameModel(t *testing.T, r *rand.Rand, typed, json *Model) {
	t.Helper()
	want := map[string]Feature{}
	for _, f := range typed.Features() {
		want[f.Name] = f
	}
	wantEqual(t, "features", len(json.Features()), len(want))
	for _, f := range json.Features() {
		wantEqual(t, "feature", f, want[f.Name])
	}
	wantNear(t, "objective", json.summary.Objective/typed.summary.Objective, 1, 1e-6)
	probe := gappyRows(r, 1000, 40)
	p := typed.Predict(probe)
	for i, row := range allAsJSON(r, probe) {
		got := json.Predict(row)
		wantEqual(t, "class and status", fmt.Sprint(got.Class[0], got.Status[0]), fmt.Sprint(p.Class[i], p.Status[i]))
		wantNear(t, "score", got.Score[0], p.Score[i], 1e-3)
	}
}

func TestOneRowMessagesWithoutTypesGiveTheModelOfATypedBatch(t *testing.T) {
	for seed := range uint64(20) {
		r, spec := rand.New(rand.NewPCG(seed, 1)), specOf("", "", "{tolerance: 1e-6}")
		if seed%4 == 3 {
			spec.Columns.Features = []string{"on", "site", "x", "y", "count"}
		}
		rows := gappyRows(r, 0, 260)
		messages := allAsJSON(r, rows)
		wantSameModel(t, r, fitOf(t, spec, rows), fitOf(t, spec, messages...))

		// A Learner rescales between messages, so both get the rows one at a time.
		spec.Window = "{size: 150}"
		wantSameModel(t, r, teach(t, learnerOf(t, spec), oneByOne(rows)...), teach(t, learnerOf(t, spec), messages...))
	}
}

func TestTheModelStaysExactAsColumnsJoin(t *testing.T) {
	const size = 80
	for seed := range uint64(8) {
		r, spec := rand.New(rand.NewPCG(seed, 2)), busySpec()
		spec.Window = Choice(fmt.Sprintf("{size: %d}", size))
		l, rows := learnerOf(t, spec), gappyRows(r, 0, 160)
		typed := oneByOne(rows)
		var window []Rows
		var waiting []int
		for i, message := range allAsJSON(r, rows) {
			// Some are scored first. The first text is not, since it gives its column a kind.
			if site := message.Column("site"); r.IntN(2) == 0 && (site == nil || useOf(l, "site").Use == "text") {
				l.Await(message, noon)
				waiting = append(waiting, i)
			} else {
				l.Learn(message, noon)
				window = append(window, typed[i])
			}
			if len(waiting) > 0 && r.IntN(3) == 0 {
				l.Label(typed[waiting[0]], noon)
				window, waiting = append(window, typed[waiting[0]]), waiting[1:]
			}
			if r.IntN(20) == 0 {
				l = restored(t, spec, l)
			}
			m, err := l.Update(t.Context())
			if errors.Is(err, ErrTooFewClasses) {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			wantOptimum(t, m, window[max(len(window)-size, 0):], defaultCost)
		}
		wantEqual(t, "features in the end", l.Model().Summary().Features, 8)
	}
}

func untyped(columns ...Column) Rows {
	rows := batchOf(columns...)
	rows.AbsentIsMissing = true
	return rows
}

func TestWhatAnUntypedBatchLacksIsNull(t *testing.T) {
	spec := busySpec()
	spec.Columns.Weight, spec.Columns.Time = "w", "t"
	id, x, y, label, w, at := intCol("id", 1, 2), floatCol("x", 0, 1), floatCol("y", 1, 0), intCol("label", 0, 1), intCol("w", 1, 1), intCol("t", 1, 2)
	l := learnerOf(t, spec)
	m := teach(t, l, untyped(x, y, label, w, at))
	wantRefusal(t, l.Learn(untyped(x, y, w, at), noon), "bad_label", 2, "missing")
	wantRefusal(t, l.Learn(untyped(x, y, label, at), noon), "bad_weight", 2, "missing")
	wantRefusal(t, l.Learn(untyped(x, y, label, w), noon), "bad_time", 2, "missing")
	wantRefusal(t, l.Await(untyped(x, y, at), noon), "bad_id", 2, "missing")
	wantRefusal(t, l.Label(untyped(id), noon), "bad_label", 2, "missing")
	someWeights := floatCol("w", math.NaN(), 2)
	l.Await(untyped(id, x, at, someWeights), noon)
	wantEqual(t, "rows that leave the weight to each other", l.Label(untyped(id, label, someWeights), noon).Accepted, 2)

	oneBare := untyped(floatCol("x", math.NaN(), 1), label, w, at)
	wantRefusal(t, l.Learn(oneBare, noon), "bad_row", 1, "none of the features", `"x", "y"`)
	p := m.Predict(oneBare)
	wantEqual(t, "statuses", fmt.Sprintf("%v", p.Status), "[bad_row imputed]")
	wantWords(t, p.Reasons[0], "none of the features", `"x", "y"`)
	wantEqual(t, "a typed row of nulls", m.Predict(batchOf(floatCol("x", math.NaN()), floatCol("y", math.NaN()))).Status[0], Imputed)

	spec = DefaultSpec()
	spec.Columns.Missing, spec.Columns.Features = "reject", []string{"x", "y"}
	l = learnerOf(t, spec)
	wantRefusal(t, l.Learn(untyped(x, label), noon), "bad_row", 2, `"y"`, "columns.missing")
	wantEqual(t, "with reject", said(teach(t, l, untyped(x, y, label)).Predict(untyped(x))), "? ?")
}
