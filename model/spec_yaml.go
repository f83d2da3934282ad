package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
)

// Resolved returns the Spec with its scaler, window, kernel and solver spelled out, with all the options that its task uses.
func (s Spec) Resolved() Spec {
	s = s.withTaskDefaults()
	s.Scaler, s.Window = s.Scaler.resolved("scaler"), s.Window.resolved("window")
	s.Kernel, s.Solver = s.Kernel.resolved("kernel"), s.resolvedSolver()
	return s
}

// resolved spells out a valid choice with all its options, so that it means
// the same if a later release changes a default.
func (c Choice) resolved(kind string) Choice {
	info, err := plugin.Resolve(kind, string(c))
	if err != nil {
		return c
	}
	return Choice(info.Choice())
}

// UnmarshalYAML keeps the node as text, for the plugin to decode.
func (c *Choice) UnmarshalYAML(node *yaml.Node) error {
	text, err := yaml.Marshal(flow(node))
	*c = Choice(strings.TrimSpace(string(text)))
	return err
}

// flow copies a node onto one line, without comments or aliases.
func flow(node *yaml.Node) *yaml.Node {
	const deepest = 3 // options, a map or list among them, and its values
	var walk func(node *yaml.Node, depth int) *yaml.Node
	walk = func(node *yaml.Node, depth int) *yaml.Node {
		if node.Alias != nil && depth <= deepest {
			node = node.Alias
		}
		made := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Style: node.Style}
		if node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode {
			made.Style = yaml.FlowStyle
		} else if node.Tag == "!!null" {
			made.Value = "null"
		}
		for _, child := range node.Content {
			made.Content = append(made.Content, walk(child, depth+1))
		}
		return made
	}
	return walk(node, 1)
}

// MarshalYAML writes the choice as YAML, not as quoted text.
func (c Choice) MarshalYAML() (any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(c), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	return document.Content[0], nil
}

// UnmarshalYAML reads a number of bytes, with or without a unit.
func (b *Bytes) UnmarshalYAML(node *yaml.Node) error {
	size, err := humanize.ParseBytes(node.Value)
	// The parser drops commas, and would take 1,5GiB for 15.
	if err != nil || size > math.MaxInt64 || strings.Contains(node.Value, ",") {
		return fmt.Errorf("%q is not a size such as 256MiB or 1.5GB", node.Value)
	}
	*b = Bytes(size)
	return nil
}

// MarshalYAML writes what String returns.
func (b Bytes) MarshalYAML() (any, error) { return b.String(), nil }

// String returns the exact size, in the largest unit that divides it.
func (b Bytes) String() string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for b != 0 && b%1024 == 0 && len(units) > 1 {
		b, units = b/1024, units[1:]
	}
	return strconv.FormatInt(int64(b), 10) + units[0]
}
