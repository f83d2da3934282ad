package model

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Relevance says how strongly features are weighted by what the model makes of
// them: it is the power to which their importance is raised. 0 is off.
type Relevance float64

// DefaultRelevance is what `relevance: true` stands for.
const DefaultRelevance Relevance = 0.25

// At maxRelevance a feature's weight is in proportion to its slope. Past that, the weights feed on themselves.
const maxRelevance Relevance = 0.5

// UnmarshalYAML reads true, false or a power.
func (r *Relevance) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*float64)(r)) == nil {
		return nil
	}
	var on bool
	if (&yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(node.Value)}).Decode(&on) != nil {
		return fmt.Errorf("%q is not true, false or a power such as 0.5", node.Value)
	}
	*r = DefaultRelevance * Relevance(oneIf(on))
	return nil
}

// MarshalYAML writes true or false where they say the same as the power.
func (r Relevance) MarshalYAML() (any, error) {
	if r == 0 || r == DefaultRelevance {
		return r != 0, nil
	}
	return float64(r), nil
}
