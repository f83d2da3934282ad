package gram

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Terms is one weighted sum of kernel values: Σ Coef[j]·K(x, vector Vectors[j]). Vectors rise.
type Terms struct {
	Vectors []int
	Coef    []float64
}

// Expansion evaluates several Terms over one set of vectors, and computes each kernel value once for all.
type Expansion[T simd.Float] struct {
	codec         *Codec[T]
	terms         []Terms
	records       Records[T]
	maxErrorScale float64 // the largest ErrorScale of the vectors
	// In fixed point, these are what fixedNoise returned.
	fixedNoise []float64
	maxUnit    T

	all    []int32        // 0, 1, 2 …
	parts  [][]sumPart[T] // by chunk of vectors
	single *Sum[T]        // takes the place of parts when there is one sum
	// vectorPanels lays the vectors across the lanes, when a single row first needs that.
	vectorPanels func() (panels *Panels[T], singleCoef []float64)
}

// sumPart is the terms of one sum whose vectors lie in one chunk. They are of one class, so of one sign.
type sumPart[T simd.Float] struct {
	sum  int
	at   []int32
	coef []T
}

// NewExpansion prepares the terms. There must be at least one vector.
func NewExpansion[T simd.Float](codec *Codec[T], vectors [][]float64, terms []Terms) *Expansion[T] {
	e := &Expansion[T]{codec: codec, terms: terms}
	e.records.Reset(e.codec, vectors, cores.Count())
	e.maxErrorScale = slices.Max(e.records.ErrorScale)
	if codec.fixed {
		e.fixedNoise, e.maxUnit = e.records.fixedNoise(terms)
	}
	e.vectorPanels = sync.OnceValues(func() (panels *Panels[T], singleCoef []float64) {
		panels = new(Panels[T])
		panels.Reset(e.codec, vectors, 1)
		if len(terms) == 1 {
			singleCoef = make([]float64, panels.Padded())
			for j, vector := range terms[0].Vectors {
				singleCoef[vector] = terms[0].Coef[j]
			}
		}
		return panels, singleCoef
	})
	if len(terms) == 1 {
		index := make([]int32, len(terms[0].Vectors))
		for j, vector := range terms[0].Vectors {
			index[j] = int32(vector)
		}
		e.single = new(Sum[T])
		e.single.Reset(&e.records, index, terms[0].Coef)
		return e
	}
	e.all = make([]int32, len(vectors))
	for i := range e.all {
		e.all[i] = int32(i)
	}
	e.parts = make([][]sumPart[T], (len(vectors)+Chunk-1)/Chunk)
	for sum, t := range terms {
		at, coef := make([]int32, len(t.Vectors)), make([]T, len(t.Vectors))
		first := 0
		for j, vector := range t.Vectors {
			at[j], coef[j] = int32(vector%Chunk*e.codec.Ops.Lanes), T(t.Coef[j])
			if chunk := vector / Chunk; j+1 == len(at) || t.Vectors[j+1]/Chunk != chunk || j+1-first == partialSums*oneSignRun {
				e.parts[chunk] = append(e.parts[chunk], sumPart[T]{sum, at[first : j+1], coef[first : j+1]})
				first = j + 1
			}
		}
	}
	return e
}

// Noise estimates the rounding error of each sum, for rows like the vectors.
// It is not finite if the vectors' kernel values do not fit in T.
func (e *Expansion[T]) Noise() []float64 {
	maxErrorScale := e.maxErrorScale
	if !(maxErrorScale*maxErrorScale < Largest[T]()) {
		maxErrorScale = math.Inf(1)
	}
	noise := make([]float64, len(e.terms))
	for sum, t := range e.terms {
		squares := 0.0
		for j, vector := range t.Vectors {
			term := t.Coef[j] * e.records.ErrorScale[vector]
			squares += term * term
		}
		noise[sum] = Epsilon[T]() * maxErrorScale * math.Sqrt(squares)
		if e.single == nil {
			noise[sum] *= 2 // the terms of a part do not cancel
		}
		if e.codec.fixed {
			noise[sum] += e.fixedNoise[sum]
		}
	}
	return noise
}

// noiseFactor is how many times Noise the error at x may be. It is above 1 for a row that
// lies farther out than the vectors, unless the kernel decays there. In fixed point, unit is the row's.
func (e *Expansion[T]) noiseFactor(x []float64, unit T) float64 {
	switch c := e.codec; {
	case c.fixed && unit > e.maxUnit:
		return float64(unit / e.maxUnit)
	case c.Family == Polynomial || c.Family == Sigmoid:
		return max(1, c.errorScale(floats.Dot(x, x)*c.scale*c.scale, 0, c.dense+e.records.entryCap)/max(e.maxErrorScale, math.SmallestNonzeroFloat32))
	}
	return 1
}

type workspace[T simd.Float] struct {
	panel  Panels[T]
	record Records[T]
	values []T
	sums   []float64
	first  [1]int32
}

// Evaluate sets dst[i*len(terms)+s] to sum s at rows[i]. It calls done, perhaps from several
// goroutines, for each row as it is finished, with how many times Noise its errors may be.
func (e *Expansion[T]) Evaluate(dst []float64, rows [][]float64, done func(i int, noiseFactor float64)) {
	lanes, sums := e.codec.Ops.Lanes, len(e.terms)
	cores.Split((len(rows)+lanes-1)/lanes, len(e.records.rows)*e.records.Cost(), cores.Count(), func(firstPanel, lastPanel int) {
		w := scratch.Get[workspace[T]]()
		defer scratch.Put(w)
		for panel := firstPanel; panel < lastPanel; panel++ {
			from, to := panel*lanes, min((panel+1)*lanes, len(rows))
			// A nearly empty panel costs more than laying the vectors across the lanes instead.
			if len(rows) <= lanes/4 {
				for i := from; i < to; i++ {
					e.evaluateRow(w, dst[i*sums:], rows[i:i+1])
					done(i, e.noiseFactor(rows[i], w.record.unit(0)))
				}
				continue
			}
			e.evaluatePanel(w, dst[from*sums:], rows[from:to])
			for i := from; i < to; i++ {
				done(i, e.noiseFactor(rows[i], w.panel.unit(i-from)))
			}
		}
	})
}

func (e *Expansion[T]) evaluatePanel(w *workspace[T], dst []float64, rows [][]float64) {
	ops, sums := e.codec.Ops, len(e.terms)
	w.panel.Reset(e.codec, rows, 1)
	w.values, w.sums = scratch.Resized(w.values, Chunk*ops.Lanes), scratch.Resized(w.sums, sums*ops.Lanes)
	clear(w.sums)
	if e.single != nil {
		e.single.AddTo(w.sums, &w.panel, 1)
	}
	for chunk, parts := range e.parts {
		Tile(w.values, &w.panel, 0, &e.records, e.all[chunk*Chunk:min((chunk+1)*Chunk, len(e.all))])
		for i := range parts {
			s := &parts[i]
			ops.Accumulate(w.sums[s.sum*ops.Lanes:], w.values, s.at, s.coef)
		}
	}
	for lane := range rows {
		out := dst[lane*sums:][:sums]
		for sum := range out {
			out[sum] = w.sums[sum*ops.Lanes+lane]
		}
	}
}

func (e *Expansion[T]) evaluateRow(w *workspace[T], dst []float64, row [][]float64) {
	panels, singleCoef := e.vectorPanels()
	w.record.Reset(e.codec, row, 1)
	w.values = scratch.Resized(w.values, panels.Padded())
	Row(w.values, panels, &w.record, &w.first)
	if singleCoef != nil {
		w.sums = scratch.Resized(w.sums, e.codec.Ops.Lanes)
		clear(w.sums)
		clear(w.values[len(e.records.rows):])
		e.codec.Ops.AddProducts(w.sums, w.values, singleCoef)
		dst[0] = floats.Sum(w.sums)
		return
	}
	for sum, t := range e.terms {
		// Two alternating sums, so that each addition need not wait for the last.
		var total, other float64
		for j, vector := range t.Vectors {
			total, other = other, total+t.Coef[j]*float64(w.values[vector])
		}
		dst[sum] = total + other
	}
}
