package asinh

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestOfRisesAndAgreesWithTheLibrary(t *testing.T) {
	last := 0.0
	for x := 1e-40; x < 1e12; x *= 1.0003 {
		got, want := Of(x), math.Asinh(x)
		if math.Abs(got-want) > min(1e-7, 1e-5*want) || got <= last || Of(-x) != -got {
			t.Fatalf("at %v: got %v after %v, want %v", x, got, last, want)
		}
		last = got
	}
	if Of(0) != 0 || !math.IsNaN(Of(math.NaN())) || !math.IsInf(Of(math.Inf(-1)), -1) {
		t.Error("0, NaN or infinity is not kept")
	}
}

func BenchmarkAsinh(b *testing.B) {
	values := make([]float64, 1000)
	for i := range values {
		values[i] = 2 * rand.NormFloat64()
	}
	for name, asinh := range map[string]func(float64) float64{"pieces": Of, "library": math.Asinh} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, v := range values {
					asinh(v)
				}
			}
		})
	}
}
