package demo

import (
	"testing"

	"github.com/hinge/hinge/model"
)

func TestBaselinesKnowOnlyTheLabelsSent(t *testing.T) {
	s := &lateFlights{flights: flights{labels: model.Column{Ints: []int64{1, 1, 0, 0, 0, 1, 0}}}}
	f := feed{story: s}
	f.noteLabels(3) // mostly late, and the last on time
	f.judgeAll(model.Rows{Len: 4, Columns: []model.Column{
		{Name: "id", Kind: model.Int, Ints: []int64{3, 4, 5, 6}},
		{Name: "prediction", Kind: model.Int, Ints: []int64{0, 1, 1, 0}, Null: []bool{false, false, false, true}},
	}})
	if got, want := s.brief(f.judged), "hinge 50.0%, commonest class 25.0%, repeat last label 75.0%"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheStreamStartsOverUnderNewIDs(t *testing.T) {
	f, err := loadFlights()
	if err != nil {
		t.Fatal(err)
	}
	const month = 27_075
	first, again := table(0, 1, f.features...).Rows(), table(month-1, month+1, f.features...).Rows()
	if got := len(f.labels.Ints); got != month {
		t.Fatalf("%d flights were read, not %d", got, month)
	}
	if again.Column("id").Ints[1] != month || again.Column("dest").Texts[1] != first.Column("dest").Texts[0] {
		t.Errorf("the stream goes on with %+v, and began with %+v", again, first)
	}
	if first.Column("label") != nil {
		t.Error("a flight is scored with its label")
	}
}
