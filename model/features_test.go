package model

import (
	"fmt"
	"testing"

	"github.com/hinge/hinge/model/internal/codec"
)

func TestTheFeaturesAloneStayFrozenUntilTheRowsDrift(t *testing.T) {
	limits := DefaultSpec().Limits
	features, _ := newFeatureSpace("minmax", "rbf", limits)
	rows := newRowStore(limits)
	storeIn(rows, "aaaa", 0, 10, 0, 10)
	wantEqual(t, "the first freeze changes the points", features.refreeze(oneNumber, rows, newReporter()), true)
	wantEqual(t, "the same again does", features.refreeze(oneNumber, rows, newReporter()), false)

	restored, _ := newFeatureSpace("minmax", "rbf", limits)
	copyState(t, func(c *codec.Coder) { features.code(c, oneNumber) }, func(c *codec.Coder) { restored.code(c, oneNumber) })
	wantEqual(t, "drift from an ordinary row", restored.enter(storeIn(rows, "a", 5), rows.len()), false)
	if err := restored.place(rows.all()); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "points", fmt.Sprint(rows.all()[0].x, rows.all()[4].x), "[-1] [0]")
	wantEqual(t, "drift from a far one", restored.enter(storeIn(rows, "a", 100), rows.len()), true)
}
