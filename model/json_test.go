package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

func fromJSON(t *testing.T, lines ...string) model.Rows {
	t.Helper()
	table, err := arrowio.Decode([]byte(strings.Join(lines, "\n")), model.DefaultSpec().Limits)
	if err != nil {
		t.Fatal(err)
	}
	return table.Rows()
}

func TestAJSONRowFaresTheSameAmongAnyNeighbours(t *testing.T) {
	spec := model.DefaultSpec()
	spec.Columns.Text = []string{"code"}
	l, err := model.NewLearner(spec)
	if err != nil {
		t.Fatal(err)
	}
	l.Learn(fromJSON(t, `{"x": 0, "code": 7, "label": "a"}`), time.Time{})
	report := l.Learn(fromJSON(t,
		`{"x": 1, "code": 1.50, "label": 1}`, `{"x": 2, "code": "north", "label": 1}`, `{"x": 3, "code": "north", "label": "a"}`,
		`{"x": 4, "code": "2024-05-31T16:30:00+02:00", "label": 1.0}`), time.Time{})
	m, err := l.Update(t.Context())
	if err != nil || report.Accepted != 4 || fmt.Sprint(l.State().Classes) != "[{1 3} {a 2}]" {
		t.Fatalf("%+v of the classes %v: %v", report, l.State().Classes, err)
	}
	rows := []struct{ line, status string }{
		{`{"x": 1, "code": 7}`, "ok"}, {`{"x": 1.5, "code": 1.50}`, "ok"}, {`{"x": true, "code": "north"}`, "ok"},
		{`{"x": 2, "code": "2024-05-31T16:30:00+02:00"}`, "ok"}, {`{"code": 7}`, "imputed"}, {`{"x": 3, "code": null}`, "imputed"},
		{`{"x": "high", "code": "north"}`, "bad_row"}, {`{"x": 1, "code": [1, 2]}`, "bad_row"}, {`{"other": 1}`, "bad_row"},
	}
	for _, row := range rows {
		alone := m.Predict(fromJSON(t, row.line))
		if alone.Status[0].String() != row.status || alone.Unseen != nil {
			t.Errorf("%s is %v, with %v unseen: %s", row.line, alone.Status[0], alone.Unseen, alone.Reasons[0])
		}
		for _, other := range rows {
			if strings.Contains(other.line, "[") {
				continue // the decoder keeps no text for a value among lists
			}
			among := m.Predict(fromJSON(t, other.line, row.line, other.line))
			if got, want := fmt.Sprintf("%v %.4f", among.Status[1], among.Score[1]), fmt.Sprintf("%v %.4f", alone.Status[0], alone.Score[0]); got != want {
				t.Errorf("%s is %s alone, and %s among %s: %s", row.line, want, got, other.line, among.Reasons[1])
			}
		}
	}
}
