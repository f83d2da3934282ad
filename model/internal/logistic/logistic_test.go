package logistic

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestFitFindsTheCurveAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-6, 1, 1e6} {
		r, truth := rand.New(rand.NewPCG(1, 2)), Curve{Slope: 1.7 / scale, Intercept: -0.6}
		trials := make([]Trial, 20_000)
		for i := range trials {
			score := scale * 1.5 * r.NormFloat64()
			trials[i] = Trial{score, r.Float64() < truth.At(score)}
		}
		if got := Fit(trials); math.Abs(got.Slope/truth.Slope-1) > 0.05 || math.Abs(got.Intercept-truth.Intercept) > 0.05 {
			t.Errorf("got %v, want %v", got, truth)
		}
	}
}

func TestTheCurveAlwaysRises(t *testing.T) {
	for name, trials := range map[string][]Trial{
		"misleading": {{-1, true}, {-2, true}, {1, false}, {2, false}},
		"all hits":   {{1, true}, {2, true}},
		"all alike":  {{0, true}, {0, false}},
		"separated":  {{-1, false}, {1, true}},
	} {
		c := Fit(trials)
		if !(c.Slope > 0 && c.At(-2) > 0 && c.At(2) < 1) {
			t.Errorf("%s: %v", name, c)
		}
	}
}

func TestCoupleRecoversConsistentProbabilities(t *testing.T) {
	want := []float64{0.5, 0.2, 0.25, 0.05}
	var curves []Curve
	var decisions []float64
	for i, p := range want {
		for _, q := range want[i+1:] {
			curves, decisions = append(curves, Curve{Slope: 1}), append(decisions, math.Log(p/q))
		}
	}
	if got := Couple(len(want), curves, decisions); !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
}
