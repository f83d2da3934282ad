package dashboard

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/model"
)

// pooledSnapshot has a pool in which only the member "sees" has a feature that tells the classes apart.
func pooledSnapshot(t *testing.T) Snapshot {
	t.Helper()
	batch := func(first int) model.Rows {
		x, labels := mat.NewDense(100, 2, nil), make([]int, 100)
		for i := range labels {
			labels[i] = i % 2
			x.SetRow(i, []float64{math.Sin(float64((first + i) * (first + i))), float64(2*(i%2)) + math.Cos(float64(3*i))})
		}
		return model.FromMatrix(x, labels)
	}
	spec := model.DefaultSpec()
	spec.Pool = model.Pool{
		{Name: "blind", Kernel: "{gamma: 1e6}"},
		{Name: "sees", Relevance: new(model.DefaultRelevance)},
		{Name: "trial", Shadow: true, Solver: "{c: 7}"},
	}
	learner, err := model.NewLearner(spec)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 4 {
		learner.Learn(batch(100*i), time.Now())
		if _, err := learner.Update(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return Snapshot{Model: learner.Model().Stamp(4, time.Now(), nil), Newest: 4, Trainer: new(learner.State())}
}

func TestAPoolIsShownByItsMemberOfMostWeight(t *testing.T) {
	s := pooledSnapshot(t)
	st, lead := newState(s, time.Now()), s.Model.Member("sees").Summary()
	regions := 0
	for _, n := range st.Model.Regions {
		regions += n
	}
	if m := st.Model; m.Member != "sees" || m.Pairs != 1 || m.SupportVectors != lead.SupportVectors || regions != lead.SupportVectors {
		t.Errorf("the page has %+v, and the member %d support vectors", m, lead.SupportVectors)
	}
	if b := new(artist).draw(s.Model); !strings.Contains(b.Caption, "its member sees") || len(b.Classes) != 2 {
		t.Errorf("the boundary has %d classes, and the caption %q", len(b.Classes), b.Caption)
	}
	if !slices.Equal(st.Relevance, []share{{Column: "features", Share: 1}}) {
		t.Errorf("the relevance is %+v", st.Relevance)
	}
	if shadows := st.Pool.Shadows; len(shadows) != 1 || shadows[0].Comparison.Rows != 300 ||
		!strings.Contains(shadows[0].Settings, "solver.c=7") || strings.Contains(shadows[0].Settings, "window") {
		t.Errorf("the shadows are %+v", shadows)
	}
}

func TestWithNoTrainerThePoolIsTheServingOne(t *testing.T) {
	s := pooledSnapshot(t)
	s.Trainer = nil
	s.History = append([]Point{{Version: 0}}, race(0.5, 0.25)...) // no pool, and then members that have left
	p := newState(s, time.Now()).Pool
	if len(p.Members) != 2 || p.Members[1].Weight < 0.9 || p.Shadows[0].Comparison != nil {
		t.Errorf("the pool is %+v", p)
	}
	if points := p.Weights.Points; len(points) != 2 || !slices.Equal(points[1].Weights, []figure{0, 0, 0.25, 0.75}) {
		t.Errorf("the weights are %+v", p.Weights)
	}
}

func TestTheSmallestSharesAreAddedUp(t *testing.T) {
	shares := largestShares(slices.Repeat([]model.ColumnShare{{Column: "x", Share: 1.0 / 16}}, 16))
	if last := shares[len(shares)-1]; len(shares) != mostShares+1 || last != (share{Others: 4, Share: 0.25}) {
		t.Errorf("%d shares, of which the last is %+v", len(shares), last)
	}
}
