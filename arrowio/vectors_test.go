package arrowio

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// jsonVectors returns a message with a row for each cell.
func jsonVectors(cells ...string) []byte {
	return []byte(`{"v":` + strings.Join(cells, "}\n{\"v\":") + "}\n")
}

// readings returns a table's rows as they are read from a message and from a file, in each format.
func readings(t *testing.T, table *Table) map[string]model.Rows {
	t.Helper()
	all := map[string]model.Rows{}
	for _, format := range []string{"arrow", "json", "parquet"} {
		content := []byte(written(t, format, table))
		tables, err := tablesIn("-", FileOptions{Stdin: bytes.NewReader(content)})
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		all[format+" file"] = tables[0].Rows()
		if format != "parquet" {
			all[format+" message"] = mustDecode(t, content).Rows()
		}
	}
	for _, rows := range all {
		arrowtest.CheckRows(t, rows)
	}
	return all
}

func TestAFaultyVectorNamesItsCause(t *testing.T) {
	t.Parallel()
	floats := arrow.ListOf(arrowtest.Float64)
	loose := arrow.StructOf(member("size", arrowtest.Float64), member("indices", floats), member("values", floats))
	const sound = `{"size": 9, "indices": [4], "values": [2]}`
	for cell, want := range map[string]string{
		`{"size": 9, "indices": [-1], "values": [1]}`:         "negative",
		`{"size": 9, "indices": [0.5], "values": [1]}`:        "fractional",
		`{"size": 9, "indices": [1, null], "values": [1, 2]}`: "null index",
		`{"size": 9, "indices": [2147483647], "values": [1]}`: "too large",
		`{"size": 9, "indices": [1e30], "values": [1]}`:       "too large",
		`{"size": 9, "indices": [9], "values": [1]}`:          "not below its size",
		`{"size": 9, "indices": [1, 2], "values": [1]}`:       "differ in number",
		`{"size": 9, "indices": [], "values": [1]}`:           "differ in number",
		`{"size": -9, "indices": [], "values": []}`:           "whose size",
		`{"size": 8.5, "indices": [], "values": []}`:          "whose size",
		`{"size": 2147483648, "indices": [], "values": []}`:   "whose size",
	} {
		for shown, cells := range map[string][]string{"!": {cell}, "! [4:2]": {cell, sound}} {
			for source, rows := range readings(t, tableOf(t, "v", arrowtest.Array(t, loose, "["+strings.Join(cells, ",")+"]"))) {
				v := rows.Columns[0]
				if got := arrowtest.Show(v, rows.Len); !strings.HasSuffix(got, " "+shown) || !strings.Contains(v.Faults[0], want) || v.Width != 9 && !v.Sparse {
					t.Errorf("%s in a %s: got %s, %q", cells, source, got, v.Faults[0])
				}
			}
		}
	}
}

func TestVectorsInJSON(t *testing.T) {
	t.Parallel()
	const sound = `{"indices": [1], "values": [2]}`
	for want, cells := range map[string][]string{
		"sparse/1000000 [1:2]":               {`{"type":0,"size":1000000,"indices":[1],"values":[2.0]}`},
		"sparse/5 [] []":                     {`{"type":0,"size":5,"indices":[],"values":[]}`, `{"size":5.0,"indices":[],"values":[]}`},
		"sparse/1 [] -":                      {`{"indices": [], "values": []}`, `{"indices": null, "values": null}`},
		"sparse/2147483647 [2147483646:NaN]": {`{"indices": [2147483646], "values": [null]}`},
		"sparse/8 [2:4 7:1]":                 {`{"indices": [7, 2, 5, 2, 5, 0], "values": [1, 1, 2, 3, -2, 0]}`},
		"sparse/2 [1:2] [1:2] [1:2] ! ! ! !": {sound, sound, sound, `{"indices": ["a"], "values": [1]}`, `{"indices": [0], "values": 1}`, `{"indices": 0, "values": "a"}`, `{"indices": []}`},
	} {
		rows := mustDecode(t, jsonVectors(cells...)).Rows()
		if got := arrowtest.Show(rows.Columns[0], rows.Len); got != want || len(rows.Columns) != 1 {
			t.Errorf("%s gives %s, want %s", cells, got, want)
		}
	}
}

func TestVectorsCostTheirValues(t *testing.T) {
	ones := strings.Repeat("1,", 4999) + "1"
	long := `{"indices": [` + ones + `], "values": [` + ones + `]}` // as plain lists, the short rows would be padded to these
	cells := append(slices.Repeat([]string{`{"indices": [], "values": []}`}, 1000), long, long, `{"indices": [2000000000], "values": [1]}`)
	asArrow := arrowtest.Stream(t, nil, arrowtest.Record("v", arrowtest.Array(t, plainVector, "["+strings.Join(cells, ",")+"]")))
	for _, payload := range [][]byte{jsonVectors(cells...), asArrow} {
		var v model.Column
		used := arrowtest.AllocatedBy(func() {
			table, err := Decode(payload, arrowtest.SmallLimits)
			if err != nil {
				t.Fatal(err)
			}
			v = table.Rows().Columns[0]
		})
		if v.Width != 2000000001 || used > arrowtest.SmallAllocation {
			t.Errorf("a column of width %d cost %d bytes", v.Width, used)
		}
		_, err := Decode(payload, model.Limits{MessageRows: len(cells), DecodedBytes: 100_000})
		wantRefusal(t, err, "too_large", "limits.decoded_bytes")
	}
}

// randomLists returns the same rows as a List and as a SparseList.
func randomLists(random *rand.Rand, rows int) (dense, sparse model.Column) {
	dense = model.Column{Name: "v", Kind: model.List, Width: 1 + random.IntN(30), Sparse: random.IntN(2) == 0, Null: make([]bool, rows)}
	dense.FromZero = dense.Sparse && random.IntN(2) == 0
	sparse = dense
	sparse.Kind, sparse.Entries = model.SparseList, &model.Entries{}
	for row := range rows {
		dense.Null[row] = row < rows-1 && random.IntN(6) == 0
		var places []int32
		var values []float64
		for place := range int32(dense.Width) {
			value := []float64{0, 0, 0, 0, 0, 0, 1, math.NaN(), random.NormFloat64()}[random.IntN(9)]
			dense.Floats = append(dense.Floats, value)
			if value != 0 && !dense.Null[row] {
				places, values = append(places, place), append(values, value)
			}
		}
		sparse.Entries.Append(places, values)
	}
	return dense, sparse
}

// byIndex spells a list's rows by the indices that a model matches them by.
func byIndex(c model.Column, rows int) string {
	var text strings.Builder
	first := 0
	if c.Sparse && !c.FromZero {
		first = 1
	}
	for row := range rows {
		text.WriteString("|")
		switch {
		case c.Null != nil && c.Null[row]:
			text.WriteString("null")
		case c.Kind == model.SparseList:
			places, values := c.Entries.Row(row)
			for i, place := range places {
				fmt.Fprint(&text, " ", first+int(place), ":", values[i])
			}
		default:
			for place, value := range c.Floats[row*c.Width:][:c.Width] {
				if value != 0 {
					fmt.Fprint(&text, " ", first+place, ":", value)
				}
			}
		}
	}
	return text.String()
}

func TestSparseListsRoundTripAsTheirDenseForm(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 8))
	for range 40 {
		n := 1 + random.IntN(20)
		dense, sparse := randomLists(random, n)
		from := random.IntN(n)
		tail := func(c model.Column) *Table {
			return FromRows(rowset.Slice(model.Rows{Len: n, Columns: []model.Column{c}}, from, n))
		}
		want := byIndex(mustDecode(t, mustEncode(t, tail(dense), 1<<20)[0]).Rows().Columns[0], n-from)
		all := readings(t, tail(sparse))
		all["table"] = tail(sparse).Rows()
		all["slice"] = FromRows(model.Rows{Len: n, Columns: []model.Column{sparse}}).Slice(from, n).Rows()
		for source, rows := range all {
			v := rows.Columns[0]
			if got := byIndex(v, rows.Len); got != want || v.Kind != model.SparseList || v.Sparse != sparse.Sparse || !v.Sparse && v.Width != sparse.Width {
				t.Fatalf("from a %s, of width %d: got %s, want %s", source, v.Width, got, want)
			}
		}
	}
}

func TestWideFilesAreSentAsStructsInPartsThatFit(t *testing.T) {
	t.Parallel()
	file := strings.Repeat("1 1:0.5 2000000000:2\n-1\n", 500)
	tables, err := tablesIn("-", FileOptions{Stdin: strings.NewReader(file)})
	if err != nil {
		t.Fatal(err)
	}
	const wantCSV = "features,label\n" + `"{""indices"":[1,2000000000],""values"":[0.5,2]}",1` + "\n" + `"{""indices"":[],""values"":[]}",-1` + "\n"
	if got := written(t, "csv", tables[0].Slice(0, 2)); got != wantCSV {
		t.Errorf("as CSV: got %s", got)
	}
	features := tables[0].Rows()
	features.Columns = features.Columns[:1]
	vectors := Vectors(model.Vectors{LabelKind: model.Text, List: make([]model.Vector, features.Len), Features: features})
	for name, table := range map[string]*Table{"features": tables[0], "features.features": vectors} {
		const maxBytes = 8 << 10
		asJSON, err := table.EncodeJSON(maxBytes)
		if err != nil {
			t.Fatal(err)
		}
		for _, parts := range [][][]byte{mustEncode(t, table, maxBytes), asJSON} {
			var got strings.Builder
			for _, part := range parts {
				rows := mustDecode(t, part).Rows()
				got.WriteString(byIndex(*rows.Column(name), rows.Len))
			}
			if len(parts) < 2 || got.String() != strings.Repeat("| 1:0.5 2000000000:2|", 500) {
				t.Errorf("%s in %d parts: got %.80s", name, len(parts), got.String())
			}
		}
	}
}

func TestFilesOfWideVectorsComeInWholeBatches(t *testing.T) {
	t.Parallel()
	content := jsonVectors(slices.Repeat([]string{`{"size": 2000000000, "indices": [7], "values": [1]}`}, 100)...)
	tables, err := tablesIn(savedAs(t, "v.json", content), FileOptions{})
	if err != nil || len(tables) != 1 {
		t.Errorf("got batches of %v, %v", batchSizes(tables), err)
	}
}

// FuzzVectors holds a vector that JSON can read to the same reading in each format.
func FuzzVectors(f *testing.F) {
	f.Add(`{"type": 0, "size": 4, "indices": [3, 1, 3], "values": [2, null, 5]}`, `{"type": 1, "values": [1, 2, 0, 4]}`)
	f.Add(`{"indices": [2000000000], "values": [1]}`, `{"indices": [-1, 0.5, null], "values": []}`)
	f.Add(`{"indices": [], "values": []}`, `null`)
	f.Fuzz(func(t *testing.T, a, b string) {
		table, err := Decode(jsonVectors(a, b), arrowtest.DefaultLimits)
		if err != nil {
			return
		}
		rows := table.Rows()
		arrowtest.CheckRows(t, rows)
		if len(rows.Columns) != 1 || rows.Columns[0].Kind != model.SparseList {
			return
		}
		want := arrowtest.Show(rows.Columns[0], rows.Len)
		for source, again := range readings(t, table) {
			if got := arrowtest.Show(again.Columns[0], again.Len); got != want && !strings.HasPrefix(source, "json") { // which has no type for a member that is all null
				t.Fatalf("from a %s: got %s, want %s", source, got, want)
			}
		}
	})
}
