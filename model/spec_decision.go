package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
)

// Decision says how probabilities become predictions. With its zero value the SVM's vote decides.
type Decision struct {
	// Costs gives the cost of missing a class; any other error costs 1. The prediction is then the class of least expected cost.
	Costs map[string]float64 `yaml:"costs"`
	// Threshold is the probability from which Columns.Positive is predicted.
	Threshold Threshold `yaml:"threshold"`
	// AlertRate is the share of a steady stream's rows that task detect flags. The default is 0.01.
	AlertRate float64 `yaml:"alert_rate"`
	// Reasons is how many features the stage and the commands name in each prediction, by Model.PredictWithEffects.
	Reasons int `yaml:"reasons"`
}

// Threshold is a probability, or 0 for none, which a config writes as auto.
type Threshold float64

const (
	maxReasons = 20
	// Costs also weigh C, and beyond these the solver would crawl.
	leastCost, mostCost = 1e-6, 1e6
)

// UnmarshalYAML reads auto or a probability.
func (t *Threshold) UnmarshalYAML(node *yaml.Node) error {
	if *t = 0; strings.EqualFold(node.Value, "auto") {
		return nil
	}
	value, err := strconv.ParseFloat(node.Value, 64)
	if err != nil || !(0 < value && value < 1) {
		return fmt.Errorf("%q is not auto, or a probability between 0 and 1 such as 0.05", node.Value)
	}
	*t = Threshold(value)
	return nil
}

// MarshalYAML writes what UnmarshalYAML reads.
func (t Threshold) MarshalYAML() (any, error) {
	if t == 0 {
		return "auto", nil
	}
	return float64(t), nil
}

// overrulesVote says whether predictions rest on probabilities.
func (d Decision) overrulesVote() bool { return len(d.Costs) > 0 || d.Threshold > 0 }

func (d Decision) check(columns Columns) error {
	for _, class := range slices.Sorted(maps.Keys(d.Costs)) {
		if cost := d.Costs[class]; !(leastCost <= cost && cost <= mostCost) {
			return setting.Errorf("decision.costs."+class, "must be from %g to %.0f, not %g; any other error costs 1", leastCost, mostCost, cost)
		}
	}
	switch {
	case !(0 <= d.Threshold && d.Threshold < 1):
		return setting.Errorf("decision.threshold", "must be between 0 and 1, not %g", d.Threshold)
	case d.Threshold > 0 && len(d.Costs) > 0:
		return setting.Errorf("decision.threshold", "decision.costs sets the threshold too; keep one of them")
	case d.Threshold > 0 && columns.Positive == "":
		return setting.Errorf("decision.threshold", "needs columns.positive, the class whose probability it is compared with")
	case d.Reasons < 0 || d.Reasons > maxReasons:
		return setting.Errorf("decision.reasons", "must be from 0 to %d, not %d", maxReasons, d.Reasons)
	}
	return nil
}

// costs are those of a Decision, with the classes spelled as labels are. It may be nil.
type costs map[string]float64

func (d Decision) costsFor(labelKind Kind) (spelled costs) {
	if len(d.Costs) == 0 {
		return nil
	}
	spelled = costs{}
	for _, name := range slices.Sorted(maps.Keys(d.Costs)) {
		spelled[asClass(name, labelKind)] = d.Costs[name]
	}
	return spelled
}

// of returns the cost of a wrong prediction for a row with that label.
func (c costs) of(label string) float64 {
	if cost, named := c[label]; named {
		return cost
	}
	return 1
}

// unit lies midway between the least and the most that an error costs.
func (c costs) unit() float64 {
	least, most := 1.0, 1.0
	for _, cost := range c {
		least, most = min(least, cost), max(most, cost)
	}
	return math.Sqrt(least * most)
}

// skewsVote says whether the SVM sees the classes in other shares than the stream has. Its vote then says little of which is likelier.
func (m memberSpec) skewsVote() bool {
	window, _ := plugin.Resolve("window", string(m.Window)) // the member was made with these
	return window.Name == "per_class" || m.Solver.weighsClasses()
}

func (c Choice) weighsClasses() bool {
	solver, _ := plugin.Resolve("solver", string(c)) // making the member reports any error
	weights, has := solver.Option("class_weights")
	return has && weights != "none"
}
