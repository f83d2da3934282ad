package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/asinh"
	"github.com/hinge/hinge/model/internal/codec"
)

// Compressor is a Scaler that draws in a feature's far values before they are
// scaled. Its Fit is then given the compressed values.
type Compressor interface {
	Compress(feature Sample) Compression
}

// Compression clamps x to the range from Min to Max, and turns it into
// asinh((x − Centre)/Spread): nearly straight within a Spread of the Centre, and
// a logarithm far from it. A Compressor must give a Spread above 0.
type Compression struct{ Min, Max, Centre, Spread float64 }

// Apply compresses x. The zero Compression leaves it as it is.
func (c Compression) Apply(x float64) float64 {
	if c.Spread == 0 {
		return x
	}
	return c.bend(c.clamp(x))
}

func (c Compression) clamp(x float64) float64 {
	// The built-in min and max take longer, for the sake of NaN and −0.
	if x < c.Min {
		return c.Min
	}
	if x > c.Max {
		return c.Max
	}
	return x
}

func (c Compression) bend(x float64) float64 { return asinh.Of((x - c.Centre) / c.Spread) }

// compression is one number's Compression, and what it made of the window.
type compression struct {
	Compression
	mean, deviation float64 // of the compressed values
}

// columnCopies copies the rows' numbers out column by column. It takes a cache line of each row at a time.
type columnCopies struct {
	rows   []*row
	copies [8][]float64
}

// of returns the jth numbers that are not missing, which the caller may change. It must be asked for each j in turn.
func (c *columnCopies) of(j int) []float64 {
	if j%len(c.copies) == 0 {
		copies := c.copies[:min(len(c.copies), len(c.rows[0].numbers)-j)]
		for i := range copies {
			copies[i] = slices.Grow(copies[i][:0], len(c.rows))
		}
		for _, r := range c.rows {
			for i, v := range r.numbers[j:][:len(copies)] {
				if !math.IsNaN(v) {
					copies[i] = append(copies[i], v)
				}
			}
		}
	}
	return c.copies[j%len(c.copies)]
}

// compress describes a feature's values once clamped, in the user's units, and once compressed, as it leaves them.
// The feature has so many zeros beside them.
func compress(by Compressor, feature Sample, values []float64, zeros int) (c compression, clamped, compressed Sample) {
	feature.Values = slices.Values(values)
	c.Compression = by.Compress(feature)
	for i, v := range values {
		values[i] = c.clamp(v)
	}
	clamped = describeValues(values, c.clamp(0), zeros)
	for i, v := range values {
		values[i] = (v - c.Centre) / c.Spread
	}
	asinh.Each(values)
	compressed = describeValues(values, c.Apply(0), zeros)
	compressed.Values = feature.Values
	if clamped.Deviation == 0 { // what was only rounding looks like more once it is centred
		compressed.Deviation = 0
	}
	c.mean, c.deviation = compressed.Mean, compressed.Deviation
	return c, clamped, compressed
}

// describeValues describes them, together with so many copies of one more.
func describeValues(values []float64, other float64, copies int) Sample {
	if len(values) == 0 {
		return Sample{}
	}
	first, least, most, sum, squares := values[0], values[0], values[0], 0.0, 0.0
	for _, v := range values {
		if v < least {
			least = v
		} else if v > most {
			most = v
		}
		sum, squares = sum+(v-first), squares+(v-first)*(v-first)
	}
	e := extent{moments{float64(len(values)), sum, squares}, first, least, most}
	if copies > 0 {
		e.add(other-first, float64(copies))
		e.min, e.max = min(least, other), max(most, other)
	}
	return e.sample()
}

// compressAndScale is scale for a transform with compressions. Three short loops take far less time than one long one.
func (t *transform) compressAndScale(dst, numbers []float64) (missing, wild int) {
	missing, wild = -1, -1
	compressions, scalings, dst := t.compressions[:len(numbers)], t.scalings[:len(numbers)], dst[:len(numbers)]
	for j, v := range numbers {
		c := &compressions[j]
		if !(c.Min <= v && v <= c.Max) {
			switch {
			case math.IsNaN(v):
				v = t.means[j]
				if missing < 0 {
					missing = j
				}
			case math.Abs(v) > maxValue:
				wild = j
			case !t.unclamped:
				v = c.clamp(v)
			}
		}
		dst[j] = (v - c.Centre) / c.Spread
	}
	asinh.Each(dst)
	for j, s := range scalings {
		z := (dst[j] - s.Centre) * s.Factor
		if !(-maxValue <= z && z <= maxValue) {
			wild = j
		}
		dst[j] = z
	}
	return missing, wild
}

// compressionOf returns what is done to the jth number before it is scaled.
func (t *transform) compressionOf(j int) Compression {
	if t.compressions == nil {
		return Compression{}
	}
	return t.compressions[j].asUsed(t.unclamped)
}

func (c compression) asUsed(unclamped bool) Compression {
	if unclamped {
		c.Min, c.Max = math.Inf(-1), math.Inf(1)
	}
	return c.Compression
}

func codeCompression(c *codec.Coder, at *compression) {
	codeFloats(c, &at.Min, &at.Max, &at.Centre, &at.Spread, &at.mean, &at.deviation)
	c.Check(at.Spread > 0 && at.Min <= at.Max, "compression")
}

func (t *transform) codeCompressions(c *codec.Coder) {
	codec.Slice(c, &t.compressions, 48, codeCompression)
	c.Bool(&t.unclamped)
	c.Check(t.compressions == nil || len(t.compressions) == t.numbers, "number of features")
}
