package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Metric is the figure of a Result that Tune goes by. Its value is that figure's name in JSON.
type Metric string

// The metrics. Only for Cost and MAE is less better.
const (
	Accuracy         Metric = "accuracy"
	BalancedAccuracy Metric = "balanced_accuracy"
	Cost             Metric = "cost"
	AUC              Metric = "auc"
	AveragePrecision Metric = "average_precision"
	MAE              Metric = "mae"
)

// metricNames are those that each task has, its default first.
var metricNames = [...][]string{
	solver.Classify: {string(Accuracy), string(BalancedAccuracy), string(Cost), string(AUC), string(AveragePrecision)},
	solver.Detect:   {string(AUC), string(AveragePrecision)},
	solver.Regress:  {string(MAE)},
}

// Check says whether the metric is known, and can be had with spec. The empty one always can.
func (m Metric) Check(spec model.Spec) error {
	switch names := metricNames[spec.Task]; {
	case m != "" && !slices.Contains(names, string(m)):
		return fmt.Errorf("%q is unknown to task %v; %s", m, spec.Task, setting.Suggest(string(m), names))
	case spec.Task == solver.Classify && (m == AUC || m == AveragePrecision) && spec.Columns.Positive == "":
		return errors.New(string(m) + " needs columns.positive, the class that it ranks")
	}
	return nil
}

// or returns m or, if that is empty, the metric that spec's costs or class weights ask for.
func (m Metric) or(spec model.Spec) Metric {
	switch {
	case m != "":
		return m
	case len(costsOf(spec)) > 0:
		return Cost
	case classWeightsOf(spec).Balanced: // each class weighs the same in total
		return BalancedAccuracy
	}
	return Metric(metricNames[spec.Task][0])
}

// Of returns a Result's figure, which is NaN if it is undefined.
func (m Metric) Of(r Result) float64 {
	figure := map[Metric]*float64{Accuracy: &r.Accuracy, BalancedAccuracy: &r.BalancedAccuracy, Cost: &r.Cost, MAE: &r.MAE, AUC: r.AUC, AveragePrecision: r.AveragePrecision}[m]
	return *cmp.Or(figure, new(math.NaN()))
}

// Gain returns how much better one figure is than another.
func (m Metric) Gain(figure, other float64) float64 {
	if m == Cost || m == MAE {
		return other - figure
	}
	return figure - other
}

// costsOf returns the cost of missing each class that has one: by decision.costs, or else by the class weights.
func costsOf(spec model.Spec) map[string]float64 {
	if len(spec.Decision.Costs) > 0 {
		return spec.Decision.Costs
	}
	return classWeightsOf(spec).ByLabel
}

func classWeightsOf(spec model.Spec) (weights solver.ClassWeights) {
	_ = yaml.Unmarshal([]byte(optionsOf(spec.Solver)["class_weights"]), &weights) // the learner reports any error
	return weights
}

// spelled returns costs by the names that classes of that kind have.
func spelled(costs map[string]float64, kind model.Kind) map[string]float64 {
	byClass := map[string]float64{}
	for name, cost := range costs {
		column := model.Column{Kind: model.Text, Texts: []string{name}}
		if class, err := column.Label(0, kind); err == nil {
			byClass[class] = cost
		}
	}
	return byClass
}
