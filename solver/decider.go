package solver

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/sparse"
)

// Function is a decision function. If W is set it is g(x) = W·x + Bias, and
// otherwise g(x) = Σ Coef[j]·K(x, vector number Vectors[j]) + Bias.
type Function struct {
	Vectors []int // in rising order
	Coef    []float64
	W       []float64
	Bias    float64
}

// Function returns the result's decision function, whose vectors are the rows of p.X.
func (r Result) Function(p Problem) Function {
	f := Function{W: r.W, Bias: r.Bias}
	for i, alpha := range r.Alpha {
		if p.Task != Classify && alpha != 0 {
			f.Vectors, f.Coef = append(f.Vectors, i), append(f.Coef, alpha)
		} else if alpha > 0 {
			f.Vectors, f.Coef = append(f.Vectors, i), append(f.Coef, alpha*p.Y[i])
		}
	}
	return f
}

// Decider evaluates decision functions that share their support vectors, as the
// class pairs of a model do. It computes each kernel value once for all of them.
// It may be used from several goroutines.
type Decider struct {
	form      gram.Form
	features  int
	vectors   Rows
	functions []Function
	// expansion is nil if no function needs a kernel value.
	expansion interface {
		Evaluate(dst []float64, rows [][]float64, done func(i int, noiseFactor float64))
	}
	noise []float64 // the estimated rounding error of each function
	exact *exactValues
}

// minFixedTolerance is the least error allowed for which fixed point is worth trying.
const minFixedTolerance = 1e-4

// NewDecider prepares the functions, and keeps their slices. Vectors may be nil
// if all have a W. It is quickest with the vectors of each class together.
func NewDecider(k Kernel, vectors mat.Matrix, functions []Function) (*Decider, error) {
	return NewDeciderWithin(k, vectors, functions, 0)
}

// NewDeciderWithin is NewDecider for functions that are known only to within a
// tolerance, as a Result's is. It may round wide rows to 16 bits, which is
// quicker, if it expects the errors to stay below that.
func NewDeciderWithin(k Kernel, vectors mat.Matrix, functions []Function, tolerance float64) (*Decider, error) {
	d := &Decider{form: layoutOf(vectors).form(k), functions: functions, noise: make([]float64, len(functions)), exact: new(exactValues)}
	points, isSparse := vectors.(sparse.Matrix)
	if vectors != nil {
		d.vectors = rowsOf(vectors)
	}
	if !isSparse {
		_, d.features = d.vectors.Dims()
	}
	terms, needed := make([]gram.Terms, len(functions)), false
	for i, f := range functions {
		if err := d.check(f); err != nil {
			return nil, fmt.Errorf("function %d: %w", i, err)
		}
		if f.W == nil {
			terms[i], needed = gram.Terms{Vectors: f.Vectors, Coef: f.Coef}, needed || len(f.Vectors) > 0
		}
	}
	if isSparse {
		d.expansion = sparse.NewExpansion(d.form, points, terms)
	} else if needed {
		d.expand(terms, min(tolerance, gram.MaxFloat32ScoreNoise))
	}
	return d, nil
}

func (d *Decider) check(f Function) error {
	if f.W != nil {
		if d.features == 0 {
			d.features = len(f.W)
		}
		if len(f.W) != d.features {
			return fmt.Errorf("it has %d weights for %d features", len(f.W), d.features)
		}
		return nil
	}
	if len(f.Coef) != len(f.Vectors) {
		return fmt.Errorf("it has %d coefficients for %d vectors", len(f.Coef), len(f.Vectors))
	}
	last := -1
	for _, vector := range f.Vectors {
		if vector <= last || vector >= len(d.vectors) {
			return errors.New("its vectors are out of order or out of range")
		}
		last = vector
	}
	return nil
}

// expand picks the quickest precision that is good enough.
func (d *Decider) expand(terms []gram.Terms, maxFixedNoise float64) {
	if d.form.Family == gram.Linear {
		d.form.Family = gram.Custom // the vector path would centre the rows
	}
	if maxFixedNoise >= minFixedTolerance {
		if fixed := gram.NewFixedCodec(d.form, d.vectors); fixed != nil && d.tryCodec(fixed, terms, maxFixedNoise) {
			return
		}
	}
	if d.form.Family == gram.Custom || !d.tryCodec(gram.NewCodec[float32](d.form, d.vectors), terms, gram.MaxFloat32ScoreNoise) {
		d.expansion = gram.NewExpansion(gram.NewCodec[float64](d.form, d.vectors), d.vectors, terms)
	}
}

// tryCodec uses the codec if its estimated errors are below maxNoise.
func (d *Decider) tryCodec(codec *gram.Codec[float32], terms []gram.Terms, maxNoise float64) (ok bool) {
	expansion := gram.NewExpansion(codec, d.vectors, terms)
	noise := expansion.Noise()
	if !(slices.Max(noise) < maxNoise) {
		return false
	}
	d.expansion, d.noise = expansion, noise
	return true
}

// Decide sets dst[i*len(functions)+f] to the value of function f at row i of x.
// A value is good to about two decimals, or two digits if it is large, and is
// recomputed in float64 if rounding could change its sign. It panics if the rows are not as wide as the vectors.
func (d *Decider) Decide(dst []float64, x mat.Matrix) {
	rows, count := rowsOf(x), len(d.functions)
	if len(rows) > 0 && d.features > 0 && len(rows[0]) != d.features {
		panic(mat.ErrShape)
	}
	finish := func(i int, noiseFactor float64) { d.finish(dst[i*count:][:count], rows[i], noiseFactor) }
	if points, ok := x.(sparse.Matrix); ok && points.Tested {
		d.expansion.(*sparse.Expansion).Sweep(dst, rows, finish)
		return
	}
	if d.expansion != nil {
		d.expansion.Evaluate(dst, rows, finish)
		return
	}
	clear(dst[:len(rows)*count])
	cores.Split(len(rows), count*(dotOverhead+d.features), cores.Count(), func(from, to int) {
		for i := from; i < to; i++ {
			finish(i, 0)
		}
	})
}

// finish turns a row's sums of kernel values into its decision values.
func (d *Decider) finish(values, x []float64, noiseFactor float64) {
	for i := range values {
		f := &d.functions[i]
		values[i] += f.Bias
		if f.W != nil {
			values[i] += floats.Dot(f.W, x)
			continue
		}
		size, noise := math.Abs(values[i]), d.noise[i]*noiseFactor
		signUncertain := !(size >= gram.SignSafetyFactor*noise)
		tooInexact := noise > gram.MaxFloat32ScoreNoise && noise > gram.MaxFloat32ScoreNoise*size
		overflowed := size > math.MaxFloat32
		if signUncertain || tooInexact || overflowed {
			values[i] = d.exact.of(d, i, x)
		}
	}
}
