package arrowtest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/output"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// Show prints a column's kind and cells: "-" for a null, "!" for a fault.
func Show(c model.Column, rows int) string {
	kinds := []string{"empty", "int", "float", "bool", "text", "list", "timestamp", "other", fmt.Sprint("sparse/", c.Width)}
	words := []string{kinds[c.Kind]}
	for i := range rows {
		var cell any = "?"
		switch {
		case c.Faults[i] != "":
			cell = "!"
		case c.Null != nil && c.Null[i]:
			cell = "-"
		case c.Kind == model.List:
			cell = c.Floats[i*c.Width : (i+1)*c.Width]
		case c.Kind == model.SparseList:
			cell = showEntries(c.Entries.Row(i))
		case c.Texts != nil:
			cell = c.Texts[i]
		case c.Floats != nil:
			cell = c.Floats[i]
		case c.Ints != nil:
			cell = c.Ints[i]
		}
		words = append(words, fmt.Sprint(cell))
	}
	return strings.Join(words, " ")
}

func showEntries(places []int32, values []float64) []string {
	entries := make([]string, len(places))
	for i, place := range places {
		entries[i] = fmt.Sprint(place, ":", values[i])
	}
	return entries
}

// ShowAll is Show for each column, by name.
func ShowAll(rows model.Rows) map[string]string {
	shown := map[string]string{}
	for _, c := range rows.Columns {
		shown[c.Name] = Show(c, rows.Len)
	}
	return shown
}

// CheckRows holds rows to what model.Column promises.
func CheckRows(t testing.TB, rows model.Rows) {
	t.Helper()
	for _, c := range rows.Columns {
		got, want := 0, rows.Len
		switch c.Kind {
		case model.Int, model.Bool, model.Timestamp:
			got = len(c.Ints)
		case model.Float:
			got = len(c.Floats)
		case model.Text:
			got = len(c.Texts)
		case model.List:
			got, want = len(c.Floats), rows.Len*c.Width
		case model.SparseList:
			got = len(c.Entries.Starts) - 1
			checkEntries(t, c)
		default:
			want = 0
		}
		if got != want || c.Null != nil && len(c.Null) != rows.Len {
			t.Fatalf("column %q has %d values and %d null marks for %d rows", c.Name, got, len(c.Null), rows.Len)
		}
	}
}

func checkEntries(t testing.TB, c model.Column) {
	t.Helper()
	for row := range len(c.Entries.Starts) - 1 {
		places, values := c.Entries.Row(row)
		isVoid := c.Faults[row] != "" || c.Null != nil && c.Null[row]
		for i, place := range places {
			if isVoid || place < 0 || int(place) >= c.Width || c.Width > model.MaxWidth || i > 0 && place <= places[i-1] || values[i] == 0 {
				t.Fatalf("row %d of column %q, which is %d wide, has the entries %v", row, c.Name, c.Width, showEntries(places, values))
			}
		}
	}
}

// WantRefusal fails the test unless err is a refusal with that code, whose reason has the words.
func WantRefusal(t testing.TB, err error, code, words string) {
	t.Helper()
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok || refused.Code != code || !strings.Contains(refused.Reason, words) {
		t.Fatalf("got %#v, want code %s and the words %q", err, code, words)
	}
}

// Written returns what a format's Writer makes of records.
func Written(t testing.TB, newWriter func(io.Writer) output.Writer, records ...arrow.Record) string {
	t.Helper()
	var out strings.Builder
	w := newWriter(&out)
	for _, record := range records {
		if err := w.Write(record); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
