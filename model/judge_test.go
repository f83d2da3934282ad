package model

import (
	"fmt"
	"testing"

	"github.com/hinge/hinge/solver"
)

func TestTheJudgeAloneScoresGuessesAndCalibrates(t *testing.T) {
	j, restored := newJudge(solver.Classify, Decision{}, 100), newJudge(solver.Classify, Decision{}, 100)
	j.observe(nil, "b", 0)
	arrivals := arrivalsOf("abb", 0, 0, 0)
	j.guesses(answer{Predictions: Predictions{Classes: []string{"a", "b"}, Class: []int{0, 1, -1}, Score: []float64{1, 1, 0}}}, 0, "a").attach(arrivals)
	for range 20 {
		for _, a := range arrivals {
			j.observe(a.guess, a.label, 0)
		}
	}
	copyState(t, j.code, restored.code)
	m := restored.metrics(Text)
	wantEqual(t, "metrics", fmt.Sprint(m.Rows, m.Accuracy, m.MajorityAccuracy, m.RepeatAccuracy), "40 1 0.5 0.5")
	wantNear(t, "the probability of a at its score", restored.curve(question{class: "a", rival: "b"}).At(1), 0.95, 0.01)
}
