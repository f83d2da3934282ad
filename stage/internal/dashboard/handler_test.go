package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/model"
)

func request(h http.Handler, method, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, path, nil))
	return w
}

func look(t *testing.T, h http.Handler) state {
	t.Helper()
	var s state
	w := request(h, "GET", "/state.json")
	if err := json.Unmarshal(w.Body.Bytes(), &s); err != nil {
		t.Fatalf("%v in %s", err, w.Body)
	}
	return s
}

func trained(t *testing.T, solver model.Choice) *model.Model {
	t.Helper()
	x, labels := mat.NewDense(60, 3, nil), make([]int, 60)
	for i := range labels {
		labels[i] = i % 2
		x.SetRow(i, []float64{math.Sin(float64(i)), float64(i%2) + math.Cos(float64(3*i)), float64(i % 7)})
	}
	spec := model.DefaultSpec()
	spec.Kernel, spec.Solver = "linear", solver
	batches := func(yield func(model.Rows, error) bool) { yield(model.FromMatrix(x, labels), nil) }
	m, _, err := model.Fit(t.Context(), spec, batches, model.FitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestRoutes(t *testing.T) {
	h := Handler(source(func() Snapshot { return Snapshot{} }))
	for route, want := range map[string]int{
		"GET /": 200, "GET /page.js": 200, "GET /state.json": 200, "GET /other": 404, "POST /": 405, "DELETE /state.json": 405,
	} {
		method, path, _ := strings.Cut(route, " ")
		w := request(h, method, path)
		if policy := w.Header().Get("Content-Security-Policy"); w.Code != want || !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%s: status %d and policy %q; want %d", route, w.Code, policy, want)
		}
	}
}

func TestViewersShareSnapshotsAndNobodyCostsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		h := Handler(source(func() Snapshot { calls++; return Snapshot{} }))
		time.Sleep(time.Hour)
		var viewers sync.WaitGroup
		for i := range 100 {
			viewers.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				for range 5 {
					request(h, "GET", "/state.json")
					time.Sleep(time.Second)
				}
			})
		}
		viewers.Wait()
		time.Sleep(time.Hour)
		if calls != 5 {
			t.Errorf("100 viewers for 5 seconds of two hours took %d snapshots, want 5", calls)
		}
	})
}

func TestRates(t *testing.T) {
	var m meter
	start, nan := time.Now(), math.NaN()
	for _, step := range []struct {
		second            int
		scored            uint64
		trainer           *model.State
		scoring, learning float64
	}{
		{0, 1000, nil, nan, nan},
		{2, 1200, &model.State{RowsSeen: 500}, 100, nan},
		{4, 1200, &model.State{RowsSeen: 540}, 50, 20},
		{5, 1200, &model.State{}, 40, nan},               // after a reset
		{600, 9000, &model.State{RowsSeen: 9}, nan, nan}, // after nobody looked
	} {
		scoring, learning := m.rates(Snapshot{Scored: step.scored, Trainer: step.trainer}, start.Add(time.Duration(step.second)*time.Second))
		if got, want := fmt.Sprint(scoring, learning), fmt.Sprint(step.scoring, step.learning); got != want {
			t.Errorf("at second %d the rates are %s, want %s", step.second, got, want)
		}
	}
}

func TestAModelAloneFillsThePage(t *testing.T) {
	m := trained(t, "smo").Stamp(4, time.Now(), nil)
	history := []Point{{Version: 3, Own: math.NaN()}, {Version: 4, Own: 0.5, Repeat: math.NaN()}}
	s := look(t, Handler(source(func() Snapshot { return Snapshot{Model: m, Pinned: 4, History: history} })))

	vectors, binned := m.Summary().SupportVectors, 0
	for _, n := range s.Model.Margins.Counts {
		binned += n
	}
	if r := s.Model.Regions; !s.Model.Pinned || r[0]+r[1]+r[2]+r[3] != vectors || binned != 60 {
		t.Errorf("got %+v for a pinned model of 60 rows and %d support vectors", s.Model, vectors)
	}
	if len(s.Boundary.Vectors) != vectors || len(s.Boundary.Classes[0].Area) == 0 || len(s.Columns) == 0 || len(s.History) != 1 {
		t.Errorf("got the boundary %+v, columns %v and history %v", s.Boundary, s.Columns, s.History)
	}
}

func TestAModelWithoutSupportVectorsHasABoundary(t *testing.T) {
	m := trained(t, "sgd")
	s := look(t, Handler(source(func() Snapshot { return Snapshot{Model: m} })))
	if s.Model.Regions != nil || s.Boundary.Vectors != nil || len(s.Boundary.Classes[1].Area) == 0 {
		t.Errorf("got the regions %v and the boundary %+v", s.Model.Regions, s.Boundary)
	}
}

func TestTheBoundaryIsRedrawnOnlyForANewModelAndAfterARest(t *testing.T) {
	m := trained(t, "smo")
	var a artist
	first := a.draw(m.Stamp(1, time.Now(), nil))
	a.rested = time.Time{}
	if a.draw(m.Stamp(1, time.Now(), nil)) != first {
		t.Error("redrew the same version")
	}
	a.rested = time.Now().Add(time.Hour)
	if a.draw(m.Stamp(2, time.Now(), nil)) != first {
		t.Error("redrew without a rest")
	}
	a.rested = time.Time{}
	if got := a.draw(m.Stamp(2, time.Now(), nil)).Caption; !strings.HasPrefix(got, "Version 2.") {
		t.Errorf("after a rest the caption is %q", got)
	}
	if a.draw(nil) != nil {
		t.Error("kept the picture of a model that is gone")
	}
}

type source func() Snapshot

func (s source) Snapshot(context.Context) Snapshot { return s() }
