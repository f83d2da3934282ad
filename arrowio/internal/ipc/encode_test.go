package ipc

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
)

func TestAnInputRowTooLargeIsAnError(t *testing.T) {
	if _, err := Encode(columnar.FromRows(arrowtest.Notes(1, 20_000)), 10_000); err == nil || !strings.Contains(err.Error(), "row 1 ") || !strings.Contains(err.Error(), "max_payload") {
		t.Errorf("got %v", err)
	}
}

func TestTheBoundHoldsForEveryType(t *testing.T) {
	for _, c := range arrowtest.TypeCases {
		a := arrowtest.Array(t, c.Type, c.JSON)
		var names []string
		for i := range 100 {
			names = append(names, strings.Repeat("n", i+1))
		}
		for _, table := range []columnar.Table{tableOf(t, "x", a), tableOf(t, strings.Join(names, " "), slices.Repeat([]arrow.Array{a}, 100)...)} {
			if size, bound := len(Marshal(table)), maxStreamBytes(table, 0, table.Len); size > bound {
				t.Errorf("%s: %d bytes, above the bound of %d", c.Type, size, bound)
			}
		}
	}
}
