package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/client"
)

func (a *app) acknowledge() *cobra.Command {
	return &cobra.Command{
		Use:   "acknowledge",
		Short: "Clear the incidents from the verdict",
		Long: `An incident, such as a fall in accuracy, stays a warning for a day after it is
over, and keeps its last good version in the history. This lets both go. An
incident that still lasts stays in the verdict until it is over.`,
		Example: "  hinge acknowledge",
		Args:    takes(),
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			return a.withClient(c.Context(), client.Open, func(stage *client.Client) error {
				was, err := stage.Acknowledge(c.Context())
				if err != nil {
					return err
				}
				var page present.Page
				if len(was.Incidents) == 0 {
					page.Line("There is no incident to acknowledge.")
				}
				const listed = 5 // as many as a stage with no key has
				for _, incident := range was.Incidents[:min(len(was.Incidents), listed)] {
					if incident.Until.IsZero() {
						page.Line("Acknowledged, but it still lasts: %s.", incident.Text)
					} else {
						page.Line("Cleared: %s.", incident.Text)
					}
				}
				if more := len(was.Incidents) - listed; more > 0 {
					page.Line("And %d more, of other partitions.", more)
				}
				if was.LastGoodVersion != 0 && !lasts(was) {
					page.Line("Version %d is no longer kept as the last good one; a pin keeps it.", was.LastGoodVersion)
				}
				return page.Print(os.Stdout)
			})
		}),
	}
}

func lasts(v client.Verdict) bool {
	for _, incident := range v.Incidents {
		if incident.Until.IsZero() {
			return true
		}
	}
	return false
}
