package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// warnOfSettings tells of those that name a class which the rows lack. A
// slip in one would otherwise change nothing, and say nothing.
func (t *classifier) warnOfSettings(rows *rowStore, labelKind Kind, report *reporter) {
	if len(rows.classes) < 2 {
		return
	}
	if t.positive != "" {
		if class := asClass(t.positive, labelKind); rows.byLabel[class] == nil {
			warnOfClass(rows, report, "columns.positive", class, "score and probability are null until it appears")
		}
	}
	for _, name := range t.weighted {
		// The solver lists +1 under 1 as well.
		class := asClass(name, labelKind)
		if !slices.Contains(t.weighted, class) {
			class = name
		}
		if rows.byLabel[class] == nil && !report.warned("decision.costs") {
			warnOfClass(rows, report, "solver.class_weights", name, "that weight does nothing until it appears")
		}
	}
}

// warnOfClasses also covers the class weights that pool: auto takes from the costs.
func (d Decision) warnOfClasses(rows *rowStore, labelKind Kind, report *reporter) {
	for _, name := range slices.Sorted(maps.Keys(d.Costs)) {
		if len(rows.classes) >= 2 && rows.byLabel[asClass(name, labelKind)] == nil {
			warnOfClass(rows, report, "decision.costs", name, "that cost does nothing until it appears")
		}
	}
}

// warnOfClass gives one warning for each key.
func warnOfClass(rows *rowStore, report *reporter, key, name, effect string) {
	if report.warned(key) {
		return
	}
	var labels []string
	for _, c := range rows.classes {
		labels = append(labels, quote(c.label))
	}
	report.warnOnce(key, fmt.Sprintf("%s names %s, but the classes are %s; %s", key, quote(name), strings.Join(labels, ", "), effect))
}

// weightedClasses returns the labels in a resolved solver's class_weights.
func weightedClasses(solver Choice) []string {
	var options struct {
		Weights map[string]float64 `yaml:"class_weights"`
	}
	_ = yaml.Unmarshal([]byte(solver), &options) // a word such as balanced names no label
	return slices.Sorted(maps.Keys(options.Weights))
}
