package gram

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

const (
	// MaxFloat32ScoreNoise is the estimated error in a decision value at which float32 is given up. It is the default tolerance.
	MaxFloat32ScoreNoise = 1e-3
	// SignSafetyFactor times the estimated error is more than any error that was measured.
	SignSafetyFactor = 8
)

// maxCompactSums bounds the memory of a Compact, in which each sum has a coefficient for every vector.
const maxCompactSums = 10

// Compact evaluates a few RBF decision functions at one row at a time. It is for one of many small
// models, which is never in the processor's cache, so it keeps all that it reads in two slices.
type Compact struct {
	ops      *simd.Ops[float32]
	scale    float64
	features int
	padded   int
	panels   []float32
	numbers  []float64 // the centre, and for each function its bias, the least value whose sign is sure, and its coefficients
}

// compactHead is the numbers of a function that come before its coefficients.
const compactHead = 2

// NewCompact prepares the functions, each of which is a sum and a bias. It reports false if they do not suit a Compact.
func NewCompact(gamma float64, vectors [][]float64, terms []Terms, biases []float64) (Compact, bool) {
	if len(vectors) == 0 || len(terms) > maxCompactSums || !(gamma > 0) {
		return Compact{}, false
	}
	var codec Codec[float32]
	codec.resetDense(Form{Family: RBF, Gamma: gamma}, vectors)
	layout := Panels[float32]{codec: &codec, rows: vectors}
	c := Compact{ops: codec.Ops, scale: codec.scale, features: codec.dense, padded: layout.Padded()}
	c.panels, c.numbers = make([]float32, layout.count()*layout.panelLen()), make([]float64, c.features+len(terms)*(compactHead+c.padded))
	errorScales, largest := make([]float64, len(vectors)), 0.0
	codec.narrowAll(c.panels, errorScales, vectors)
	for i, squares := range errorScales {
		if codec.far(squares) {
			return Compact{}, false
		}
		errorScales[i] = codec.errorScale(squares, 1, c.features)
		largest = max(largest, errorScales[i])
	}
	function := c.numbers[copy(c.numbers, codec.Centre):]
	for s, t := range terms {
		squares := 0.0
		for j, vector := range t.Vectors {
			term := t.Coef[j] * errorScales[vector]
			function[compactHead+vector], squares = t.Coef[j], squares+term*term
		}
		noise := codec.Epsilon() * largest * math.Sqrt(squares)
		if !(noise < MaxFloat32ScoreNoise) {
			return Compact{}, false
		}
		function[0], function[1], function = biases[s], SignSafetyFactor*noise, function[compactHead+c.padded:]
	}
	return c, true
}

// CompactSpace is the working memory of Compact.Evaluate.
type CompactSpace struct {
	record, values []float32
	sums           [maxLanes]float64
	first          [1]int32
}

// Evaluate sets dst to each function's value at x. It reports false if rounding could have changed a sign, or x lies far out.
func (c *Compact) Evaluate(dst, x []float64, space *CompactSpace) (sure bool) {
	space.record, space.values = scratch.Resized(space.record, simd.RecordHead+c.features), scratch.Resized(space.values, c.padded)
	squares, narrowed := 0.0, space.record[simd.RecordHead:]
	for f, centre := range c.numbers[:c.features] {
		v := (x[f] - centre) * c.scale
		narrowed[f], squares = float32(v), squares+v*v
	}
	if !(squares <= maxNearSquares32) {
		return false
	}
	space.record[0] = float32(-squares / 2)
	c.ops.Dots(space.values, c.panels, space.record, space.first[:], c.features, len(space.record), (1+c.features)*c.ops.Lanes)
	c.ops.Exp2(space.values)
	function, sums := c.numbers[c.features:], space.sums[:c.ops.Lanes]
	for s := range dst {
		clear(sums)
		c.ops.AddProducts(sums, space.values, function[compactHead:][:c.padded])
		dst[s] = floats.Sum(sums) + function[0]
		if !(math.Abs(dst[s]) >= function[1]) {
			return false
		}
		function = function[compactHead+c.padded:]
	}
	return true
}
