package plugin

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Sets reports whether a valid choice gives an option a value of its own.
func Sets(choice, option string) bool {
	_, set, err := parse(choice)
	return err == nil && place(set, option) >= 0
}

func place(set *yaml.Node, option string) int {
	for i := 0; i < len(set.Content); i += 2 {
		if set.Content[i].Value == option && set.Content[i+1].Tag != "!!null" {
			return i
		}
	}
	return -1
}

// Override returns a choice with the options of another in place of its own.
// If the other names another type, it stands alone. So does one that does not parse.
func Override(kind, choice, other string) string {
	name, set, err := parse(choice)
	otherName, changes, otherErr := parse(other)
	if info, _ := Resolve(kind, choice); err != nil || otherErr != nil || otherName != "" && otherName != info.Name {
		return other
	}
	merged := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	if name = cmp.Or(otherName, name); name != "" {
		merged.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Value: "type"}, {Kind: yaml.ScalarNode, Value: name}}
	}
	for pair := range slices.Chunk(set.Content, 2) {
		if option := pair[0].Value; place(changes, option) < 0 && place(changes, synonyms[option]) < 0 {
			merged.Content = append(merged.Content, pair...)
		}
	}
	merged.Content = append(merged.Content, changes.Content...)
	return oneLine(merged)
}

// synonyms are options that set the same thing.
var synonyms = map[string]string{"gamma": "sigma", "sigma": "gamma"}

// Option returns the value of an option, and whether the plugin has it.
func (i Info) Option(name string) (string, bool) {
	at := slices.IndexFunc(i.Options, func(o Option) bool { return o.Name == name })
	if at < 0 {
		return "", false
	}
	return i.Options[at].Value, true
}
