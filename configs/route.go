package configs

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
)

func (c Config) validateRoute() error {
	text := c.Route.Subject
	switch {
	case text == "" && len(c.Route.Only) > 0:
		return setting.Errorf("route.only", "needs route.subject, such as alerts.{prediction}")
	case text == "":
		return nil
	case slices.Contains(c.Route.Only, ""):
		return setting.Errorf("route.only", "holds an empty class")
	case len(c.Route.Only) > 0 && c.Task == solver.Regress:
		return setting.Errorf("route.only", "chooses among classes, and task regress has none; remove it")
	case c.Task == solver.Detect && slices.ContainsFunc(c.Route.Only, func(class string) bool { return class != "true" && class != "false" }):
		return setting.Errorf("route.only", "task detect predicts true or false; write [true] for the alerts")
	}
	if problem := c.routeProblem(); problem != "" {
		return setting.Errorf("route.subject", "%q %s", text, problem)
	}
	return nil
}

func (c Config) routeProblem() string {
	template, err := token.ParseTemplate(c.Route.Subject)
	if err != nil {
		return err.Error()
	}
	filter, example := template.Filter(), template.Subject(make([]string, len(template.Columns)))
	if problem := (subject{value: &example}).problem(); problem != "" {
		return problem
	}
	resolved := c.ResolvedSubjects()
	for _, other := range resolved.list() {
		if !overlap(filter, *other.value) {
			continue
		}
		harm := "each needs subjects of its own"
		if other.input || other.name == "predictions" {
			harm = "the stage would read its own output"
		}
		return fmt.Sprintf("could give a subject of subjects.%s (%q): %s", other.name, *other.value, harm)
	}
	known := slices.Concat(ownColumns(c.Spec), c.Columns.Keep, []string{c.Columns.ID})
	for _, name := range template.Columns {
		if c.Task == solver.Regress && slices.Contains([]string{"prediction", "low", "high"}, name) {
			return fmt.Sprintf("names %q, which is a number under task regress, so each row would have a subject of its own", name)
		}
		if !slices.Contains(known, name) {
			return fmt.Sprintf("names %q, which is not a column of the predictions; add it to columns.keep, or %s", name, setting.Suggest(name, known))
		}
	}
	return ""
}
