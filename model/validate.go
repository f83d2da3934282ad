package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
)

// Validate returns an error that names the first config key with a fault.
func (s Spec) Validate() error {
	_, err := NewLearner(s)
	return err
}

// checkValues checks all but the plugins.
func (s Spec) checkValues() error {
	for _, count := range []struct {
		key          string
		value, least int64
	}{
		{"retrain.rows", int64(s.Retrain.Rows), 1},
		{"limits.classes", int64(s.Limits.Classes), 2},
		{"limits.categories", int64(s.Limits.Categories), 1},
		{"limits.features", int64(s.Limits.Features), 1},
		{"limits.window_rows", int64(s.Limits.WindowRows), 2},
		{"limits.waiting_rows", int64(s.Limits.WaitingRows), 1},
		{"limits.message_rows", int64(s.Limits.MessageRows), 1},
		{"limits.decoded_bytes", int64(s.Limits.DecodedBytes), 1},
	} {
		if count.value < count.least {
			return setting.Errorf(count.key, "must be at least %d, not %d", count.least, count.value)
		}
	}
	switch {
	case s.Retrain.Budget < 0:
		return setting.Errorf("retrain.budget", "must not be negative")
	case s.Labels.Wait < 0:
		return setting.Errorf("labels.wait", "must not be negative")
	case s.Labels.Wait > 0 && s.Columns.ID == "":
		return setting.Errorf("columns.id", "must name a column, because labels.wait joins labels to rows by it")
	}
	return s.Columns.check()
}

func (c Columns) check() error {
	switch {
	case c.Label == "":
		return setting.Errorf("columns.label", "must name a column")
	case c.Missing != "mean" && c.Missing != "reject":
		return setting.Errorf("columns.missing", "%q is not mean or reject", c.Missing)
	}
	for _, role := range c.roles()[1:] {
		if sameName(role.Name, c.Label) {
			return setting.Errorf("columns."+role.Use, "%q is the label column", role.Name)
		}
	}
	seen := map[string]bool{}
	for _, name := range c.Features {
		switch {
		case sameName(name, c.Label):
			return setting.Errorf("columns.features", "%q is the label column", name)
		case seen[name]:
			return setting.Errorf("columns.features", "%q is named twice", name)
		case c.ignores(name):
			return setting.Errorf("columns.features", "%q is also in columns.ignore", name)
		}
		seen[name] = true
	}
	return nil
}

// roles lists the columns that have a part other than that of a feature, the label first.
func (c Columns) roles() []ColumnUse {
	all := []ColumnUse{{Name: c.Label, Use: "label"}, {Name: c.ID, Use: "id"}, {Name: c.Weight, Use: "weight"}, {Name: c.Time, Use: "time"}}
	return slices.DeleteFunc(all, func(u ColumnUse) bool { return u.Name == "" })
}

func (c Columns) ignores(name string) bool {
	return slices.ContainsFunc(c.Ignore, func(ignored string) bool { return sameName(ignored, name) })
}

// checkSolver asks the solver whether it can take the kernel and that many rows.
func checkSolver(s solver.Solver, kernel Choice, rows int) error {
	k, err := solver.NewKernel(string(kernel), solver.Shape{Features: 1, Variance: 1})
	if err != nil {
		return err
	}
	if checker, ok := s.(solver.Checker); ok {
		if err := checker.Check(k, rows); err != nil {
			return setting.Errorf("solver", "%v", err)
		}
	}
	return nil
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
