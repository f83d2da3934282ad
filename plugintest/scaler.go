package plugintest

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/model"
)

// Scaler checks a registered scaler on ordinary features and on empty, constant,
// tiny and far-off ones. Its answers must be finite, must not mute a feature
// that varies, and must depend on the sample alone, since only they are saved.
// A model.Compressor's must also have a spread, and a range that holds their centre.
func Scaler(t testing.TB, choice string) {
	t.Helper()
	conform(t, "scaler", choice, func(choice string) error {
		used, err := model.NewScaler(model.Choice(choice))
		if err != nil {
			return err
		}
		for _, values := range [][]float64{
			{3, -1, 4, 1, -5, 9, 2, 6}, {}, {7}, {0.5, 0.5, 0.5}, {0, 0, 0, 0, 0, 0, 0, 1}, {1.7e9, 1.7e9 + 1, 1.7e9 + 5}, {1e-30, 3e-30, 2e-30},
		} {
			fresh, err := model.NewScaler(model.Choice(choice))
			if err != nil {
				return err
			}
			if err := checkScaling(used, fresh, sampleOf(values)); err != nil {
				return fmt.Errorf("for the values %v: %w", values, err)
			}
		}
		return nil
	})
}

func checkScaling(used, fresh model.Scaler, sample model.Sample) error {
	if compressor, ok := used.(model.Compressor); ok {
		c := compressor.Compress(sample)
		if want := fresh.(model.Compressor).Compress(sample); c != want && finite(c.Spread) {
			return fmt.Errorf("it compresses by %+v after earlier samples, but by %+v when new", c, want)
		}
		var err error
		if sample, err = compressed(c, sample); err != nil {
			return err
		}
	}
	got := used.Fit(sample)
	if !finite(got.Centre) || !finite(got.Factor) {
		return fmt.Errorf("%+v is not finite", got)
	}
	if got.Factor == 0 && sample.Deviation > 0 {
		return fmt.Errorf("%+v mutes a feature that varies", got)
	}
	if want := fresh.Fit(sample); got != want {
		return fmt.Errorf("it gives %+v after earlier samples, but %+v when new", got, want)
	}
	return nil
}

// compressed returns the sample that a Compressor's Fit is given.
func compressed(c model.Compression, sample model.Sample) (model.Sample, error) {
	if !finite(c.Centre) || !finite(c.Spread) || c.Spread <= 0 {
		return sample, fmt.Errorf("%+v needs a finite centre, and a finite spread above 0", c)
	}
	if !(c.Min <= c.Centre && c.Centre <= c.Max) {
		return sample, fmt.Errorf("%+v has its centre outside its range", c)
	}
	var values []float64
	for v := range sample.Values {
		values = append(values, c.Apply(v))
	}
	after := sampleOf(values)
	if !finite(after.Deviation) || (after.Deviation == 0 && sample.Deviation > 0) {
		return sample, fmt.Errorf("%+v flattens a feature that varies, or overflows on it", c)
	}
	return after, nil
}

func sampleOf(values []float64) model.Sample {
	sample := model.Sample{Values: slices.Values(values)}
	if len(values) > 0 {
		sample.Mean, sample.Min, sample.Max = stat.Mean(values, nil), slices.Min(values), slices.Max(values)
	}
	if sample.Min < sample.Max {
		sample.Deviation = stat.PopStdDev(values, nil)
	}
	return sample
}
