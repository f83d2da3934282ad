package backtest

import (
	"iter"
	"math"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

// sharedStream gives the first 15,000 rows of a data set.
func sharedStream(t *testing.T, name string) iter.Seq2[model.Rows, error] {
	file, err := arrowio.Open(shareddata.Path(t, "data/"+name+".csv.gz"), arrowio.FileOptions{BatchRows: 15_000})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return func(yield func(model.Rows, error) bool) {
		for rows, err := range file.Rows() {
			yield(rows, err)
			return
		}
	}
}

// The references are those of scikit-learn's SVC with the same settings, refitted on the window
// after every batch, over the first 15,000 rows. Its probabilities come from a logistic curve.
func TestDefaultsMatchARefittedSVMOnRealStreams(t *testing.T) {
	for name, reference := range map[string]struct{ accuracy, brier float64 }{
		"weather": {0.799, 0.138}, "elec2": {0.809, 0}, "nyc_flights_2013": {0.899, 0.077}, "keystroke": {0.934, 0},
		"outdoor": {0.456, 0}, "phishing": {0.942, 0.042}, "occupancy": {0.978, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := Run(t.Context(), model.DefaultSpec(), sharedStream(t, name), Options{Warmup: DefaultWarmup})
			if err != nil || result.Brier == nil {
				t.Fatalf("no Brier score: %v", err)
			}
			t.Logf("%d rows: accuracy %.4f, Brier %.4f, %.2f ms an update", result.Rows, result.Accuracy, *result.Brier, 1000*result.UpdateSeconds)
			if result.Accuracy < reference.accuracy-0.01 {
				t.Errorf("accuracy is %.4f, and the reference %v", result.Accuracy, reference.accuracy)
			}
			if reference.brier > 0 && *result.Brier > reference.brier+0.005 {
				t.Errorf("the Brier score is %.4f, and the reference %v", *result.Brier, reference.brier)
			}
		})
	}
}

func TestCostsAndProbabilitiesOnMammography(t *testing.T) {
	t.Parallel()
	spec := model.DefaultSpec()
	spec.Pool, spec.Columns.Positive, spec.Decision.Costs = model.Pool{{Name: "auto"}}, "1", map[string]float64{"1": 20}
	promised := 0.0
	result, err := Run(t.Context(), spec, sharedStream(t, "mammography"), Options{Warmup: DefaultWarmup, OnPredictions: func(_ int, _ model.Rows, p model.Predictions) error {
		for _, probability := range p.Probability {
			if !math.IsNaN(probability) {
				promised += probability
			}
		}
		return nil
	}})
	if err != nil || result.Cost > 0.13 || math.Abs(promised/float64(result.Classes[1].Rows)-1) > 0.2 {
		t.Errorf("the cost is %v, and the probabilities sum to %v: %v", result.Cost, promised, err)
	}
}
