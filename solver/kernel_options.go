package solver

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

func init() {
	RegisterKernel("linear", "x·x′: a flat boundary, scored through its weights", struct{}{},
		func(struct{}, Shape) (Kernel, error) { return Linear{}, nil })
	RegisterKernel("rbf", "exp(−γ‖x−x′‖²): a smooth boundary of any shape", rbfOptions{}, newRBF)
	RegisterKernel("polynomial", "(γ x·x′ + coef0)^degree", polynomialOptions{Degree: 3}, newPolynomial)
	RegisterKernel("sigmoid", "tanh(γ x·x′ + coef0), which may be indefinite", dotOptions{}, newSigmoid)
}

type rbfOptions struct {
	Gamma gamma `yaml:"gamma" doc:"auto is 0.1 over the summed variance of the scaled features; auto*10 is ten times that"`
	Sigma auto  `yaml:"sigma" doc:"the width, instead of gamma: γ = 1/(2σ²)"`
}

func newRBF(o rbfOptions, shape Shape) (Kernel, error) {
	if o.Sigma == 0 {
		return RBF{Gamma: gammaFor(o.Gamma, shape)}, nil
	}
	if o.Gamma != (gamma{}) {
		return nil, setting.Errorf("sigma", "give gamma or sigma, not both")
	}
	value := float64(1 / (2 * o.Sigma * o.Sigma))
	if !positive(value) {
		return nil, setting.Errorf("sigma", "%v is out of range", o.Sigma)
	}
	return RBF{Gamma: value}, nil
}

type dotOptions struct {
	Gamma gamma   `yaml:"gamma" doc:"auto is 0.1 over the summed variance of the scaled features; auto*10 is ten times that"`
	Coef0 float64 `yaml:"coef0" doc:"added to γ x·x′"`
}

func (o dotOptions) validate() error {
	if math.IsNaN(o.Coef0) || math.IsInf(o.Coef0, 0) {
		return setting.Errorf("coef0", "must be finite")
	}
	return nil
}

func newSigmoid(o dotOptions, shape Shape) (Kernel, error) {
	return Sigmoid{Gamma: gammaFor(o.Gamma, shape), Coef0: o.Coef0}, o.validate()
}

// maxDegree bounds the work for a kernel value, which takes a multiplication for each degree.
const maxDegree = 64

type polynomialOptions struct {
	Degree int `yaml:"degree" doc:"from 1 to 64"`
	dotOptions
}

func newPolynomial(o polynomialOptions, shape Shape) (Kernel, error) {
	if o.Degree < 1 || o.Degree > maxDegree {
		return nil, setting.Errorf("degree", "must be from 1 to %d, not %d", maxDegree, o.Degree)
	}
	return Polynomial{Gamma: gammaFor(o.Gamma, shape), Coef0: o.Coef0, Degree: o.Degree}, o.validate()
}

// autoGamma over the summed variance is the default γ. Two rows lie twice that variance apart,
// squared, on average, so their RBF value is about e^−0.2: a wide kernel, and a smooth boundary.
const autoGamma = 0.1

func gammaFor(given gamma, shape Shape) float64 {
	if given.value != 0 {
		return float64(given.value)
	}
	scale := autoGamma * cmp.Or(given.times, 1)
	if value := scale / shape.Variance; positive(value) {
		return value
	}
	return scale // every feature is constant, so any gamma does
}

// gamma is a number, "auto", or a multiple of that, such as "auto*10".
type gamma struct {
	value auto
	times float64 // 0 unless it is a multiple
}

func (g *gamma) UnmarshalYAML(node *yaml.Node) (err error) {
	word, factor, isMultiple := strings.Cut(node.Value, "*")
	if !isMultiple {
		return g.value.UnmarshalYAML(node)
	}
	g.times, err = strconv.ParseFloat(strings.TrimSpace(factor), 64)
	if err != nil || !positive(g.times) || !strings.EqualFold(strings.TrimSpace(word), "auto") {
		return fmt.Errorf("%q is not a multiple such as auto*10", node.Value)
	}
	return nil
}

func (g gamma) MarshalYAML() (any, error) {
	if g.times != 0 && g.times != 1 {
		return "auto*" + strconv.FormatFloat(g.times, 'g', -1, 64), nil
	}
	return g.value.MarshalYAML()
}

func positive(v float64) bool { return v > 0 && v <= math.MaxFloat64 }

// auto is a positive number, or 0 for the word "auto".
type auto float64

func (a *auto) UnmarshalYAML(node *yaml.Node) error {
	if strings.EqualFold(node.Value, "auto") {
		*a = 0
		return nil
	}
	var v float64
	if node.Decode(&v) != nil || !positive(v) {
		return fmt.Errorf("%q is not auto or a number above 0", node.Value)
	}
	*a = auto(v)
	return nil
}

func (a auto) MarshalYAML() (any, error) {
	if a == 0 {
		return "auto", nil
	}
	return float64(a), nil
}
