package cmd

import (
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheMemoryLimitFollowsTheContainer(t *testing.T) {
	const gib = 1 << 30
	failing := func(err error) memlimit.Provider { return func() (uint64, error) { return 0, err } }
	for name, c := range map[string]struct {
		container    memlimit.Provider
		env          string
		before, want int64
		logged       string
	}{
		"a limit":        {memlimit.Limit(10 * gib), "", math.MaxInt64, 9 * gib, `level=INFO msg="memory is limited" GOMEMLIMIT="9.0 GiB"`},
		"the user's own": {memlimit.Limit(10 * gib), "GOMEMLIMIT=20GiB", 20 * gib, 20 * gib, `GOMEMLIMIT="20 GiB"`},
		"switched off":   {memlimit.Limit(10 * gib), "GOMEMLIMIT=off", math.MaxInt64, math.MaxInt64, ""},
		"a bad fraction": {memlimit.Limit(10 * gib), "AUTOMEMLIMIT=most", math.MaxInt64, math.MaxInt64, "level=WARN"},
		"no limit":       {failing(memlimit.ErrNoLimit), "", math.MaxInt64, math.MaxInt64, ""},
		"not Linux":      {failing(memlimit.ErrCgroupsNotSupported), "", math.MaxInt64, math.MaxInt64, ""},
		"no /proc":       {failing(os.ErrNotExist), "", math.MaxInt64, math.MaxInt64, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOMEMLIMIT", "")
			t.Setenv("AUTOMEMLIMIT", "0.9")
			if key, value, ok := strings.Cut(c.env, "="); ok {
				t.Setenv(key, value)
			}
			defer debug.SetMemoryLimit(debug.SetMemoryLimit(c.before)) // the runtime reads GOMEMLIMIT only at start
			var log strings.Builder
			limitMemory(slog.New(slog.NewTextHandler(&log, nil)), c.container)
			if got := debug.SetMemoryLimit(-1); got != c.want {
				t.Errorf("the limit is %d, want %d", got, c.want)
			}
			if !strings.Contains(log.String(), c.logged) || c.logged == "" && log.Len() > 0 {
				t.Errorf("logged %q, want %q", log.String(), c.logged)
			}
		})
	}
}
