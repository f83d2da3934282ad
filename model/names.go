package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

// A setting that names a class or a column can be checked only against the
// data. A slip in one would otherwise change nothing, and say nothing.

// asClass spells a name from the config as the labels are spelled.
func (l *Learner) asClass(name string) string {
	if class, ok := convertLabel(name, l.labelKind); ok {
		return class
	}
	return name
}

// warnOfClasses tells of the settings that name a class which the window lacks.
func (l *Learner) warnOfClasses(report *reporter) {
	if len(l.store.classes) < 2 {
		return
	}
	if name := l.spec.Columns.Positive; name != "" && l.store.byLabel[l.asClass(name)] == nil {
		l.warnOfClass(report, "columns.positive", l.asClass(name), "score and probability are null until it appears")
	}
	for _, name := range l.weighted {
		// The solver lists +1 under 1 as well.
		class := l.asClass(name)
		if !slices.Contains(l.weighted, class) {
			class = name
		}
		if l.store.byLabel[class] == nil {
			l.warnOfClass(report, "solver.class_weights", name, "that weight does nothing until it appears")
		}
	}
}

// warnOfClass gives one warning for each key.
func (l *Learner) warnOfClass(report *reporter, key, name, effect string) {
	if l.warned[key] {
		return
	}
	var labels []string
	for _, c := range l.store.classes {
		labels = append(labels, quote(c.label))
	}
	l.warned[key] = true
	report.Warnings = append(report.Warnings, fmt.Sprintf("%s names %s, but the classes are %s; %s", key, quote(name), strings.Join(labels, ", "), effect))
}

// weightedClasses returns the labels in a resolved solver's class_weights.
func weightedClasses(solver Choice) []string {
	var options struct {
		Weights map[string]float64 `yaml:"class_weights"`
	}
	_ = yaml.Unmarshal([]byte(solver), &options) // a word such as balanced names no label
	return slices.Sorted(maps.Keys(options.Weights))
}

// warnOfColumns tells of the names in columns.ignore and columns.text that the first batch lacks.
func (l *Learner) warnOfColumns(report *reporter) {
	var names []string
	for _, use := range l.schema.uses(nil) {
		names = append(names, use.Name)
	}
	check := func(key string, listed []string) {
		for _, name := range listed {
			if !slices.ContainsFunc(names, func(known string) bool { return sameName(known, name) }) {
				l.warn(report, fmt.Sprintf("%s names %s, but there is no such column; %s", key, quote(name), clip(setting.Suggest(name, names), MaxReasonBytes)))
			}
		}
	}
	check("columns.ignore", l.spec.Columns.Ignore)
	check("columns.text", l.spec.Columns.Text)
}
