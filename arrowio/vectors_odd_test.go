package arrowio

import (
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

func TestAnOddRowLeavesTheVectorsAroundIt(t *testing.T) {
	t.Parallel()
	const open, sized = `{"indices":[1],"values":[2]}`, `{"size":3,"indices":[1],"values":[2]}`
	for _, c := range []struct{ sound, odd, want, cause string }{
		{open, `{"indices":[1],"values":[1],"extra":2}`, "!", `"extra"`},
		{open, `{"indices":[1],"values":[1],"a":{"indices":[1],"values":[1]}}`, "!", `"a.indices"`},
		{open, `{"3":1}`, "!", `"3"`},
		{open, `{"indices":1,"values":1}`, "!", "not a list"},
		{open, `{"indices":["1"],"values":[1]}`, "!", "indices are not"},
		{open, `{"indices":[true],"values":[1]}`, "!", "indices are not"},
		{open, `{"indices":"","values":[1]}`, "!", "indices are not"},
		{open, `{"indices":[1],"values":["1"]}`, "!", "values are not"},
		{open, `{"size":"3","indices":[1],"values":[1]}`, "!", "size is not"},
		{open, `{"type":"a","indices":[1],"values":[1]}`, "!", "type is not"},
		{open, `{"size":1,"indices":[1],"values":[1]}`, "!", "not below its size"},
		{open, `"x"`, "!", "among vectors"},
		{open, `5`, "!", "among vectors"},
		{open, `""`, "-", ""},
		{open, `[0,1]`, "[1:1]", ""},
		{sized, `[0,1,0]`, "[1:1]", ""},
		{sized, `[0,1]`, "!", "another size"},
		{sized, `{"indices":[2],"values":[1]}`, "[2:1]", ""},
		{sized, `{"indices":[3],"values":[1]}`, "!", "no size"},
	} {
		alone := arrowtest.Show(mustDecode(t, jsonVectors(c.sound)).Rows().Columns[0], 1)
		kind, sound, _ := strings.Cut(alone, " ")
		for at := range 2 {
			content := jsonVectors(slices.Insert([]string{c.sound}, at, c.odd)...)
			want := kind + " " + strings.Join(slices.Insert([]string{sound}, at, c.want), " ")
			file, err := tablesIn(savedAs(t, "v.jsonl", content), FileOptions{})
			if err != nil {
				t.Fatalf("%s: %v", content, err)
			}
			parts, err := file[0].EncodeJSON(1 << 20)
			if err != nil {
				t.Fatal(err)
			}
			sent := mustDecode(t, parts[0])
			for source, table := range map[string]*Table{"message": mustDecode(t, content), "file": file[0], "sent file": sent} {
				rows := table.Rows()
				arrowtest.CheckRows(t, rows)
				v := rows.Columns[0]
				if got := arrowtest.Show(v, rows.Len); got != want || len(rows.Columns) != 1 || !strings.Contains(v.Faults[at], c.cause) {
					t.Errorf("%s in a %s: got %v, %q; want %s", content, source, arrowtest.ShowAll(rows), v.Faults[at], want)
				}
			}
			if v := mustDecode(t, mustEncode(t, file[0], 1<<20)[0]).Rows().Columns[0]; arrowtest.Show(v, 2) != want {
				t.Errorf("%s as Arrow: got %s, want %s", content, arrowtest.Show(v, 2), want)
			}
		}
	}
}

func TestOneSizedVectorDoesNotOutvoteThoseWithNone(t *testing.T) {
	t.Parallel()
	rows := mustDecode(t, jsonVectors(`{"indices":[70],"values":[1]}`, `{"size":3,"indices":[1],"values":[2]}`, `{"indices":[9],"values":[3]}`)).Rows()
	v := rows.Columns[0]
	if got := arrowtest.Show(v, rows.Len); len(v.Faults) > 0 || !strings.HasSuffix(got, " [70:1] [1:2] [9:3]") {
		t.Errorf("got %s, with the faults %v", got, v.Faults)
	}
}
