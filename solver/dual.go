package solver

import (
	"cmp"
	"context"
	"math"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// dual is a point of the dual problem, which SMO moves to the optimum and keeps
// for the next problem.
//
// It is written in βᵢ = yᵢαᵢ, which removes the signs from the steps: minimise
// ½βᵀKβ − yᵀβ with lowᵢ ≤ βᵢ ≤ highᵢ and Σβ = total. The negated gradient is
// v = y − Kβ. Raising βᵢ and lowering βⱼ by as much is a descent if vᵢ > vⱼ, so
// the KKT gap is the highest v that can rise less the lowest v that can fall.
//
// A row keeps its slot in these slices for as long as it stays. A vacant slot
// has low = high = 0, so that no step involves it.
type dual struct {
	SMO
	task  Task
	total float64

	rows            Rows
	layout          rowLayout
	y               []float64
	beta, low, high []float64
	ridge           []float64 // what squared slack adds to K's diagonal
	v               []float64 // padded to the matrix's whole panels
	freedom         []freedom
	alphaSum        float64 // Σ|β|, but for the rounding of each move

	keys            []uint64
	slots           []int32 // of each row of the problem
	vacant          []int32
	addedSinceBuild int  // rows added since the matrix was built
	addedAtCheck    int  // as many of those as when it was last checked for wear
	weighted        bool // whether the last problem had weights

	spentMoves      terms
	lastSupport     terms
	spent           Result  // whose memory may be reused
	highest, lowest float64 // the last answer of extremes
	reach           float64 // how far from the margin the last slide's block went; 0 before the first

	matrix    kernelMatrix
	small     *smallMatrix // its float32 matrix, if it is for one small problem; mostly nil
	workers   int
	precision precision

	lastFirstRoundGap float64 // the gap that the last slide's first round left
	violatorsPerSide  int     // of the next block; it grows round by round
	random            uint64  // the state of chooseBlock's random numbers
}

// freedom says which ways a β can move.
type freedom = byte

const (
	canRise freedom = 1 << iota
	canFall
	free = canRise | canFall
)

func freedomOf(beta, low, high float64) freedom {
	return freedom(oneIf(beta < high))*canRise | freedom(oneIf(beta > low))*canFall
}

// hugePenalty outweighs any v, and still fits in a float32. Subtracting risePenalty from v, or adding
// fallPenalty, excludes a row that cannot move that way from a search, without a branch.
const hugePenalty = 1e30

var (
	risePenalty = [4]float64{0: hugePenalty, canFall: hugePenalty}
	fallPenalty = [4]float64{0: hugePenalty, canRise: hugePenalty}
)

// terms are the slots and coefficients of a sum of kernel rows.
type terms struct {
	slots []int32
	coef  []float64
}

func (t *terms) add(slot int32, coef float64) {
	t.slots, t.coef = append(t.slots, slot), append(t.coef, coef)
}

// noMoves returns an empty list, in the memory of the last round's.
func (d *dual) noMoves() terms { return terms{d.spentMoves.slots[:0], d.spentMoves.coef[:0]} }

// Solve implements Solver.
func (d *dual) Solve(ctx context.Context, p Problem) (Result, error) {
	if err := d.validate(); err != nil {
		return Result{}, err
	}
	stay := d.newestThatStay(p)
	if err := cmp.Or(p.validateFrom(stay), d.CheckTask(p.Task, p.Kernel)); err != nil {
		return Result{}, err
	}
	d.workers = max(1, cores.Background()/(p.Peers+1))
	result, err := d.solve(ctx, p, stay)
	if err != nil {
		*d = dual{SMO: d.SMO} // whatever state is left is not worth starting from
	}
	return result, err
}

func (d *dual) solve(ctx context.Context, p Problem, stay int) (Result, error) {
	first, err := d.setProblem(p, stay)
	if err != nil {
		return Result{}, err
	}
	stop, steps, err := d.descend(ctx, first)
	if err != nil {
		return Result{}, err
	}
	result := d.result(p)
	result.Stop, result.Iterations = stop, steps
	if math.IsNaN(result.Objective+result.Bias) || math.IsInf(result.Objective+result.Bias, 0) {
		return Result{}, ErrOverflow
	}
	return result, nil
}

// move sets a slot's β, and records the change for apply.
func (d *dual) move(moves *terms, slot int32, beta float64) {
	if change := d.beta[slot] - beta; change != 0 {
		moves.add(slot, change)
		d.beta[slot], d.alphaSum = beta, d.alphaSum+(math.Abs(beta)-math.Abs(d.beta[slot]))
		d.v[slot] += change * d.ridge[slot]
	}
	d.freedom[slot] = freedomOf(beta, d.low[slot], d.high[slot])
}

// apply brings v up to date with the moves, for all rows in one pass.
func (d *dual) apply(moves terms) {
	if len(moves.slots) > 0 {
		d.matrix.addRows(d, moves)
		errorScales, _ := d.matrix.errorScales()
		d.precision.recordMoves(moves, d.beta, errorScales)
	}
}

// support returns −β for each support vector: the terms that turn y into v. The next call reuses their memory.
func (d *dual) support() terms {
	slots, coef, n := scratch.Resized(d.lastSupport.slots, len(d.beta)), scratch.Resized(d.lastSupport.coef, len(d.beta)), 0
	for slot, beta := range d.beta { // writing always, and counting by a flag, leaves no branch to mispredict
		slots[n], coef[n] = int32(slot), -beta
		n += oneIf(beta != 0)
	}
	d.lastSupport = terms{slots[:n], coef[:n]}
	return d.lastSupport
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// extremes returns the highest v that can rise and the lowest that can fall.
func (d *dual) extremes() (highest, lowest float64) {
	highest, lowest = math.Inf(-1), math.Inf(1)
	v := d.v[:len(d.freedom)]
	for slot, f := range d.freedom {
		if rise := v[slot] - risePenalty[f&free]; rise > highest {
			highest = rise
		}
		if fall := v[slot] + fallPenalty[f&free]; fall < lowest {
			lowest = fall
		}
	}
	if d.task == Regress {
		highest, lowest = d.otherSides(highest, lowest)
	}
	d.highest, d.lowest = highest, lowest
	return highest, lowest
}
