package arrowio

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestPredictionsAreTheSameWithinAndBeyondTheStock(t *testing.T) {
	for _, n := range []int{1, 9, stockRows, stockRows + 1} {
		in := FromRows(model.Rows{Len: n, Columns: []model.Column{{Name: "id", Kind: model.Int, Ints: count(5, n)}}})
		out := mustDecode(t, mustPredict(t, in, answers(n, model.Text, "rain")).stream()).Rows()
		if !slices.Equal(out.Column("row").Ints, count(0, n)) ||
			!slices.Equal(out.Column("status").Texts, slices.Repeat([]string{"ok"}, n)) ||
			!slices.Equal(out.Column("reason").Null, slices.Repeat([]bool{true}, n)) {
			t.Errorf("%d rows have wrong positions, statuses or reasons", n)
		}
	}
}
