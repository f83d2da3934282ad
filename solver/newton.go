package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// Where K is nearly singular, as it is with a wide kernel, pairs zigzag for thousands of steps among a few free vectors.
// Newton steps move all those at once, to where their v are equal. A row that meets its bound leaves the set, and violators join it.

// maxNewtonRows is the most rows in that set. Its steps cannot be interrupted.
const maxNewtonRows = 1024

const (
	// minRelativeRidge keeps a float64 matrix definite, where the rounding of K alone would give too small a ridge.
	minRelativeRidge = 1e-12
	// rowsPerJoiner: each pass over the block brings in one violator, and one more for so many rows of the set.
	rowsPerJoiner = 8
	// maxPasses bounds the work where rounding keeps the steps from settling.
	maxPasses = 64
)

// stepsPerNewton is a guess at how many plain steps take as long as newton does, with n free vectors.
func (b *block[T]) stepsPerNewton(n int) int {
	factorising, pivoting, passes := n*n*n/4, 20*n*n, 2*(n+20)*len(b.v) // in processor cycles
	return (factorising + pivoting + passes) / (len(b.v) + stepOverhead)
}

// freeSet is the rows that Newton steps move.
type freeSet struct {
	factor    cholesky
	rows      []int32
	before    []float64 // the β of each of the block's rows that its v stands for
	direction []float64
	joiners   topK
	ridge     float64 // relative to K's diagonal
}

// newton takes such steps until no row is further than half the target from the set's level, and returns how many.
func (b *block[T]) newton(target T) (steps int) {
	s := scratch.Get[freeSet]()
	defer scratch.Put(s)
	s.factor.reset()
	s.rows, s.before = s.rows[:0], append(s.before[:0], b.beta...)
	s.ridge = max(b.rounding*math.Sqrt(float64(b.countFree())), minRelativeRidge) // just above the rounding of K
	for i := range b.beta {
		if b.isFree(i) && !b.join(s, int32(i)) {
			return 0 // an indefinite kernel has no such minimum
		}
	}
	for pass := 0; pass < maxPasses && len(s.rows) > 0; pass++ {
		for blocked := true; blocked && len(s.rows) > 1; steps++ {
			blocked = b.newtonStep(s)
		}
		if !b.catchUp(s) && pass > 0 {
			break
		}
		s.factor.setV(func(k int) float64 { return float64(b.v[s.rows[k]]) })
		if !b.joinViolators(s, float64(target)/2) {
			break
		}
	}
	return steps
}

func (b *block[T]) isFree(i int) bool { return b.risePenalty[i]+b.fallPenalty[i] == 0 }

func (b *block[T]) countFree() (count int) {
	for i := range b.beta {
		count += oneIf(b.isFree(i))
	}
	return count
}

func (b *block[T]) join(s *freeSet, i int32) (joined bool) {
	row, values := b.row(int(i)), s.factor.next()
	for k, j := range s.rows {
		values[k] = float64(row[j])
	}
	ridge := s.ridge*math.Abs(float64(row[i])) + minCurvature
	values[len(s.rows)] = float64(row[i]) + ridge
	if joined = len(s.rows) < maxNewtonRows && s.factor.add(float64(b.v[i]), ridge/4); joined {
		s.rows = append(s.rows, i)
	}
	return joined
}

// newtonStep moves the set as far as its bounds allow, and reports whether one of them stopped it.
func (b *block[T]) newtonStep(s *freeSet) (blocked bool) {
	s.direction = s.factor.direction(s.direction)
	fraction, blocking := 1.0, -1
	for k, i := range s.rows {
		by, bound := s.direction[k], b.high[i]
		if by < 0 {
			bound = b.low[i]
		}
		if room := math.Abs(bound - b.beta[i]); room < fraction*math.Abs(by) {
			fraction, blocking = room/math.Abs(by), k
		}
	}
	if fraction > 0 {
		for k, i := range s.rows {
			b.shift(int(i), fraction*s.direction[k])
		}
		floats.Scale(1-fraction, s.factor.v)
	}
	if blocking >= 0 {
		s.factor.remove(blocking)
		s.rows = slices.Delete(s.rows, blocking, blocking+1)
	}
	return blocking >= 0
}

// catchUp brings v up to date with the steps, and reports whether they moved anything.
func (b *block[T]) catchUp(s *freeSet) (moved bool) {
	for i, beta := range b.beta {
		if change := s.before[i] - beta; change != 0 {
			b.addRow(i, change)
			s.before[i], moved = beta, true
		}
	}
	return moved
}

// joinViolators adds some of the rows that lie furthest on the wrong side of the set's level. It reports whether any row is past the limit.
func (b *block[T]) joinViolators(s *freeSet, limit float64) (violated bool) {
	level := T(s.factor.level())
	s.joiners.reset(1 + len(s.rows)/rowsPerJoiner)
	s.joiners.threshold = limit
	for i := range b.beta {
		if by := float64(max(b.v[i]-level-b.risePenalty[i], level-b.v[i]-b.fallPenalty[i])); by > s.joiners.threshold {
			s.joiners.add(by, i)
		}
	}
	s.joiners.trim()
	for _, c := range s.joiners.entries {
		if !slices.Contains(s.rows, c.slot) {
			b.join(s, c.slot)
		}
	}
	return len(s.joiners.entries) > 0
}
