package rowset

import (
	"math"
	"reflect"
	"testing"

	"github.com/hinge/hinge/model"
)

func sparse(width int, starts []int, places []int32, values ...float64) model.Column {
	return model.Column{Kind: model.SparseList, Width: width, Sparse: true, Entries: &model.Entries{Starts: starts, Places: places, Values: values}}
}

func rowsOf(n int, c model.Column) model.Rows { return model.Rows{Len: n, Columns: []model.Column{c}} }

func TestJoinOfListsAndSlices(t *testing.T) {
	nan := math.NaN()
	list := rowsOf(3, model.Column{
		Kind: model.List, Width: 2, Sparse: true, Floats: []float64{0, 1, nan, nan, nan, nan},
		Null: []bool{false, true, false}, Faults: map[int]string{2: "bad"},
	})
	wide := rowsOf(3, sparse(model.MaxWidth, []int{0, 1, 3, 4}, []int32{5, 6, 2e9, 8}, 2, 3, 4, 5))
	got := Join([]model.Rows{list, Slice(wide, 1, 2), Slice(list, 0, 1), rowsOf(1, sparse(4, []int{0, 1}, []int32{3}, 6))})

	want := sparse(model.MaxWidth, []int{0, 1, 1, 1, 3, 4, 5}, []int32{1, 6, 2e9, 1, 3}, 1, 3, 4, 1, 6)
	want.Null, want.Faults = []bool{false, true, false, false, false, false}, map[int]string{2: "bad"}
	if !reflect.DeepEqual(got, rowsOf(6, want)) {
		t.Errorf("got %+v with %+v", got, got.Columns[0].Entries)
	}
	Join([]model.Rows{Slice(wide, 0, 1), list})
	if values := wide.Columns[0].Entries.Values; values[1] != 3 {
		t.Errorf("a join changed its source to %v", values)
	}
	if got := Bytes(Slice(wide, 1, 2)); got != 8+2*12 {
		t.Errorf("a row of two values takes %d bytes", got)
	}
}

func TestWhichColumnsJoin(t *testing.T) {
	open, sized := model.Column{Kind: model.SparseList, Width: 9, Sparse: true}, model.Column{Kind: model.SparseList, Width: 9}
	for _, c := range []struct {
		a, b            model.Column
		joinable, alike bool
	}{
		{open, model.Column{Kind: model.SparseList, Width: 5, Sparse: true}, true, true},
		{open, model.Column{Kind: model.List, Width: 5, Sparse: true}, true, false},
		{open, model.Column{Kind: model.SparseList, Width: 9, Sparse: true, FromZero: true}, false, false},
		{open, sized, false, false},
		{sized, model.Column{Kind: model.List, Width: 9}, true, false},
		{sized, model.Column{Kind: model.SparseList, Width: 5}, false, false},
		{sized, model.Column{Kind: model.Float, Width: 9}, false, false},
	} {
		if Joinable(c.a, c.b) != c.joinable || Joinable(c.b, c.a) != c.joinable || Alike(c.a, c.b) != c.alike {
			t.Errorf("%+v", c)
		}
	}
}
