package arrowio

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

func TestFolders(t *testing.T) {
	t.Parallel()
	part := func(names string, dt arrow.DataType, columns ...string) string {
		var arrays []arrow.Array
		for _, cells := range columns {
			arrays = append(arrays, arrowtest.Array(t, dt, cells))
		}
		return written(t, "parquet", tableOf(t, names, arrays...))
	}
	x := func(cells string) string { return part("x", arrowtest.Int64, cells) }
	type files = map[string]string
	for name, c := range map[string]struct {
		files                  files
		want, warning, refusal string
	}{
		"natural order": {files: files{"part.10.parquet": x("[3]"), "part.2.parquet": x("[1, 2]"), "_metadata": x("[9]")}, want: "x\n1\n2\n3\n"},
		"Spark and Hive": {files: files{
			"000000_0": x("[1]"), "_SUCCESS": "", ".000000_0.crc": "crc", "a.crc": "crc", "_temporary/0/p.parquet": x("[9]"),
		}, want: "x\n1\n"},
		"keys": {files: files{
			"m=10/c=a%2Fb/p": x("[2]"), "m=9/c=7/p": x("[1]"), "m=__HIVE_DEFAULT_PARTITION__/c=z/p": x("[3]"),
		}, want: "x,m,c\n1,9,7\n2,10,a/b\n3,,z\n"},
		"booleans, and an id":       {files: files{"on=True/id=01/m=02/p": x("[1]")}, want: "x,on,id,m\n1,true,01,2\n"},
		"a key that is also stored": {files: files{"x=1/p": x("[1]"), "x=2/p": x("[2]")}, want: "x\n1\n2\n"},
		"columns in another order": {files: files{
			"a": part("x y", arrowtest.Int64, "[1]", "[2]"), "b": part("y x", arrowtest.Int64, "[4]", "[3]"),
		}, want: "x,y\n1,2\n3,4\n"},
		"parts with no values": {files: files{
			"k=1/a": part("y", arrowtest.Text, "[]"), "k=1/b": part("x", arrow.Null, "[null]"), "k=1/c": x("[1]"),
		}, want: "x,k\n,1\n1,1\n"},
		"no rows":           {files: files{"a": x("[]")}, want: "x\n"},
		"another file":      {files: files{"a": x("[1]"), "more.csv": "x\n2\n"}, want: "x\n1\n", warning: `"more.csv" is left out`},
		"a Delta table":     {files: files{"a": x("[1]"), "_delta_log/0.json": "{}"}, want: "x\n1\n", warning: "Delta table"},
		"another type":      {files: files{"a": x("[1]"), "b": part("x", arrowtest.Text, `["1"]`)}, refusal: `b: its column "x" is utf8, but in a that is int64`},
		"a lost column":     {files: files{"a": x("[1]"), "b": part("y", arrowtest.Int64, "[1]")}, refusal: `b: it lacks the column "x", which a has`},
		"a new column":      {files: files{"a": x("[1]"), "b": part("x y", arrowtest.Int64, "[1]", "[1]")}, refusal: `b: it has the column "y", which a lacks`},
		"other keys":        {files: files{"k=1/a": x("[1]"), "z": x("[1]")}, refusal: "k=1/a and z lie in folders with different keys"},
		"an unwritten part": {files: files{"a": x("[1]"), "b.parquet": ""}, refusal: "b.parquet: the Parquet file cannot be read: it is damaged or cut short"},
		"no parts":          {files: files{"a.csv": "x\n1\n"}, refusal: "a folder with no Parquet files"},
	} {
		root, warnings := t.TempDir(), ""
		for path, content := range c.files {
			path = filepath.Join(root, path)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
				t.Fatal("cannot write", path)
			}
		}
		tables, err := tablesIn(root, FileOptions{BatchRows: 1, Warn: func(message string) { warnings += message }})
		if c.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), c.refusal) || len(tables) > 0 {
				t.Errorf("%s: got %d tables and %v", name, len(tables), err)
			}
		} else if got := written(t, "csv", tables...); err != nil || got != c.want || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: got %q, %q, %v", name, got, warnings, err)
		}
	}
}
