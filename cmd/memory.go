package cmd

import (
	"log/slog"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// limitMemory sets Go's memory limit to 90% of the container's, so that the collector
// works harder before the kernel kills the process. GOMEMLIMIT, if set, is left alone.
func limitMemory(logger *slog.Logger, containerLimit memlimit.Provider) {
	// Having no cgroup to read, as off Linux, is the same as having no limit.
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	limit, err := memlimit.Set(memlimit.WithProvider(memlimit.ApplyFallback(containerLimit, none)))
	switch {
	case err != nil:
		logger.Warn("no memory limit is set; make AUTOMEMLIMIT a fraction such as 0.8, or off", "error", err)
	case limit < math.MaxInt64:
		logger.Info("memory is limited", "GOMEMLIMIT", humanize.IBytes(uint64(limit)))
	}
}
