package gram

import (
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Records holds rows one after another, to be taken in any order.
type Records[T simd.Float] struct {
	// Diagonal is K(x, x) for each row.
	Diagonal []float64
	// ErrorScale measures each row's part in rounding: the error of K(xᵢ, xⱼ) is
	// about Epsilon × ErrorScale[i] × ErrorScale[j]. It is not finite if K overflows.
	ErrorScale []float64

	codec        *Codec[T]
	rows         [][]float64
	data         []T
	offsetFactor []float64
	entryCap     int  // the entries that each record can hold
	anyFar       bool // saves looking for far rows in each tile
}

// Reset makes r hold exactly these rows, reusing its memory.
func (r *Records[T]) Reset(codec *Codec[T], rows [][]float64, workers int) {
	r.codec, r.rows = codec, rows
	r.packAll(2*codec.maxEntries+4, workers)
}

// Update takes a list of rows, at least as long as the last, in which those at the given places are new.
func (r *Records[T]) Update(rows [][]float64, changed []int32, workers int) {
	r.rows = rows
	r.resize()
	for places := range slices.Chunk(changed, r.codec.Ops.Lanes) {
		if entries := r.pack(places); entries > r.entryCap {
			r.packAll(entries+entries/2, workers)
			return
		}
	}
	if r.anyFar || slices.ContainsFunc(changed, func(i int32) bool { return r.offsetFactor[i] == 0 }) {
		r.updateAnyFar()
	}
}

// packAll lays the records out with capacity for so many entries, or more if a row needs it.
func (r *Records[T]) packAll(entryCap, workers int) {
	r.entryCap, r.data = min(entryCap, r.codec.sparseColumns()), r.data[:0]
	r.resize()
	lanes := r.codec.Ops.Lanes
	entries := make([]int, (len(r.rows)+lanes-1)/lanes) // the most in each panel's worth of rows
	cores.Split(len(entries), (2*packCost*len(r.codec.Centre)+50)*lanes, workers, func(from, to int) {
		for panel := from; panel < to; panel++ {
			places := make([]int32, 0, maxLanes)
			for i := panel * lanes; i < min((panel+1)*lanes, len(r.rows)); i++ {
				places = append(places, int32(i))
			}
			entries[panel] = r.pack(places)
		}
	})
	if most := slices.Max(entries); most > r.entryCap {
		r.packAll(most, workers)
	}
	r.updateAnyFar()
}

func (r *Records[T]) updateAnyFar() {
	r.anyFar = r.codec.Family == RBF && slices.Contains(r.offsetFactor, 0)
}

func (r *Records[T]) far(i int32) bool { return r.anyFar && r.offsetFactor[i] == 0 }

func (r *Records[T]) resize() {
	n := len(r.rows)
	r.Diagonal, r.ErrorScale, r.offsetFactor = scratch.Resized(r.Diagonal, n), scratch.Resized(r.ErrorScale, n), scratch.Resized(r.offsetFactor, n)
	if r.codec.Family != Custom {
		r.data = scratch.Resized(r.data, n*r.recordLen())
	}
}

func (r *Records[T]) recordLen() int { return simd.RecordHead + r.codec.head + 2*r.entryCap }

func (r *Records[T]) record(i int32) []T { return r.data[int(i)*r.recordLen():][:r.recordLen()] }

// entries is how many a record has.
func (r *Records[T]) entries(i int32) int {
	if r.entryCap == 0 {
		return 0
	}
	return simd.Integer(&r.data[int(i)*r.recordLen()+1])
}

// ManyFar reports whether so many rows lie far from the centre that they slow the work down.
func (r *Records[T]) ManyFar() bool {
	far := 0
	for i := range int32(len(r.rows)) {
		if r.far(i) {
			far++
		}
	}
	return far > len(r.rows)/16
}

// TooManyEntries reports whether the rows have so many more entries than those that chose the layout that they slow the work down.
func (r *Records[T]) TooManyEntries() bool {
	entries, sampled := 0, 0
	for i := 0; i < len(r.rows); i += 1 + len(r.rows)/256 {
		entries, sampled = entries+r.entries(int32(i)), sampled+1
	}
	return 2*(r.codec.dense+sparseCost*entries/sampled) > 3*r.codec.work()
}

// Cost is a guess at the processor cycles that one line of kernel values takes.
func (r *Records[T]) Cost() int {
	if r.codec.Family == Custom {
		return r.codec.Ops.Lanes * (exactOverhead + len(r.codec.Centre))
	}
	return 14 + 3*r.codec.work()/2
}
