package asinh

import (
	"math"
	"slices"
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

func TestEachGoesOnPastValuesWithNoPiece(t *testing.T) {
	values := []float64{1, -1e9, 1e9, -2, 0, 1e30}
	got := slices.Clone(values)
	Each(got)
	for i, v := range values {
		if math.Abs(got[i]-math.Asinh(v)) > 1e-7 {
			t.Errorf("at %v: got %v", v, got[i])
		}
	}
}
