package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/model"
)

// distinctSettings returns, for each member, those of its settings that not all of the serving members have.
func distinctSettings(members []model.MemberState) []string {
	lists, holders, serving := make([][]string, len(members)), map[string]int{}, 0
	for i, m := range members {
		lists[i] = settingsOf(m)
		if m.Shadow {
			continue
		}
		serving++
		for _, setting := range lists[i] {
			holders[setting]++
		}
	}
	texts := make([]string, len(members))
	for i, list := range lists {
		texts[i] = strings.Join(slices.DeleteFunc(list, func(setting string) bool { return holders[setting] == serving }), ", ")
	}
	return texts
}

// settingsOf writes each as --set takes it.
func settingsOf(m model.MemberState) []string {
	settings := slices.Concat(optionsOf("window", m.Window), optionsOf("scaler", m.Scaler), optionsOf("kernel", m.Kernel), optionsOf("solver", m.Solver))
	if m.Relevance > 0 {
		settings = append(settings, fmt.Sprint("relevance=", float64(m.Relevance)))
	}
	if len(m.Features) > 0 {
		settings = append(settings, "columns.features=["+strings.Join(m.Features, ", ")+"]")
	}
	return settings
}

func optionsOf(kind string, choice model.Choice) []string {
	info, err := plugin.Resolve(kind, string(choice))
	if err != nil { // a plugin that only the trainer has
		return []string{kind + "=" + string(choice)}
	}
	options := []string{kind + "=" + info.Name}
	for _, option := range info.Options {
		options = append(options, kind+"."+option.Name+"="+cmp.Or(option.Value, `""`))
	}
	return options
}
