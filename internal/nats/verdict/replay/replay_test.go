package replay

import (
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
)

// flights is a Stage that has seen the demo's first flights, and gives the next ones.
type flights struct {
	*Stage
	t     *testing.T
	table *arrowio.Table
	at    int
}

func newFlights(t *testing.T, rows int) *flights {
	t.Parallel()
	stage, err := New(model.DefaultSpec())
	if err != nil {
		t.Fatal(err)
	}
	f := &flights{Stage: stage, t: t, table: readFlights(t)}
	f.feed(rows, func(model.Rows) {})
	f.want(verdict.OK)
	return f
}

func readFlights(t *testing.T) *arrowio.Table {
	file, err := arrowio.Open("../../../../cmd/internal/demo/flights.csv.gz", arrowio.FileOptions{BatchRows: 10_000})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for table, err := range file.Batches() {
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	return nil
}

// next returns a copy of the next rows, changed.
func (f *flights) next(n int, change func(model.Rows)) model.Rows {
	rows := f.table.Slice(f.at, f.at+n).Rows()
	for i := range rows.Columns {
		rows.Columns[i].Ints = slices.Clone(rows.Columns[i].Ints)
	}
	f.at += n
	change(rows)
	return rows
}

func (f *flights) feed(n int, change func(model.Rows)) {
	for range n / 50 {
		rows := f.next(50, change)
		f.Score(rows)
		f.Learn(f.t.Context(), rows)
		f.Judge()
	}
}

func (f *flights) want(level verdict.Level, words ...string) {
	f.t.Helper()
	v := f.Judge()
	if v.Level != level || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(v.Findings[0].Text, word) }) {
		f.t.Fatalf("after %d rows: %+v, want %s %q", f.at, v, level, words)
	}
}

func each(column string, change func(int64) int64) func(model.Rows) {
	return func(rows model.Rows) {
		for i, v := range rows.Column(column).Ints {
			rows.Column(column).Ints[i] = change(v)
		}
	}
}

func TestFlippedFlightsFailAndThenStayAWarning(t *testing.T) {
	f, flip := newFlights(t, 6000), each("label", func(v int64) int64 { return 1 - v })
	f.feed(100, flip)
	f.want(verdict.Failing, "Accuracy has fallen")
	f.Now = f.Now.Add(25e9)
	f.feed(50, flip)
	f.want(verdict.Failing)
	f.feed(2850, flip)
	f.want(verdict.Warning, "for a while")
}

func TestAStuckFeatureIsNamedAndThenMissed(t *testing.T) {
	f, stick := newFlights(t, 3000), each("dep_delay", func(int64) int64 { return 0 })
	f.feed(200, stick)
	if v := f.Judge(); !slices.ContainsFunc(v.Findings, func(found verdict.Finding) bool { return strings.Contains(found.Text, `"dep_delay" is stuck at 0`) }) {
		t.Errorf("got %+v", v)
	}
	f.feed(800, stick)
	for range 20 {
		if f.feed(100, stick); f.Judge().Level == verdict.OK {
			t.Fatalf("it is ok after %d rows", f.at)
		}
	}
}

func TestAColumnInOtherUnitsIsNamedWithNoLabel(t *testing.T) {
	f := newFlights(t, 3000)
	f.Score(f.next(200, each("dep_delay", func(v int64) int64 { return 60 * v })))
	f.want(verdict.Warning, `column "dep_delay" is mostly`)
}
