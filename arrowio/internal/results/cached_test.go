package results

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/model"
)

func TestPredictionsAreTheSameWithinAndBeyondTheCachedRows(t *testing.T) {
	for _, n := range []int{1, 9, cachedRows, cachedRows + 1} {
		in := columnar.FromRows(model.Rows{Len: n, Columns: []model.Column{{Name: "id", Kind: model.Int, Ints: sequence(5, n)}}})
		out := mustDecode(t, ipc.Marshal(mustPredict(t, in, arrowtest.Predictions(n, model.Text, "rain")))).Rows()
		if !slices.Equal(out.Column("row").Ints, sequence(0, n)) ||
			!slices.Equal(out.Column("status").Texts, slices.Repeat([]string{"ok"}, n)) ||
			!slices.Equal(out.Column("reason").Null, slices.Repeat([]bool{true}, n)) {
			t.Errorf("%d rows have wrong positions, statuses or reasons", n)
		}
	}
}
