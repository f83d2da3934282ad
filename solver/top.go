package solver

// topK keeps the slots with the largest keys of those it is offered.
type topK struct {
	entries   []candidate
	size      int
	threshold float64 // a key must exceed it to be kept
}

type candidate struct {
	key  float64
	slot int32
}

func (s *topK) reset(size int) {
	s.entries, s.size, s.threshold = s.entries[:0], size, -hugePenalty/2
}

// trimFactor lets a topK grow to so many times its size, which spreads the cost of a trim over many adds.
const trimFactor = 3

func (s *topK) add(key float64, slot int) {
	s.entries = append(s.entries, candidate{key, int32(slot)})
	if len(s.entries) == trimFactor*s.size {
		s.trim()
	}
}

// trim drops all but the best, by quickselect.
func (s *topK) trim() {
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
			above += oneIf(c.key > pivot)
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
