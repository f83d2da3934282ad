package release

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var recordTo = flag.String("record", "", "write a release's fixtures to this `folder`; testdata/record sets it")

// release is the folder of one release's fixtures.
type release string

// eachRelease runs a check against every release, beside the other tests.
func eachRelease(t *testing.T, check func(*testing.T, release)) {
	t.Parallel()
	if *recordTo != "" {
		check(t, release(*recordTo))
		return
	}
	for _, name := range release("testdata").folders(t, ".") {
		t.Run(name, func(t *testing.T) { check(t, release(filepath.Join("testdata", name))) })
	}
}

func (r release) path(name string) string { return filepath.Join(string(r), name) }

// folders fails if there are none, so that lost fixtures cannot pass.
func (r release) folders(t *testing.T, parent string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(r.path(parent))
	must(t, err)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if len(names) == 0 {
		t.Fatalf("%s holds no fixtures", r.path(parent))
	}
	return names
}

func (r release) read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(r.path(name))
	must(t, err)
	return data
}

func (r release) write(t *testing.T, name string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	must(t, os.WriteFile(r.path(name), data, 0o644))
}

func fromJSON[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(data, &value))
	return value
}

func toJSON[T any](t *testing.T, value T) json.RawMessage {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
