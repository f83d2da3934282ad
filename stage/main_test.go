package stage_test

import (
	"flag"
	"testing"
)

// The tests mostly wait, so more may run at once than there are cores.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4")
	m.Run()
}
