package solver

import (
	"bytes"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

const (
	// maxBlock is the most rows that one round works on.
	maxBlock = simd.MaxSearch
	// maxFreeInBlock leaves a quarter of a block for violators. More free vectors than this compete with them.
	maxFreeInBlock = maxBlock * 3 / 4
	// freePerViolator adds a violator on each side for so many free vectors, as those make a round dearer anyway.
	freePerViolator = 8
)

// A block takes some violators from each end of v. More of them mean fewer rounds, but dearer steps.
const (
	minViolatorsPerSide, maxViolatorsPerSide = 24, 480
	// A cold fit has every row to place, so it starts with one in coldRowsPerViolator, and at least minColdViolators.
	coldRowsPerViolator, minColdViolators = 16, 4 * minViolatorsPerSide
	// A slide starts with so many more for each row that came or left: the fewer change, the fewer others move.
	violatorsPerChangedRow = 3
	// Each further round takes a quarter more, since the last block was not enough.
	violatorGrowthDivisor = 4
)

// chooseBlock picks the slots of a round, in order: the free vectors, and from each
// end of v about perSide of the worst violators or those nearest to violating.
//
// The very worst tend to lie close together, and a block of them overshoots. So
// each v is ranked with random noise of the given spread.
func (d *dual) chooseBlock(perSide int, jitter float64) []int32 {
	freeCount := d.countFree()
	perSide += freeCount / freePerViolator
	rise, fall, allFree := risePenalty, fallPenalty, freeCount <= maxFreeInBlock
	if allFree {
		rise[free], fall[free] = hugePenalty, hugePenalty
		perSide = min(perSide, (maxBlock-freeCount)/2)
	} else {
		perSide = maxBlock / 2
	}

	c := scratch.Get[chooseSpace]()
	defer scratch.Put(c)
	c.rise, c.fall, c.jitter = rise, fall, jitter/(1<<64)
	if allFree && perSide >= minSampledSide {
		if chosen := d.chooseBySample(c, perSide, min(freeCount+3*perSide, maxBlock)); chosen != nil {
			return chosen
		}
	}
	d.rank(c, perSide, 1)
	c.listed = scratch.Zeroed(c.listed, len(d.freedom))
	for _, list := range []*topK{&c.rising, &c.falling} {
		for _, entry := range list.entries {
			c.listed[entry.slot] = true
		}
	}
	chosen := make([]int32, 0, freeCount+2*perSide)
	for slot, f := range d.freedom {
		if c.listed[slot] || f == free && allFree {
			chosen = append(chosen, int32(slot))
		}
	}
	return chosen
}

// nextRandom is Knuth's linear congruential generator.
func nextRandom(last uint64) uint64 { return last*6364136223846793005 + 1442695040888963407 }

// rank finds so many at each end of v, among every stride-th slot.
func (d *dual) rank(c *chooseSpace, perSide, stride int) {
	c.rising.reset(perSide)
	c.falling.reset(perSide)
	v, random := d.v[:len(d.freedom)], d.random
	for slot := 0; slot < len(v); slot += stride {
		random = nextRandom(random)
		value, f := v[slot]+float64(int64(random))*c.jitter, d.freedom[slot]&free
		if key := value - c.rise[f]; key > c.rising.threshold {
			c.rising.add(key, slot)
		}
		if key := -value - c.fall[f]; key > c.falling.threshold {
			c.falling.add(key, slot)
		}
	}
	d.random = random
	c.rising.trim()
	c.falling.trim()
}

// A sample of one slot in sampleStride tells well enough where to cut v, if at least minSampledSide are wanted from each end.
const sampleStride, minSampledSide = 7, 200

// chooseBySample takes the free vectors, and the slots past the cuts that a sample gives. It returns nil if those are more than most.
func (d *dual) chooseBySample(c *chooseSpace, perSide, most int) []int32 {
	d.rank(c, perSide/sampleStride, sampleStride)
	// A slot at a bound has one key, which is its v times the way that it can move.
	cuts := [4]float64{0: hugePenalty, canRise: c.rising.threshold, canFall: c.falling.threshold, free: -hugePenalty}
	chosen, v, random, n := make([]int32, most+1), d.v[:len(d.freedom)], d.random, 0
	for slot, f := range d.freedom {
		random, chosen[n] = nextRandom(random), int32(slot)
		if n += oneIf((v[slot]+float64(int64(random))*c.jitter)*towardsViolating[f&free] >= cuts[f&free]); n > most {
			return nil
		}
	}
	d.random = random
	return chosen[:n]
}

func (d *dual) countFree() int { return bytes.Count(d.freedom, []byte{free}) }

// towardsViolating is the way in which v must go for a row at a bound to want to move. Vacant slots never do.
var towardsViolating, neverViolating = [4]float64{canRise: 1, canFall: -1}, [4]float64{0: hugePenalty}

// distance is how far a row lies from wanting to move, were the bias at that level. It is 0 for a free vector.
func distance(v, level float64, f freedom) float64 {
	return (level-v)*towardsViolating[f&free] + neverViolating[f&free]
}

// chooseWithin returns the slots up to some distance from the level, or nil if they are more than most.
func (d *dual) chooseWithin(reach, level float64, most int) []int32 {
	chosen, v, n := make([]int32, min(most, maxBlock, len(d.freedom))+1), d.v[:len(d.freedom)], 0
	for slot, f := range d.freedom {
		chosen[n] = int32(slot)
		if n += oneIf(distance(v[slot], level, f) < reach); n == len(chosen) {
			return nil
		}
	}
	return chosen[:n]
}

// chooseNear picks a slide's first block: the free vectors, and about perSide rows on each side that are nearest to the margin.
// How far those reach changes little from slide to slide, so one comparison for each row mostly finds them.
func (d *dual) chooseNear(perSide int) []int32 {
	freeCount, level := d.countFree(), (d.highest+d.lowest)/2
	wanted := 2 * (perSide + freeCount/freePerViolator)
	chosen := d.chooseWithin(d.reach, level, freeCount+2*wanted)
	if near := len(chosen) - freeCount; 2*near > wanted && d.reach > 0 {
		d.reach *= float64(2*wanted) / float64(wanted+near)
		return chosen
	}
	chosen = d.chooseBlock(perSide, tieJitter)
	total := 0.0
	for _, slot := range chosen {
		total += distance(d.v[slot], level, d.freedom[slot])
	}
	d.reach = 2 * total / float64(max(len(chosen)-freeCount, 1))
	return chosen
}

// chooseSpace is the working memory of chooseBlock.
type chooseSpace struct {
	rising, falling topK
	listed          []bool
	rise, fall      [4]float64 // the penalties, by freedom
	jitter          float64    // for each unit of a random number
}
