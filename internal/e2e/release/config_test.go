package release

import (
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/configs"
)

// A key counts only if hinge both prints it and takes it back.
func TestConfigKeysAndDefaultsAreKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		var defaults yaml.Node
		must(t, yaml.Unmarshal(hinge(t, nil, "check"), &defaults))
		got := facts{}
		addKeys(t, got, "", defaults.Content[0])
		addPlugins(got, string(hinge(t, nil, "plugins")))
		r.expectFacts(t, "config", got)
	})
}

func accepted(sets ...string) bool {
	_, err := configs.Load("", sets...)
	return err == nil
}

func addKeys(t *testing.T, got facts, key string, node *yaml.Node) {
	if node.Kind == yaml.MappingNode {
		for i := 0; i < len(node.Content); i += 2 {
			addKeys(t, got, strings.TrimPrefix(key+"."+node.Content[i].Value, "."), node.Content[i+1])
		}
		return
	}
	if node.Kind == yaml.SequenceNode {
		node.Style = yaml.FlowStyle
	}
	text, err := yaml.Marshal(node)
	must(t, err)
	if value := strings.TrimSpace(string(text)); accepted(key + "=" + value) {
		got.add("%s: %s", key, value)
	}
}

// listingLine matches a kind, a plugin, or an option and its default, by their depth in `hinge plugins`.
var listingLine = regexp.MustCompile(`(?m)^(?:(\w+)$|  (\w+)|      (\w+: \S+))`)

func addPlugins(got facts, listing string) {
	var kind, plugin string
	for _, m := range listingLine.FindAllStringSubmatch(listing, -1) {
		switch option := m[3]; {
		case m[1] != "":
			kind = m[1]
		case m[2] != "":
			plugin = m[2]
			got.add("%s %s", kind, plugin)
		case accepted("kernel=linear", kind+"={type: "+plugin+", "+option+"}"): // every solver takes that kernel
			got.add("%s %s %s", kind, plugin, option)
		}
	}
}
