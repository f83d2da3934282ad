package arrowio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

// pyarrowJobs collects tables for testdata/compare.py to check in one run.
type pyarrowJobs struct {
	dir   string
	files int
	lines bytes.Buffer
}

func (j *pyarrowJobs) save(t *testing.T, message []byte) (path string) {
	t.Helper()
	j.files++
	path = filepath.Join(j.dir, fmt.Sprint(j.files))
	if err := os.WriteFile(path, message, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// add asks that parts be valid and, unless source is empty, hold that file's values.
func (j *pyarrowJobs) add(t *testing.T, source string, parts [][]byte) {
	t.Helper()
	job := struct {
		Source string   `json:"source,omitempty"`
		Parts  []string `json:"parts"`
	}{Source: source}
	for _, part := range parts {
		job.Parts = append(job.Parts, j.save(t, part))
	}
	if err := json.NewEncoder(&j.lines).Encode(job); err != nil {
		t.Fatal(err)
	}
}

// addCopies asks that a file's columns keep their values in predictions, whole and cut at odd rows.
func (j *pyarrowJobs) addCopies(t *testing.T, source string, in *Table) {
	t.Helper()
	out := keepingAll(t, in)
	j.add(t, source, mustEncode(t, out, 1<<20))
	if in.Len() > 3 {
		j.add(t, source, [][]byte{ipc.Marshal(out.Slice(0, 1).data), ipc.Marshal(out.Slice(1, 3).data), ipc.Marshal(out.Slice(3, in.Len()).data)})
	}
}

func (j *pyarrowJobs) run(t *testing.T) {
	t.Helper()
	python := exec.CommandContext(t.Context(), outside.Python(t, "pyarrow"), "testdata/compare.py")
	python.Stdin = &j.lines
	if out, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestEverySampleIsReadOrRefusedWithACause(t *testing.T) {
	t.Parallel()
	refused := map[string]string{
		"pa_bare_batch":                  refusal.NoSchema,
		"pa_concat_streams":              refusal.Trailing,
		"pa_dupnames":                    refusal.Duplicate,
		"generated_duplicate_fieldnames": refusal.Duplicate,
		"js_shared_dict":                 refusal.Damaged, // it has an index of −1
		"pa_type_dec32":                  refusal.Unsupported,
		"pa_type_dec64":                  refusal.Unsupported,
		"generated_decimal32":            refusal.Unsupported,
		"generated_decimal64":            refusal.Unsupported,
		"pl_type_int128":                 refusal.Unsupported,
	}
	root := shareddata.Path(t, "arrow")
	producers, _ := filepath.Glob(filepath.Join(root, "producers", "*"))
	apache, _ := filepath.Glob(filepath.Join(root, "apache", "*", "*"))
	if len(producers) == 0 || len(apache) == 0 {
		t.Fatal("no samples in", root)
	}
	jobs := pyarrowJobs{dir: t.TempDir()}
	for _, path := range append(producers, apache...) {
		payload, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		in, err := Decode(payload, arrowtest.DefaultLimits)
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		if name == "generated_union" && strings.Contains(path, "endian") {
			wantRefusal(t, err, refusal.Duplicate, `"sparse"`)
		} else if code := refused[name]; code != "" {
			wantRefusal(t, err, code, " ")
		} else if err != nil {
			t.Errorf("%s: %v", path, err)
		} else {
			arrowtest.CheckRows(t, in.Rows())
			jobs.addCopies(t, path, in)
		}
	}
	jobs.run(t)
}

// Among these are polars' lz4, which needs a newer lz4 than Arrow asks for, and
// its Categorical beside a string view, which the Arrow library writes back wrongly.
func TestWhatPythonLibrariesWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), outside.Python(t, "pyarrow, pandas, polars"), "testdata/produce.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	want := map[string]string{
		"id": "int 1 2 3", "temp": "float 0.5 - 2", "state": "text ok a-fault-with-a-long-name -",
		"kind": "text b a b", "vector": "list [1 2] [3 4] [5 6]",
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(paths) != 10 {
		t.Fatalf("got the files %v", paths)
	}
	jobs := pyarrowJobs{dir: t.TempDir()}
	for _, path := range paths {
		payload, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		in := mustDecode(t, payload)
		if got := arrowtest.ShowAll(in.Rows()); !maps.Equal(got, want) {
			t.Errorf("%s: got %v", filepath.Base(path), got)
		}
		jobs.addCopies(t, path, in)
	}
	jobs.run(t)
}

func TestPyarrowReadsEveryOutput(t *testing.T) {
	t.Parallel()
	jobs := pyarrowJobs{dir: t.TempDir()}
	for _, c := range arrowtest.TypeCases {
		record := arrowtest.Record("x", arrowtest.Array(t, c.Type, c.JSON))
		payload := arrowtest.Stream(t, nil, record, record, record)
		jobs.addCopies(t, jobs.save(t, payload), mustDecode(t, payload))
	}
	for _, table := range []*Table{
		mustPredict(t, FromRows(arrowtest.Notes()), arrowtest.Predictions(0, model.Int, "1"), "note"),
		mustPredict(t, FromRows(arrowtest.Notes(make([]int, 99)...)), arrowtest.Predictions(99, model.Bool, "true"), "absent"),
		mustPredict(t, FromRows(arrowtest.Notes(1, 50_000, 2)), arrowtest.LongestPredictions(3), "note"),
		Summaries(arrowtest.Summary(500)),
		Vectors(arrowtest.Vectors(100, 50)),
		Vectors(model.Vectors{}),
		Rejected(Reject{}, Reject{Subject: "\xff", Rows: []int{1}, Payload: []byte{0xFF}}, Reject{Payload: make([]byte, 50_000)}),
	} {
		jobs.add(t, "", mustEncode(t, table, 20_000))
	}
	jobs.run(t)
}
