package sparse

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hinge/hinge/internal/compute/gram"
)

// The ids move on, so that old ones fall out of use, and a slot may be replaced twice running.
func TestASlidingIndexFollowsItsPoints(t *testing.T) {
	random, first := rand.New(rand.NewPCG(1, 2)), 0
	newPoint := func() []float64 {
		point := []float64{random.NormFloat64(), 0}
		for id := first + random.IntN(20); id < first+100; id += 1 + random.IntN(150) {
			point = append(point, float64(id), random.NormFloat64())
		}
		first += 3
		return point
	}
	points := [][]float64{newPoint()}
	index, space := NewSliding(gram.Form{Family: gram.Linear}, 1, points), new(RowSpace)
	for round := range 300 {
		var slots []int32
		for _, slot := range random.Perm(min(len(points)+1, 40))[:1+round%2] {
			if slot == len(points) {
				points = append(points, nil)
			}
			points[slot], slots = newPoint(), append(slots, int32(slot))
		}
		index.Update(points, slots)
		x := points[random.IntN(len(points))]
		for slot, got := range index.Row(space, x) {
			if want := Head(1).Dot(x, points[slot]); !(math.Abs(got-want) < 1e-12) {
				t.Fatalf("round %d, slot %d: got %v, want %v", round, slot, got, want)
			}
		}
	}
	if known := len(index.all.ids.IDs); known > 200 {
		t.Errorf("it still knows %d ids", known)
	}
}
