package model

import (
	"iter"
	"math"

	"github.com/hinge/hinge/internal/plugin"
)

// Scaler chooses how each numeric feature is scaled. Its answers are its whole
// state: a Learner keeps them until the feature drifts, and saves them in
// checkpoints and model files. It may be a Compressor as well.
type Scaler interface {
	Fit(feature Sample) Scaling
}

// Sample describes the values of one feature in the window, missing ones aside.
// With no values, all its figures are 0.
type Sample struct {
	Mean, Min, Max float64
	Deviation      float64           // 0 if the feature is constant, but for rounding
	Values         iter.Seq[float64] // oldest first; valid only during Fit
}

// Scaling turns x into (x − Centre)·Factor. A Factor of 0 mutes the feature.
type Scaling struct{ Centre, Factor float64 }

var unscaled = Scaling{Factor: 1}

var scalers = plugin.NewRegistry[struct{}, Scaler]("scaler", "standard")

// RegisterScaler makes a scaler available to configs under name, on the terms
// of solver.RegisterKernel.
func RegisterScaler[O any](name, doc string, defaults O, build func(O) (Scaler, error)) {
	plugin.Register(scalers, name, doc, defaults, func(options O, _ struct{}) (Scaler, error) { return build(options) })
}

// NewScaler makes a registered scaler.
func NewScaler(choice Choice) (Scaler, error) { return scalers.New(string(choice), struct{}{}) }

func init() {
	register := func(name, doc string, s Scaler) {
		RegisterScaler(name, doc, struct{}{}, func(struct{}) (Scaler, error) { return s, nil })
	}
	register("standard", "to mean 0 and standard deviation 1", standardScaler{})
	register("minmax", "to the range from −1 to 1, as svm-scale does", minMaxScaler{})
	register("robust", "draws in long tails and wild values, then as standard", robustScaler{})
	register("tails", "as standard, but a column with long tails counts for less; the default of task detect", tailScaler{})
	register("none", "leaves the values as they are", noScaler{})
}

type standardScaler struct{}

func (s standardScaler) withZeros(int) Scaler { return s }

func (standardScaler) Fit(s Sample) Scaling {
	if s.Deviation == 0 {
		return Scaling{Centre: s.Mean}
	}
	return Scaling{Centre: s.Mean, Factor: 1 / s.Deviation}
}

// tailScaler goes by the cubes of the distances from the mean. By their squares, the column that
// most often strays far would give a detector nearly all its alerts.
type tailScaler struct {
	standardScaler
	zeros int
}

func (tailScaler) withZeros(count int) Scaler { return tailScaler{zeros: count} }

func (t tailScaler) Fit(s Sample) Scaling {
	scaling := t.standardScaler.Fit(s)
	if scaling.Factor == 0 {
		return scaling
	}
	zero, count := math.Abs(s.Mean)*scaling.Factor, float64(t.zeros)
	cubes := count * zero * zero * zero
	for v := range s.Values {
		z := math.Abs(v-s.Mean) * scaling.Factor
		cubes, count = cubes+z*z*z, count+1
	}
	scaling.Factor /= math.Cbrt(cubes / count)
	return scaling
}

type minMaxScaler struct{}

func (s minMaxScaler) withZeros(int) Scaler { return s }

func (minMaxScaler) Fit(s Sample) Scaling {
	if s.Deviation == 0 {
		return Scaling{Centre: s.Mean}
	}
	return Scaling{Centre: (s.Min + s.Max) / 2, Factor: 2 / (s.Max - s.Min)}
}

type noScaler struct{}

func (s noScaler) withZeros(int) Scaler { return s }

func (noScaler) Fit(Sample) Scaling { return unscaled }
