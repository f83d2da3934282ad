package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Info describes a plugin and the values of its options.
type Info struct {
	Kind, Name, Doc string
	Default         bool // chosen when the config names no type
	Options         []Option
}

// Option is one field of a plugin's options struct.
type Option struct {
	Name  string // from the yaml tag
	Value string // as one line of YAML
	Doc   string // from the doc tag
}

// Choice returns the text that chooses the plugin with exactly these values.
func (i Info) Choice() string {
	fields := []string{"type: " + i.Name}
	for _, option := range i.Options {
		fields = append(fields, option.Name+": "+option.Value)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

type kind interface {
	names() []string
	resolve(choice string) (Info, error)
}

// kinds is written only while packages initialise.
var kinds = map[string]kind{}

// List returns every plugin with its defaults, by kind and then by name.
func List() []Info {
	var all []Info
	for _, key := range slices.Sorted(maps.Keys(kinds)) {
		for _, name := range kinds[key].names() {
			// Register has described these defaults already, so this cannot fail.
			info, _ := kinds[key].resolve(name)
			all = append(all, info)
		}
	}
	return all
}

// Resolve decodes a choice of the given kind and fills in the defaults, so two
// spellings of one choice give the same Info. It does not run the constructor.
func Resolve(kind, choice string) (Info, error) {
	registry, ok := kinds[kind]
	if !ok {
		return Info{}, fmt.Errorf("there are no plugins of kind %q", kind)
	}
	return registry.resolve(choice)
}
