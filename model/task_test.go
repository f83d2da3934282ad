package model

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hinge/hinge/solver"
)

func TestTheTaskAloneSolvesEachPairOfClasses(t *testing.T) {
	task, err := newClassifier("{class_weights: {d: 0}}", "", true)
	if err != nil {
		t.Fatal(err)
	}
	rows := newRowStore(DefaultSpec().Limits)
	_, _, err = task.chooseClasses(rows)
	wantEqual(t, "with no rows", errors.Is(err, ErrTooFewClasses), true)

	for _, a := range storeIn(rows, "abcd", 0, 2, 6, 7) {
		a.x = a.numbers
	}
	classes, weights, _ := task.chooseClasses(rows)
	m, err := task.train(t.Context(), trainingSet{classes: classes, weights: weights, labelKind: Text, kernel: solver.Linear{}})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "classes", fmt.Sprint(m.summary.Classes), "[a b c]")
	for i, halfGap := range []float64{1, 3, 2} {
		wantNear(t, "margin", m.summary.Pairs[i].Margin, halfGap, 0.01)
	}
}
