package configs

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/internal/setting"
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
	known := slices.Concat(ownColumns(c.Columns), c.Columns.Keep, []string{c.Columns.ID})
	for _, name := range template.Columns {
		if !slices.Contains(known, name) {
			return fmt.Sprintf("names %q, which is not a column of the predictions; add it to columns.keep, or %s", name, setting.Suggest(name, known))
		}
	}
	return ""
}
