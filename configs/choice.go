package configs

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
)

// decodeChoice returns the text of a model.Choice. It only tidies spellings and
// notes lines: the plugin's own declaration decodes the options.
func (l *loader) decodeChoice(section string, node *yaml.Node) (string, error) {
	types, options := declared(section[strings.LastIndex(section, ".")+1:]) // its last word is the kind
	switch node.Kind {
	case yaml.ScalarNode:
		node.Value = spelling(node.Value, types)
	case yaml.MappingNode:
		if err := l.noteKeys(section, node, options); err != nil {
			return "", err
		}
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := join(section, pair[0].Value), pair[1]
			if pair[0].Value != "type" {
				if err := l.tidyOption(key, value); err != nil {
					return "", err
				}
			} else if value.Value = spelling(value.Value, types); value.Kind != yaml.ScalarNode {
				return "", setting.Errorf(key, "takes one name: %s", strings.Join(types, ", "))
			}
		}
		node.Style = yaml.FlowStyle
	}
	text, err := yaml.Marshal(node)
	return strings.TrimSpace(string(text)), err
}

var (
	infinity = regexp.MustCompile(`^(?i)\+?\.?inf(inity)?$`)
	// YAML would read 010 as eight.
	leadingZeros = regexp.MustCompile(`^0+(\d+)$`)
	decimal      = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// tidyOption rewrites numbers from the way people type them to the way YAML reads them.
func (l *loader) tidyOption(key string, value *yaml.Node) error {
	switch {
	case value.Kind == yaml.MappingNode:
		if err := l.noteKeys(key, value, nil); err != nil {
			return err
		}
		for pair := range slices.Chunk(value.Content, 2) {
			if err := l.tidyOption(join(key, pair[0].Value), pair[1]); err != nil {
				return err
			}
		}
	case isNull(value):
		value.Value = "null"
	case value.Style == 0 && commaNumber.MatchString(value.Value):
		return commaError(key, value.Value)
	case value.Style == 0 && thousands.MatchString(value.Value):
		return setting.Errorf(key, "%s could mean two things; write %s or %s", value.Value,
			strings.TrimSuffix(value.Value, ".000"), strings.Replace(value.Value, ".", "", 1))
	case infinity.MatchString(value.Value):
		value.Value, value.Tag, value.Style = ".inf", "", 0
	case value.Style == 0 && decimal.MatchString(value.Value):
		value.Value, value.Tag = leadingZeros.ReplaceAllString(value.Value, "$1"), ""
	case decimal.MatchString(value.Value) && !leadingZeros.MatchString(value.Value):
		value.Tag, value.Style = "", 0 // a text option reads the same without the quotes
	}
	return nil
}

// declared lists the names of a kind's plugins, and the keys that any of them takes.
func declared(kind string) (types, options []string) {
	options = []string{"type"}
	for _, info := range plugin.List() {
		if info.Kind == kind {
			types = append(types, info.Name)
			for _, option := range info.Options {
				options = append(options, option.Name)
			}
		}
	}
	return types, options
}

// optionKeys lists the dotted keys of the default plugins' options.
func optionKeys() []string {
	var keys []string
	for _, info := range plugin.List() {
		for _, option := range info.Options {
			if info.Default {
				keys = append(keys, join(info.Kind, option.Name))
			}
		}
	}
	return keys
}
