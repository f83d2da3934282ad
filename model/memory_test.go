package model

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// listRows returns rows with ids from first, labels of so many classes, and a list.
func listRows(first, n, width, classes int, sparse bool) Rows {
	random := rand.New(rand.NewPCG(1, uint64(first)))
	id, label := Column{Name: "id", Kind: Int}, Column{Name: "label", Kind: Int}
	list := Column{Name: "x", Kind: List, Width: width, Sparse: sparse}
	for i := first; i < first+n; i++ {
		id.Ints, label.Ints = append(id.Ints, int64(i)), append(label.Ints, int64(i%classes))
		for range width {
			list.Floats = append(list.Floats, random.NormFloat64()+float64(i%classes))
		}
	}
	return Rows{Len: n, Columns: []Column{id, label, list}}
}

func limitedSpec(limit Bytes) Spec {
	spec := DefaultSpec()
	spec.Window, spec.Solver = "{type: time, span: 1h}", "{type: smo, cache_mb: 1}"
	spec.Labels.Wait, spec.Limits.StateBytes, spec.Limits.DecodedBytes = time.Hour, limit, 1<<20
	return spec
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func wantWarning(t *testing.T, report Report, text string) {
	t.Helper()
	if !slices.ContainsFunc(report.Warnings, func(w string) bool { return strings.Contains(w, text) }) {
		t.Errorf("no warning says %q: %q", text, report.Warnings)
	}
}

func TestWaitingRowsTakeHalfAndTheWindowTheRest(t *testing.T) {
	l := learnerOf(t, limitedSpec(4<<20))
	wantWarning(t, l.Learn(listRows(0, 500, 200, 2, false), noon).merged(l.Learn(listRows(500, 500, 200, 2, false), noon)), "limits.state_bytes")
	alone := l.State().WindowRows
	var last Report
	for first := 1000; first < 4000; first += 500 {
		last = l.Await(listRows(first, 500, 200, 2, false), noon)
	}
	wantRefusal(t, last, "limit", 500, "limits.state_bytes")
	s := l.State()
	if alone >= 1000 || s.WindowRows < alone/2-1 || s.WindowRows > alone/2+1 || s.WaitingRows*200*8 > 2<<20 || s.WaitingRows < 1000 {
		t.Errorf("the window went from %d rows to %d, and %d wait", alone, s.WindowRows, s.WaitingRows)
	}
	wantEqual(t, "labels that found their row", l.Label(listRows(1000, 100, 1, 2, false), noon).Accepted, 100)
	wantEqual(t, "rows that wait in their place", l.Await(listRows(5000, 100, 200, 2, false), noon).Accepted, 100)
	if m, err := l.Update(t.Context()); err != nil || m.Vectors(-1).List[0].Row < 500 {
		t.Errorf("the oldest rows are still in the model, or: %v", err)
	}
}

func (r Report) merged(other Report) Report {
	r.Warnings = append(r.Warnings, other.Warnings...)
	return r
}

func TestWiderRowsStayWithinTheLimit(t *testing.T) {
	l := learnerOf(t, limitedSpec(16<<20))
	l.Learn(listRows(0, 20_000, 2, 2, true), noon)
	wantWarning(t, l.Learn(listRows(20_000, 1, 10_000, 2, true), noon), "limits.state_bytes")
	if rows := l.State().WindowRows; rows < 10 || rows*10_000*8 > 16<<20 {
		t.Errorf("%d rows of 10,000 features are kept", rows)
	}
	wantRefusal(t, l.Learn(listRows(0, 20_000, 2, 2, true), noon), "limit", 20_000, "smaller batches")

	l = learnerOf(t, limitedSpec(16<<20))
	l.Learn(listRows(0, 2, 2, 2, true), noon)
	l.Await(listRows(0, 10_000, 2, 2, true), noon)
	wantRefusal(t, l.Learn(listRows(0, 1, 10_000, 2, true), noon), "limit", 1, "wait for labels")
	wantEqual(t, "waiting rows", l.State().WaitingRows, 10_000)
}

func TestACheckpointOverTheLimitOpensWhole(t *testing.T) {
	l := learnerOf(t, limitedSpec(0))
	l.Learn(listRows(0, 500, 200, 2, false), noon)
	l.Await(listRows(500, 500, 200, 2, false), noon)
	state, _ := l.Checkpoint()
	l, err := RestoreLearner(limitedSpec(1<<20), state)
	if err != nil || l.State().WindowRows != 500 || l.State().WaitingRows != 500 {
		t.Fatalf("restored %+v: %v", l.State(), err)
	}
	wantWarning(t, l.Learn(listRows(1000, 1, 200, 2, false), noon), "limits.state_bytes")
}

// The limit goes by an estimate, which must stay near what the rows really take.
func TestTheEstimateOfKeptRowsIsNearTheHeap(t *testing.T) {
	for _, c := range []struct {
		width, classes, rows int
		wait                 bool
	}{{4, 2, 20_000, true}, {300, 2, 3000, true}, {300, 2, 3000, false}, {20, 20, 4000, false}} {
		before := liveHeap()
		l := learnerOf(t, limitedSpec(1<<30))
		for first := 0; first < c.rows; first += 100 {
			if rows := listRows(first, 100, c.width, c.classes, false); c.wait {
				l.Await(rows, noon)
			} else {
				l.Learn(rows, noon)
			}
		}
		_, _ = l.Update(t.Context()) // waiting rows give no model
		heap := liveHeap() - before
		estimate := l.data[0].window.bytes(l.columns.schema, l.data[0].features.width()) + l.join.bytes(l.columns.schema)
		if heap > estimate*3/2 || heap < estimate/2 {
			t.Errorf("%+v: the heap grew by %d KiB, and the estimate is %d KiB", c, heap>>10, estimate>>10)
		}
	}
}

func TestNoModelComesOfFewerThanMinRows(t *testing.T) {
	spec := DefaultSpec()
	spec.Retrain.MinRows = 50
	l := learnerOf(t, spec)
	l.Learn(listRows(0, 49, 2, 2, false), noon)
	if _, err := l.Update(t.Context()); err == nil || l.Model() != nil || !strings.Contains(l.State().Problem, "49 rows, and retrain.min_rows is 50") {
		t.Errorf("with 49 rows: %v", err)
	}
	l.Learn(listRows(49, 1, 2, 2, false), noon)
	if _, err := l.Update(t.Context()); err != nil {
		t.Errorf("with 50 rows: %v", err)
	}
	if _, _, err := Fit(t.Context(), spec, func(yield func(Rows, error) bool) { yield(listRows(0, 49, 2, 2, false), nil) }, FitOptions{}); err == nil {
		t.Error("Fit made a model of 49 rows")
	}
	spec.Retrain.MinRows = 1001
	if err := spec.Validate(); err == nil || !strings.Contains(err.Error(), "retrain.min_rows") {
		t.Errorf("more than the window holds: %v", err)
	}
}
