package arrowio

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/internal/testkit/outside"
)

func runPython(t *testing.T, module, script string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), outside.Python(t, module), append([]string{"-c", script}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestParquetFromPyarrow(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runPython(t, "pyarrow", `
import sys, pyarrow as pa, pyarrow.parquet as pq
t = pa.table({"x": [1.5, None, 3], "v": [[1, 2], None, [5, 6]], "c": pa.array(["a", "b", "a"]).dictionary_encode()})
for codec in "snappy", "zstd", "gzip", "lz4":
    pq.write_table(t, f"{sys.argv[1]}/{codec}", compression=codec, row_group_size=2)
pq.write_table(t, f"{sys.argv[1]}/split", use_dictionary=False, use_byte_stream_split=["x"])`, dir)

	const want = "x,v,c\n1.5,\"[1,2]\",a\n,,b\n3,\"[5,6]\",a\n"
	for _, name := range []string{"snappy", "zstd", "gzip"} {
		tables, err := tablesIn(filepath.Join(dir, name), FileOptions{})
		if got := written(t, "csv", tables...); err != nil || got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"lz4", "split"} {
		if _, err := tablesIn(filepath.Join(dir, name), FileOptions{}); err == nil || !strings.Contains(err.Error(), "write it with snappy") {
			t.Errorf("%s: got %v", name, err)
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
