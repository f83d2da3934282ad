package arrowio

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckAndReadingHaveProgressOfTheirOwn(t *testing.T) {
	rows := strings.Repeat("1.5,a\n", 100_000)
	for name, header := range map[string]string{"f.csv": "x,label\n", "f.arff": "@attribute x real\n@attribute label {a}\n@data\n"} {
		path, size := filepath.Join(t.TempDir(), name), int64(len(header+rows))
		if err := os.WriteFile(path, []byte(header+rows), 0o600); err != nil {
			t.Fatal(err)
		}
		var checked, read int64
		file, err := Open(path, FileOptions{CheckProgress: func(done, _ int64) { checked = done }, Progress: func(done, _ int64) { read = done }})
		if err != nil {
			t.Fatal(err)
		}
		if checked != size || read > size/4 {
			t.Errorf("%s: once open, %d of %d bytes are checked, and %d read", name, checked, size, read)
		}
		for _, err := range file.Rows() {
			if err != nil {
				t.Fatal(err)
			}
		}
		if file.Close(); checked != size || read != size {
			t.Errorf("%s: at the end, %d of %d bytes are checked, and %d read", name, checked, size, read)
		}
	}
}
