package solver

import (
	"github.com/hinge/hinge/internal/scratch"
	"github.com/hinge/hinge/internal/simd"
)

// maxBlock is the most rows that one round works on.
const maxBlock = simd.MaxSearch

// choose picks the rows of a round: the free vectors, then the worst violators,
// or those nearest to violating, from both ends of v.
func (d *dual) choose() []int32 {
	var chosen []int32
	for slot, f := range d.freedom {
		if f == free {
			chosen = append(chosen, int32(slot))
		}
	}
	// Free vectors are on both lists unless they are all chosen anyway.
	rise, fall := riseBar, fallBar
	if len(chosen) > maxBlock*3/4 {
		chosen = chosen[:0]
	} else {
		rise[free], fall[free] = barred, barred
	}
	each := min(tune("EXTRA", 256)+len(chosen)*tune("FRAC", 25)/100, (maxBlock-len(chosen))/2)
	if len(chosen) == 0 && rise[free] == 0 {
		each = maxBlock / 2
	}

	lists := scratch.Get[[2]shortlist]()
	defer scratch.Put(lists)
	rising, falling := &lists[0], &lists[1]
	rising.reset(each)
	falling.reset(each)
	v := d.v[:len(d.freedom)]
	for slot, f := range d.freedom {
		// Scatter ties, as at the start, lest the first rows of sorted data make up the block.
		value := v[slot] + float64(uint16(slot*40503))*1e-15
		if key := value - rise[f&free]; key > rising.threshold {
			rising.add(key, slot)
		}
		if key := -value - fall[f&free]; key > falling.threshold {
			falling.add(key, slot)
		}
	}
	rising.trim()
	falling.trim()
	for _, c := range rising.entries {
		chosen = append(chosen, c.slot)
	}
	for _, c := range falling.entries {
		if onBoth := rise[d.freedom[c.slot]] == 0 && -c.key >= rising.threshold; !onBoth {
			chosen = append(chosen, c.slot)
		}
	}
	return chosen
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
