package arrowio

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

func runPython(t *testing.T, module, script string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), outside.Python(t, module), append([]string{"-c", script}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// wantWhatPyarrowReads reads each path, and has pyarrow compare it with our Arrow and Parquet copies.
func wantWhatPyarrowReads(t *testing.T, paths []string) {
	t.Helper()
	args := []string{"testdata/compare_parquet.py"}
	for _, path := range paths {
		tables, err := tablesIn(path, FileOptions{Warn: func(message string) { t.Error(message) }})
		if err != nil {
			t.Error(err)
			continue
		}
		args = append(args, path)
		for _, format := range []string{"arrow", "parquet"} {
			args = append(args, savedAs(t, "copy", []byte(written(t, format, tables...))))
		}
	}
	if out, err := exec.CommandContext(t.Context(), outside.Python(t, "pyarrow"), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestParquetSamples(t *testing.T) {
	t.Parallel()
	apache, _ := filepath.Glob(filepath.Join(shareddata.Path(t, "parquet"), "*"))
	cases, _ := filepath.Glob(filepath.Join(shareddata.Path(t, "cases"), "*.parquet"))
	if len(apache) == 0 || len(cases) == 0 {
		t.Fatal("no samples")
	}
	wantWhatPyarrowReads(t, append(apache, cases...))
}

func TestParquetFromPython(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), outside.Python(t, "pyarrow, polars"), "testdata/produce_parquet.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(paths) != 14 {
		t.Fatalf("got the files %v", paths)
	}
	wantWhatPyarrowReads(t, paths)
}

func TestParquetKeepsWhatPandasKnew(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "frame")
	runPython(t, "pyarrow, pandas", `
import sys, pandas as pd
frame = pd.DataFrame({"wait": pd.to_timedelta([1, 2, 3], "s")}, pd.RangeIndex(10, 16, 2, name="id"))
frame.to_parquet(sys.argv[1], row_group_size=2)`, path)
	tables, err := tablesIn(path, FileOptions{})
	if err != nil {
		t.Fatal(err)
	}
	rows := tables[0].Rows()
	if got := arrowtest.ShowAll(rows); got["id"] != "int 10 12 14" || !rows.Column("id").Index || got["wait"] != "timestamp 1000000000 2000000000 3000000000" {
		t.Errorf("got %v", got)
	}
}

func TestEveryTypeComesBackFromParquet(t *testing.T) {
	t.Parallel()
	for _, c := range arrowtest.TypeCases {
		if id := c.Type.ID(); id == arrow.DENSE_UNION || id == arrow.SPARSE_UNION || id == arrow.DURATION {
			continue
		}
		content := written(t, "parquet", tableOf(t, "x", arrowtest.Array(t, c.Type, c.JSON)))
		tables, err := tablesIn(savedAs(t, "t", []byte(content)), FileOptions{})
		if err != nil {
			t.Errorf("%s: %v", c.Type, err)
		} else if got := arrowtest.ShowAll(tables[0].Rows())["x"]; got != c.Want {
			t.Errorf("%s: got %s, want %s", c.Type, got, c.Want)
		}
	}
}

func TestUUIDsAreWrittenAsUUIDs(t *testing.T) {
	t.Parallel()
	in := tableOf(t, "id", arrowtest.Array(t, &arrow.FixedSizeBinaryType{ByteWidth: 16}, `["AAECAwQFBgcICQoLDA0ODw=="]`))
	out := mustPredict(t, in, arrowtest.Predictions(1, model.Text, "a"))
	messages, err := out.EncodeJSON(1 << 20)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{written(t, "csv", out), written(t, "tsv", out), written(t, "json", out), written(t, "table", out), string(messages[0])} {
		if !strings.Contains(text, "00010203-0405-0607-0809-0a0b0c0d0e0f") {
			t.Errorf("got %s", text)
		}
	}
}

func TestPyarrowReadsOurFiles(t *testing.T) {
	t.Parallel()
	table := tableOf(t, "v s raw",
		arrowtest.Array(t, arrow.FixedSizeListOf(2, arrowtest.Float64), `[[1, 2], null, [5, 6]]`),
		arrowtest.Array(t, arrow.StructOf(arrow.Field{Name: "a", Type: arrowtest.Text, Nullable: true}), `[{"a": "x"}, null, {"a": null}]`),
		arrowtest.Array(t, arrow.BinaryTypes.Binary, `["AP8=", null, ""]`))
	halves := []*Table{table.Slice(0, 2), table.Slice(2, 3)}
	got := runPython(t, "pyarrow", `
import sys, pyarrow as pa, pyarrow.parquet as pq
for t in pa.ipc.open_file(sys.argv[1]).read_all(), pq.read_table(sys.argv[2]):
    t.validate(full=True)
    print(t.to_pydict())`,
		savedAs(t, "t.arrow", []byte(written(t, "arrow", halves...))), savedAs(t, "t.parquet", []byte(written(t, "parquet", halves...))))
	const want = `{'v': [[1.0, 2.0], None, [5.0, 6.0]], 's': [{'a': 'x'}, None, {'a': None}], 'raw': [b'\x00\xff', None, b'']}` + "\n"
	if got != want+want {
		t.Errorf("pyarrow read:\n%s", got)
	}
}
