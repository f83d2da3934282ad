package arrowio

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

func savedAs(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(content []byte) []byte {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(content) // a Buffer takes anything
	w.Close()
	return zipped.Bytes()
}

func tablesIn(path string, options FileOptions) ([]*Table, error) {
	file, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var tables []*Table
	for table, err := range file.Batches() {
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

func batchSizes(tables []*Table) []int {
	var sizes []int
	for _, table := range tables {
		sizes = append(sizes, table.Len())
	}
	return sizes
}

func TestEveryFormatByEveryRoute(t *testing.T) {
	const want = "x,city,label\n1.5,Oslo,1\n,Rome,0\n3,,1\n-4,Oslo,0\n5,Rome,1\n"
	record := arrowtest.Record("x city LABEL", arrowtest.Array(t, arrowtest.Float64, `[1.5, null, 3, -4, 5]`),
		arrowtest.Array(t, arrowtest.Text, `["Oslo", "Rome", null, "Oslo", "Rome"]`), arrowtest.Array(t, arrowtest.Int64, `[1, 0, 1, 0, 1]`))
	table := mustDecode(t, arrowtest.Stream(t, nil, record))
	contents := map[string][]byte{"stream": arrowtest.Stream(t, nil, record.NewSlice(0, 3), record.NewSlice(3, 5))}
	for _, format := range []string{"csv", "tsv", "arrow", "parquet"} {
		contents[format] = []byte(written(t, format, table.Slice(0, 3), table.Slice(3, 5)))
	}
	for format, plain := range contents {
		for _, content := range [][]byte{plain, gzipped(plain)} {
			for _, path := range []string{"-", savedAs(t, "no extension", content)} {
				tables, err := tablesIn(path, FileOptions{BatchRows: 2, Stdin: bytes.NewReader(content)})
				if got := written(t, "csv", tables...); err != nil || got != want || !slices.Equal(batchSizes(tables), []int{2, 2, 1}) {
					t.Errorf("%s from %s: batches of %v, %v:\n%s", format, path, batchSizes(tables), err, got)
				}
			}
		}
	}
}

func TestInputLongerThanItsHead(t *testing.T) {
	const rows, longerThanHead = 10_000, 5 << 20
	var text strings.Builder
	text.WriteString("x,note\n")
	for i := range rows - 1 {
		fmt.Fprintf(&text, "%d,n%d%s\n", i, i, strings.Repeat("a", longerThanHead/rows))
	}
	text.WriteString("0.5,last\n")
	var done, total int64
	tables, err := tablesIn(savedAs(t, "long.csv", []byte(text.String())), FileOptions{Progress: func(d, n int64) { done, total = d, n }})
	if err != nil || done != total || total != int64(text.Len()) {
		t.Fatalf("progress ends at %d of %d for %d bytes: %v", done, total, text.Len(), err)
	}
	for _, format := range []string{"csv", "arrow"} {
		piped, err := tablesIn("-", FileOptions{Stdin: strings.NewReader(written(t, format, tables...))})
		if err != nil || written(t, "csv", piped...) != text.String() {
			t.Errorf("%s through a pipe differs: %v", format, err)
		}
	}
}

func TestLivePipeIsReadAsItComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		seen := make(chan struct{})
		go func() {
			defer w.Close()
			for _, lines := range []string{"x,label\n1,a\n", "2.5,b\n", "3,a\n"} {
				fmt.Fprint(w, lines)
				<-seen
			}
		}()
		file, err := Open("-", FileOptions{Stdin: r, BatchRows: 1})
		if err != nil {
			t.Fatal(err)
		}
		var got []float64
		for rows, err := range file.Rows() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, rows.Columns[0].Floats...)
			seen <- struct{}{}
		}
		if !slices.Equal(got, []float64{1, 2.5, 3}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestLIBSVMIsToldByItsContent(t *testing.T) {
	for content, want := range map[string]string{
		"# made by hand\n1\n+1 1:0.5 3:2\n": `{"features":[0,0,0],"label":1}` + "\n" + `{"features":[0.5,0,2],"label":1}` + "\n",
		"at,label\n10:30,1\n":               `{"at":"10:30","label":1}` + "\n",
	} {
		tables, err := tablesIn("-", FileOptions{Stdin: strings.NewReader(content)})
		if got := written(t, "json", tables...); err != nil || got != want {
			t.Errorf("%q: got %s, %v", content, got, err)
		}
	}
}

func TestLIBSVMTestFileNeedNotSpanTheSameIndices(t *testing.T) {
	spec := model.DefaultSpec()
	spec.Scaler, spec.Kernel = "none", "{type: rbf, gamma: 1}"
	train, err := Open("-", FileOptions{Stdin: strings.NewReader("1 0:1 1:1\n2 1:-1 2:1\n")})
	if err != nil {
		t.Fatal(err)
	}
	learned, _, err := model.Fit(t.Context(), spec, train.Rows(), model.FitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	score := func(row string) float64 {
		tables, err := tablesIn("-", FileOptions{Stdin: strings.NewReader(row)})
		if err != nil {
			t.Fatal(err)
		}
		return learned.Predict(tables[0].Rows()).Score[0]
	}
	want := score("1 0:0 1:1 2:0\n")
	// An index that training never saw adds its square to every distance.
	for row, factor := range map[string]float64{"1 1:1\n": 1, "1 1:1 9:0\n": 1, "1 1:1 9:1\n": math.Exp(-1)} {
		if got := score(row); !(math.Abs(got-factor*want) < 1e-4) {
			t.Errorf("%q scores %v, want %v", row, got, factor*want)
		}
	}
}

func TestFileWithNoRowsKeepsItsColumns(t *testing.T) {
	empty := tableOf(t, "x", arrowtest.Array(t, arrowtest.Float64, `[]`))
	for _, format := range []string{"csv", "arrow", "parquet"} {
		tables, err := tablesIn("-", FileOptions{Stdin: strings.NewReader(written(t, format, empty))})
		if got := written(t, "csv", tables...); err != nil || got != "x\n" {
			t.Errorf("%s: got %q, %v", format, got, err)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	table := tableOf(t, "x", arrowtest.Array(t, arrowtest.Float64, `[1, 2, 3]`))
	cut := func(content string) string { return content[:len(content)-12] }
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "", "a.csv: the file is empty"},
		{"a.csv", "x,y\n1,2\n3,4\nfive,6\n", `a.csv: line 4: column "x"`},
		{"a.csv.gz", cut(string(gzipped([]byte("x\n1\n2\n")))), "gzip file is damaged or cut short"},
		{"a.xlsx", "PK\x03\x04....", "save it as CSV"},
		{"a.bin", "\x7fELF\x02\x01\x01\x00", "it is not CSV"},
		{"a.parquet", "x,y\n1,2\n", "does not start as Parquet does"},
		{"a.parquet", cut(written(t, "parquet", table)), "damaged or cut short"},
		{"a.arrow", cut(written(t, "arrow", table)), "a.arrow: "},
		{"a.svm", "1 3000000000:1\n", "line 1: index 3000000000 is past the highest"},
	} {
		if _, err := tablesIn(savedAs(t, c.name, []byte(c.content)), FileOptions{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	if _, err := Open(t.TempDir(), FileOptions{}); err == nil || !strings.Contains(err.Error(), "it is a folder") {
		t.Errorf("a folder: got %v", err)
	}
}

func TestSharedFilesHaveTheirDocumentedShape(t *testing.T) {
	for name, want := range map[string][2]int{
		"weather.csv.gz": {18159, 8}, "keystroke.csv.gz": {1600, 10}, "heart_scale.svm.gz": {270, 13}, "svmguide1.svm.gz": {3089, 4},
	} {
		tables, err := tablesIn(shareddata.Path(t, "data/"+name), FileOptions{})
		if err != nil {
			t.Fatal(err)
		}
		got := [2]int{0, -1} // the label is no feature
		for _, c := range tables[0].Rows().Columns {
			got[1] += max(1, c.Width)
		}
		for _, table := range tables {
			got[0] += table.Len()
		}
		if columns := tables[0].Rows().Columns; got != want || columns[len(columns)-1].Kind != model.Int {
			t.Errorf("%s: %v rows and features, want %v with whole labels", name, got, want)
		}
	}
}
