package present

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/model"
)

// choice writes "{type: rbf, gamma: 1}" as "rbf, gamma: 1".
func choice(c model.Choice) string {
	text, braced := strings.CutPrefix(string(c), "{type: ")
	if braced {
		text = strings.TrimSuffix(text, "}")
	}
	return cmp.Or(strings.Replace(text, ", sigma: auto", "", 1), Unknown)
}

// alwaysShown are the options that members most often differ in.
var alwaysShown = []string{"c", "nu", "gamma", "size", "span"}

// brief is choice without the other options that are at their defaults.
func brief(kind string, c model.Choice) string {
	info, err := plugin.Resolve(kind, string(c))
	if err != nil { // a plugin that this binary lacks
		return choice(c)
	}
	defaults, _ := plugin.Resolve(kind, info.Name)
	info.Options = slices.DeleteFunc(info.Options, func(o plugin.Option) bool {
		shown := slices.Contains(alwaysShown, o.Name) && plugin.Sets(string(c), o.Name)
		return slices.Contains(defaults.Options, o) && !shown
	})
	return choice(model.Choice(info.Choice()))
}

var autoGamma = regexp.MustCompile(`gamma: ['"]?auto[^,}]*`)

// withGamma puts the value in use in the place of auto, or of a multiple of it.
func withGamma(kernel model.Choice, gamma float64) model.Choice {
	return model.Choice(autoGamma.ReplaceAllLiteralString(string(kernel), "gamma: "+Number(gamma, 4)))
}
