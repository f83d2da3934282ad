package solver

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// restartFactor: once the rows that come and go are over half of the window, a restart is used, not a slide.
	// It computes v from the alphas that stay, where a slide would have as many terms to take out and put in.
	restartFactor = 2
	// tieJitter is noise in the ranking of rows that only breaks ties.
	tieJitter = 1e-9
	// maxImbalance is the |Σβ|, relative to Σ|β|, that is put down to float64 rounding.
	maxImbalance = 1e-13
	// maxRebalanceStep is the most that an unbounded β grows to restore Σβ = 0, in
	// mean alphas. Without it, one row would take the whole excess.
	maxRebalanceStep = 2
)

// setProblem makes p the dual's problem, with a feasible β and its v. If it got there
// by sliding, it also returns the slots to work on first. Stay is from newestThatStay.
func (d *dual) setProblem(p Problem, stay int) (first []int32, err error) {
	rows := rowsOf(p.X)
	if d.small != nil {
		return nil, d.startSmall(p, rows)
	}
	slots, arriving, leaving := d.match(p, len(rows), stay)
	for _, i := range arriving {
		if err := checkFinite(i, rows[i]); err != nil {
			return nil, err
		}
	}
	if restartFactor*(len(arriving)+len(leaving)) > len(rows) || len(d.vacant) > len(rows) || d.needsRebuild() {
		return nil, d.restart(p, rows, slots)
	}
	d.keys, d.slots = append(d.keys[len(d.keys)-stay:], p.Keys[stay:]...), slots
	return d.slide(p, rows, arriving, leaving)
}

// knownKeys returns those of the last problem, if p can have any of its rows.
func (d *dual) knownKeys(p Problem) []uint64 {
	if len(p.Keys) == 0 || p.Task != d.task || layoutOf(p.X) != d.layout {
		return nil
	}
	return d.keys
}

// newestThatStay counts the rows that p begins with, if those are the last problem's newest, as they mostly are.
func (d *dual) newestThatStay(p Problem) int {
	known := d.knownKeys(p)
	if known == nil {
		return 0
	}
	left, _ := slices.BinarySearch(known, p.Keys[0])
	if stay := len(known) - left; stay <= len(p.Keys) && slices.Equal(known[left:], p.Keys[:stay]) {
		return stay
	}
	return 0
}

// match finds the slot of each of p's n rows, or −1. It returns the rows that have none, and the slots that have no row.
func (d *dual) match(p Problem, n, stay int) (slots []int32, arriving []int, leaving []int32) {
	known := d.knownKeys(p)
	if left := len(known) - stay; stay > 0 {
		leaving, slots = d.slots[:left:left], d.slots[left:]
		for i := stay; i < n; i++ {
			slots, arriving = append(slots, -1), append(arriving, i)
		}
		return slots, arriving, leaving
	}
	slots = make([]int32, n)
	k := 0
	for i := range n {
		for ; k < len(known) && known[k] < p.Keys[i]; k++ {
			leaving = append(leaving, d.slots[k])
		}
		if k < len(known) && known[k] == p.Keys[i] {
			slots[i] = d.slots[k]
			k++
		} else {
			slots[i], arriving = -1, append(arriving, i)
		}
	}
	return slots, arriving, append(leaving, d.slots[k:len(known)]...)
}

// restart lays the rows out afresh, keeping only their alphas.
func (d *dual) restart(p Problem, rows Rows, slots []int32) error {
	n, before := len(rows), d.beta
	*d = dual{
		SMO: d.SMO, workers: d.workers, weighted: p.Weights != nil,
		violatorsPerSide: min(max(n/coldRowsPerViolator, minColdViolators), maxViolatorsPerSide),
		rows:             slices.Clone(rows), y: make([]float64, n), keys: slices.Clone(p.Keys), slots: slots,
		beta: make([]float64, n), low: make([]float64, n), high: make([]float64, n),
		ridge: make([]float64, n), freedom: make([]freedom, n),
	}
	for i, slot := range slots {
		if slot >= 0 {
			d.beta[i] = before[slot]
		} else if before == nil && p.Start != nil {
			d.beta[i] = p.startOf(i)
		}
	}
	if err := d.layOut(p); err != nil {
		return err
	}
	var moves terms
	d.rebalance(&moves, nil)
	d.apply(moves)
	return nil
}

// layOut gives each row the slot of its own number, brings its β within its limits, and computes v.
func (d *dual) layOut(p Problem) error {
	d.layout = layoutOf(p.X)
	if d.setTask(p); d.total > 0 && floats.Sum(d.beta) < d.total/2 {
		d.startFromOutskirts(p)
	}
	for i := range d.slots {
		d.slots[i] = int32(i)
		d.setRow(int32(i), &p, i, d.beta[i])
		d.beta[i] = min(max(d.beta[i], d.low[i]), d.high[i])
		d.freedom[i] = freedomOf(d.beta[i], d.low[i], d.high[i])
	}
	d.precision = precision{sizes: d.precision.sizes, form: d.layout.form(p.Kernel), cacheBytes: d.CacheMB << 20 / (p.Peers + 1)}
	return d.rebuild(false)
}

// slide replaces the leaving rows by the arriving ones, and updates v to match.
func (d *dual) slide(p Problem, rows Rows, arriving []int, leaving []int32) (first []int32, err error) {
	d.setTask(p)
	errorScales, _ := d.matrix.errorScales()
	roughestLeft := false
	for _, slot := range leaving {
		d.freedom[slot], roughestLeft = 0, roughestLeft || errorScales[slot] >= d.precision.maxErrorScale
	}
	// Taking support vectors out disturbs v until Σβ is restored. So the first block is
	// chosen before that: the rows near the old margin are the likeliest to move.
	d.violatorsPerSide = min(minViolatorsPerSide+violatorsPerChangedRow*(len(arriving)+len(leaving)), maxViolatorsPerSide)
	first = d.chooseNear(d.violatorsPerSide)

	var moves terms
	for _, slot := range leaving {
		d.low[slot], d.high[slot] = 0, 0
		d.move(&moves, slot, 0)
	}
	d.updateLimits(&moves, p)
	d.apply(moves)
	d.matrix.dropRows(leaving)

	d.vacant = append(d.vacant, leaving...)
	added := make([]int32, len(arriving))
	for k, i := range arriving {
		slot := d.takeSlot()
		d.slots[i], added[k] = slot, slot
		d.rows[slot] = rows[i]
		d.setRow(slot, &p, i, 1)
		d.freedom[slot] = freedomOf(0, d.low[slot], d.high[slot])
	}
	d.addedSinceBuild += len(added)
	if err := d.insertRows(added, p.Peers); err != nil {
		return nil, err
	}
	d.followRows(added, roughestLeft)

	first = append(first, added...)
	if len(first) > maxBlock {
		first = nil
	}
	moves = terms{}
	d.rebalance(&moves, first)
	d.apply(moves)
	return first, nil
}

func (d *dual) takeSlot() (slot int32) {
	if len(d.vacant) > 0 {
		slot, d.vacant = d.vacant[0], d.vacant[1:]
		return slot
	}
	d.rows, d.y, d.freedom = append(d.rows, nil), append(d.y, 0), append(d.freedom, 0)
	d.beta, d.low, d.high, d.ridge = append(d.beta, 0), append(d.low, 0), append(d.high, 0), append(d.ridge, 0)
	return int32(len(d.rows) - 1)
}

// insertRows computes v for new rows.
func (d *dual) insertRows(added []int32, peers int) error {
	d.precision.cacheBytes = d.CacheMB << 20 / (peers + 1)
	if len(added) == 0 {
		return nil
	}
	if !d.matrix.insert(d, added) {
		return d.rebuild(true)
	}
	for _, slot := range added {
		d.v[slot] += d.y[slot]
	}
	return nil
}

// updateLimits gives the rows that stay their new limits. One that was at its bound follows it.
func (d *dual) updateLimits(moves *terms, p Problem) {
	if p.Weights == nil && !d.weighted {
		return
	}
	d.weighted = p.Weights != nil
	for i, slot := range d.slots {
		if slot < 0 {
			continue
		}
		low, high, ridge := d.limits(d.side(slot), p.weight(i))
		if low == d.low[slot] && high == d.high[slot] && ridge == d.ridge[slot] {
			continue
		}
		beta := d.beta[slot]
		d.v[slot] += beta * (d.ridge[slot] - ridge)
		if beta != 0 && d.freedom[slot] != free && !math.IsInf(low+high, 0) {
			beta = low + high
		}
		d.low[slot], d.high[slot], d.ridge[slot] = low, high, ridge
		d.move(moves, slot, min(max(beta, low), high))
	}
}

// rebalance restores Σβ by moving the rows for which that costs least, by their v.
// It uses the preferred ones as far as their bounds allow.
func (d *dual) rebalance(moves *terms, preferred []int32) {
	excess, size := floats.Sum(d.beta)-d.total, max(d.alphaSum, 0)
	maxStep := maxRebalanceStep * size / float64(max(1, d.countFree())) // where there is no bound, each support vector is free
	for _, candidates := range [][]int32{preferred, d.slots} {
		if math.Abs(excess) <= maxImbalance*size {
			return
		}
		direction, sign := canFall, 1.0
		if excess < 0 {
			direction, sign = canRise, -1
		}
		movable := slices.DeleteFunc(slices.Clone(candidates), func(slot int32) bool { return d.freedom[slot]&direction == 0 })
		for slot := range d.cheapestFirst(movable, sign) {
			beta := min(max(d.beta[slot]-excess, d.low[slot]), d.high[slot])
			if math.IsInf(d.low[slot]+d.high[slot], 0) && math.Abs(beta) > math.Abs(d.beta[slot])+maxStep {
				beta = d.beta[slot] - sign*maxStep
			}
			excess -= d.beta[slot] - beta
			d.move(moves, slot, beta)
			if math.Abs(excess) <= maxImbalance*size {
				return
			}
		}
	}
}

// cheapestFirst yields the slots by rising sign·v. A few mostly do, so it sorts the rest only if they are asked for.
func (d *dual) cheapestFirst(slots []int32, sign float64) iter.Seq[int32] {
	const few = 16
	return func(yield func(int32) bool) {
		for i := range slots {
			if i < few {
				best := i
				for k := i + 1; k < len(slots); k++ {
					if sign*d.v[slots[k]] < sign*d.v[slots[best]] {
						best = k
					}
				}
				slots[i], slots[best] = slots[best], slots[i]
			} else if i == few {
				slices.SortFunc(slots[i:], func(a, b int32) int { return cmp.Compare(sign*d.v[a], sign*d.v[b]) })
			}
			if !yield(slots[i]) {
				return
			}
		}
	}
}
