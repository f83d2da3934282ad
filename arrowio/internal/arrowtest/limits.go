package arrowtest

import (
	"runtime/metrics"

	"github.com/hinge/hinge/model"
)

// DefaultLimits are those of a config that sets none.
var DefaultLimits = model.DefaultSpec().Limits

// SmallLimits are cheap to reach.
var SmallLimits = model.Limits{MessageRows: 10_000, DecodedBytes: 1 << 20}

// SmallAllocation is ample for SmallLimits, and far below what a hostile message asks for.
const SmallAllocation = 24 << 20

// AllocatedBy counts the whole process's bytes, so its callers are not parallel tests.
func AllocatedBy(work func()) int {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	work()
	metrics.Read(sample)
	return int(sample[0].Value.Uint64() - before)
}
