package arrowio

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/model"
)

func member(name string, dt arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: dt, Nullable: true}
}

var (
	vectorIndices = member("indices", arrow.ListOf(arrow.PrimitiveTypes.Int32))
	vectorValues  = member("values", arrow.ListOf(arrowtest.Float64))
	plainVector   = arrow.StructOf(vectorIndices, vectorValues)
	sparkVector   = arrow.StructOf(member("type", arrow.PrimitiveTypes.Int8), member("size", arrow.PrimitiveTypes.Int32), vectorIndices, vectorValues)
)

func TestVectorsAndBinaryInMessagesAndParquet(t *testing.T) {
	t.Parallel()
	const dense, sparse = `{"type": 1, "values": [1, 2, 3]}`, `{"type": 0, "size": 3, "indices": [2], "values": [5]}`
	for _, c := range []struct {
		dt          arrow.DataType
		cells, want string
	}{
		{sparkVector, dense + `, null, ` + sparse + `, {"type": 0, "size": 3, "indices": [], "values": []}`, "sparse/3 [0:1 1:2 2:3] - [2:5] []"},
		{sparkVector, dense + `, ` + dense, "list [1 2 3] [1 2 3]"},
		{sparkVector, `{"type": 1, "values": [1]}, ` + dense + `, ` + sparse, "sparse/3 ! [0:1 1:2 2:3] [2:5]"},
		{sparkVector, sparse + `, {"type": 0, "size": 3, "indices": [3], "values": [1]}, {"type": 0, "size": 2147483647, "indices": [], "values": []}`, "sparse/3 [2:5] ! !"},
		{sparkVector, `{"type": 0, "size": 262144, "indices": [1], "values": [1]}`, "sparse/262144 [1:1]"},
		{sparkVector, `null`, "empty -"},
		{plainVector, `{"indices": [2, 0], "values": [5, 6]}, {"indices": [], "values": []}`, "sparse/3 [0:6 2:5] []"},
		{plainVector, `{"indices": [0], "values": [1]}, {"indices": [-1], "values": [1]}, {"indices": [0], "values": []}, {"indices": [2147483647], "values": [1]}`, "sparse/1 [0:1] ! ! !"},
		{arrow.StructOf(member("size", arrowtest.Int64), member("indices", arrow.ListOf(arrow.Null)), member("values", arrow.ListOf(arrow.Null))), `{"size": 2, "indices": [], "values": []}`, "sparse/2 []"},
		{arrow.BinaryTypes.Binary, `"YQ==", null, "w6k="`, "text a - é"},
		{arrow.BinaryTypes.Binary, `"YQ==", "/w==", "Yg=="`, "text a ! b"},
		{arrow.BinaryTypes.Binary, `null, ""`, "empty - -"},
		{arrow.BinaryTypes.Binary, `"YQ==", "/w=="`, "other ? ?"},
	} {
		message := tableOf(t, "v", arrowtest.Array(t, c.dt, "["+c.cells+"]"))
		tables, err := tablesIn(savedAs(t, "t", []byte(written(t, "parquet", message))), FileOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, table := range append(tables, message) {
			rows := table.Rows()
			v := rows.Columns[0]
			if got := arrowtest.Show(v, rows.Len); got != c.want || len(rows.Columns) != 1 || v.Sparse != (c.dt == plainVector) {
				t.Errorf("%s: got %s, want %s", c.cells, got, c.want)
			}
		}
	}
}

func TestStructMembersAreNamedAsInJSON(t *testing.T) {
	t.Parallel()
	place := arrow.StructOf(member("city", arrowtest.Text), member("at", arrow.StructOf(member("x", arrowtest.Int64))))
	in := tableOf(t, "n label p", arrowtest.Array(t, arrowtest.Int64, `[1, 2, 3]`), arrowtest.Array(t, arrowtest.Int64, `[0, 1, 0]`),
		arrowtest.Array(t, place, `[{"city": "a", "at": {"x": 1}}, null, {"city": "b", "at": {"x": 2}}]`))
	asJSON := mustDecode(t, []byte(written(t, "json", in)))
	for _, table := range []*Table{in, asJSON} {
		kept := mustPredict(t, table.Slice(1, 3), arrowtest.Predictions(2, model.Text, "a"), "p.city")
		if got := arrowtest.ShowAll(table.Rows()); got["p.city"] != "text a - b" || got["p.at.x"] != "int 1 - 2" || arrowtest.ShowAll(kept.Rows())["p.city"] != "text - b" {
			t.Errorf("got %v", got)
		}
	}
	for want, named := range map[string][]string{"n": nil, "p.at.x": {"p.at.x"}} {
		spec := model.DefaultSpec()
		spec.Columns.Features = named
		if got := featuresOf(t, spec, in.Rows()); got != want {
			t.Errorf("the features are %q, want %q", got, want)
		}
	}
}

func featuresOf(t *testing.T, spec model.Spec, rows model.Rows) string {
	t.Helper()
	m, _, err := model.Fit(t.Context(), spec, func(yield func(model.Rows, error) bool) { yield(rows, nil) }, model.FitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, column := range m.Columns() {
		if column.Features > 0 {
			names = append(names, column.Name)
		}
	}
	return strings.Join(names, " ")
}
