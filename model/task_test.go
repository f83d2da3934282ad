package model

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hinge/hinge/solver"
)

func TestTheTaskAloneSolvesEachPairOfClasses(t *testing.T) {
	task, err := newTask(Spec{Solver: "{class_weights: {d: 0}}"}, true)
	if err != nil {
		t.Fatal(err)
	}
	rows := newRowStore(DefaultSpec().Limits)
	wantEqual(t, "with no rows", errors.Is(task.check(rows), ErrTooFewClasses), true)

	for _, a := range storeIn(rows, "abcd", 0, 2, 6, 7) {
		a.x = a.numbers
	}
	m, err := task.train(t.Context(), trainingSet{frozen: &transform{schema: noInputs}, rows: rows, labelKind: Text, kernel: solver.Linear{}})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "classes", fmt.Sprint(m.summary.Classes), "[a b c]")
	for i, halfGap := range []float64{1, 3, 2} {
		wantNear(t, "margin", m.summary.Pairs[i].Margin, halfGap, 0.01)
	}
}
