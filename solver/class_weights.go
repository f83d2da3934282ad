package solver

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

// ClassWeights multiply C by class. The zero value weighs all classes alike.
type ClassWeights struct {
	// Balanced gives every class the same total weight.
	Balanced bool
	// ByLabel holds a weight for some labels; the others weigh 1.
	ByLabel map[string]float64
}

func (w ClassWeights) of(label string, rows, total, classes int) float64 {
	weight, ok := w.ByLabel[label]
	if !ok {
		weight = 1
	}
	if w.Balanced && rows > 0 {
		weight *= float64(total) / float64(classes*rows)
	}
	return weight
}

func (w ClassWeights) validate() error {
	for label, weight := range w.ByLabel {
		if weight != 0 && !positive(weight) {
			return setting.Errorf("class_weights", "%q has the weight %v; it must be finite and not negative", label, weight)
		}
	}
	return nil
}

// UnmarshalYAML reads the word balanced or none, or a weight for each label.
func (w *ClassWeights) UnmarshalYAML(node *yaml.Node) error {
	*w = ClassWeights{Balanced: strings.EqualFold(node.Value, "balanced")}
	if w.Balanced || strings.EqualFold(node.Value, "none") {
		return nil
	}
	var typed map[string]float64
	if node.Decode(&typed) != nil {
		return errors.New("write balanced, or a number for each label, as {fraud: 20}")
	}
	w.ByLabel = typed
	// +1, 1.0 and True must find the classes that are called 1 and true.
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if number, err := strconv.ParseFloat(key.Value, 64); err == nil && key.Tag != "!!str" {
			typed[strconv.FormatFloat(number, 'f', -1, 64)] = typed[key.Value]
		} else if key.Tag == "!!bool" {
			typed[strings.ToLower(key.Value)] = typed[key.Value]
		}
	}
	return nil
}

// MarshalYAML writes what UnmarshalYAML reads.
func (w ClassWeights) MarshalYAML() (any, error) {
	switch {
	case w.Balanced:
		return "balanced", nil
	case len(w.ByLabel) == 0:
		return "none", nil
	}
	return w.ByLabel, nil
}
