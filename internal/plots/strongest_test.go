package plots

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAFeatureOfFewValuesYieldsItsAxis(t *testing.T) {
	rows := table(300, []string{"day", "minor", "major"}, func(r *rand.Rand) ([]float64, string) {
		day, minor, major := float64(r.IntN(2)), r.NormFloat64(), r.NormFloat64()
		return []float64{day, minor, major}, fmt.Sprint(3*major+minor+4*day+r.NormFloat64() > 2)
	})
	if got := Strongest(fit(t, rows, "linear", ""), nil); !slices.Equal(got, []string{"major", "minor"}) {
		t.Errorf("got %v", got)
	}
}

func TestStrongestFeatures(t *testing.T) {
	m := fit(t, slope(), "linear", "")
	for _, c := range []struct{ keep, want []string }{
		{nil, []string{"major", "minor"}},
		{[]string{"noise", "hum"}, []string{"major", "minor"}},
		{[]string{"minor", "major"}, []string{"minor", "major"}},
	} {
		if got := Strongest(m, c.keep); !slices.Equal(got, c.want) {
			t.Errorf("keeping %v: got %v, want %v", c.keep, got, c.want)
		}
	}
}
