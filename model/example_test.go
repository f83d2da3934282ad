package model_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/model"
)

func ExampleFit() {
	x := mat.NewDense(4, 2, []float64{
		0, 0,
		1, 0,
		0, 4,
		1, 4,
	})
	batches := func(yield func(model.Rows, error) bool) { yield(model.FromMatrix(x, []int{0, 0, 1, 1}), nil) }
	spec := model.DefaultSpec()
	spec.Kernel = "linear"

	m, _, err := model.Fit(context.Background(), spec, batches, model.FitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	w := m.Weights()[0]
	fmt.Printf("class %s if %.1f·%s %+.1f > 0\n", w.For, w.Values[1], m.Features()[1].Name, w.Bias)

	p := m.Predict(model.FromMatrix(mat.NewDense(1, 2, []float64{0.5, 3}), nil))
	fmt.Printf("class %s, score %.1f\n", p.Classes[p.Class[0]], p.Score[0])
	// Output:
	// class 1 if 0.5·features[1] -1.0 > 0
	// class 1, score 0.5
}

func ExampleLearner() {
	spec := model.DefaultSpec()
	spec.Window = "{type: count, size: 4}"
	learner, err := model.NewLearner(spec)
	if err != nil {
		log.Fatal(err)
	}
	temperature := model.Column{Name: "temperature", Kind: model.Float, Floats: []float64{10, 12, 28, 30}}

	// The second batch turns the first on its head, and pushes it out of the window.
	for _, labels := range [][]string{{"ok", "ok", "fault", "fault"}, {"fault", "fault", "ok", "ok"}} {
		label := model.Column{Name: "label", Kind: model.Text, Texts: labels}
		learner.Learn(model.Rows{Len: 4, Columns: []model.Column{temperature, label}}, time.Now())
		m, err := learner.Update(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		p := m.Predict(model.Rows{Len: 4, Columns: []model.Column{temperature}})
		fmt.Println("at 30 degrees:", p.Classes[p.Class[3]])
	}
	// Output:
	// at 30 degrees: fault
	// at 30 degrees: ok
}

func ExampleLearner_Await() {
	spec := model.DefaultSpec()
	spec.Labels.Wait = time.Hour
	learner, err := model.NewLearner(spec)
	if err != nil {
		log.Fatal(err)
	}
	noon := time.Date(2025, 5, 1, 12, 0, 0, 0, time.UTC)

	learner.Await(model.Rows{Len: 3, Columns: []model.Column{
		{Name: "id", Kind: model.Int, Ints: []int64{1, 2, 3}},
		{Name: "amount", Kind: model.Float, Floats: []float64{12, 9000, 30}},
	}}, noon)
	learner.Label(model.Rows{Len: 2, Columns: []model.Column{
		{Name: "id", Kind: model.Int, Ints: []int64{2, 1}},
		{Name: "label", Kind: model.Text, Texts: []string{"fraud", "fine"}},
	}}, noon.Add(10*time.Minute))
	learner.Expire(noon.Add(2 * time.Hour))

	state := learner.State()
	fmt.Println(state.WindowRows, "learned,", state.Expired, "never labelled")
	// Output: 2 learned, 1 never labelled
}
