package solver

import (
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

const (
	// maxBlock is the most rows that one round works on.
	maxBlock = simd.MaxSearch
	// widestReach and narrowestReach bound the rows that a block takes from each end of v.
	widestReach, narrowestReach = 480, 24
)

// choose picks the slots of a round, in order: the free vectors, and from each
// end of v about so many of the worst violators or those nearest to violating.
//
// The very worst tend to lie close together, and a block of them overshoots. So
// each v is ranked with random noise of the given spread.
func (d *dual) choose(each int, scatter float64) []int32 {
	frees := 0
	for _, f := range d.freedom {
		frees += int(f / free)
	}
	each += frees / 8
	rise, fall, allFree := riseBar, fallBar, frees <= maxBlock*3/4
	if allFree {
		rise[free], fall[free] = barred, barred
		each = min(each, (maxBlock-frees)/2)
	} else { // too many, so they compete with the others
		each = maxBlock / 2
	}

	c := scratch.Get[choice]()
	defer scratch.Put(c)
	c.rising.reset(each)
	c.falling.reset(each)
	v, random := d.v[:len(d.freedom)], d.random
	scatter /= 1 << 64
	for slot, f := range d.freedom {
		random = random*6364136223846793005 + 1442695040888963407 // Knuth's generator, as a call would cost too much
		value := v[slot] + float64(int64(random))*scatter
		if key := value - rise[f&free]; key > c.rising.threshold {
			c.rising.add(key, slot)
		}
		if key := -value - fall[f&free]; key > c.falling.threshold {
			c.falling.add(key, slot)
		}
	}
	d.random = random

	c.listed = scratch.Zeroed(c.listed, len(d.freedom))
	for _, list := range []*shortlist{&c.rising, &c.falling} {
		list.trim()
		for _, entry := range list.entries {
			c.listed[entry.slot] = true
		}
	}
	chosen := make([]int32, 0, frees+2*each)
	for slot, f := range d.freedom {
		if c.listed[slot] || f == free && allFree {
			chosen = append(chosen, int32(slot))
		}
	}
	return chosen
}

// choice is the working memory of choose.
type choice struct {
	rising, falling shortlist
	listed          []bool
}

// shortlist keeps the slots with the largest keys of those it is offered.
type shortlist struct {
	entries   []candidate
	size      int
	threshold float64 // a key must exceed it to have a chance
}

type candidate struct {
	key  float64
	slot int32
}

func (s *shortlist) reset(size int) {
	s.entries, s.size, s.threshold = s.entries[:0], size, -barred/2
}

func (s *shortlist) add(key float64, slot int) {
	if s.entries = append(s.entries, candidate{key, int32(slot)}); len(s.entries) == 3*s.size {
		s.trim()
	}
}

// trim drops all but the best, by quickselect.
func (s *shortlist) trim() {
	e, last := s.entries, s.size-1
	if len(e) <= s.size {
		return
	}
	for from, to := 0, len(e); to-from > 1; {
		mid := from + (to-from)/2
		e[mid], e[to-1] = e[to-1], e[mid]
		pivot, above := e[to-1].key, from
		for i := from; i < to-1; i++ { // swapping always, and counting by a flag, leaves no branch to mispredict
			c := e[i]
			e[i], e[above] = e[above], c
			larger := 0
			if c.key > pivot {
				larger = 1
			}
			above += larger
		}
		e[above], e[to-1] = e[to-1], e[above]
		switch {
		case above < last:
			from = above + 1
		case above > last:
			to = above
		default:
			from = to
		}
	}
	s.entries, s.threshold = e[:s.size], e[last].key
}
