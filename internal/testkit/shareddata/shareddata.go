// Package shareddata finds the public data sets that some tests read. They are
// not part of the repository: they lie in a folder named shared beside it.
package shareddata

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the path of a file or folder among the data sets, such as
// "data/weather.csv.gz", and skips the test if it is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the data set %s is not beside the checkout", name)
	}
	return path
}
