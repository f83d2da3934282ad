package cmd

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

func (a *app) status() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Ask the running workers how they are",
		Long: `Gives the verdict, and shows each worker, the window, recent accuracy and the
columns in use; with a pool, its members, and how each shadow compares with the
served model. If there is no new model it says why. It fails if no worker answers.
With keys it lists the worst.`,
		Example: "  hinge status\n  hinge status --key pump-7",
		Args:    takes(),
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			return a.withClient(c.Context(), client.Dial, func(stage *client.Client) error {
				status, err := askWorkers(c.Context(), stage.ForKey(keyOf(c)))
				switch {
				case err != nil:
					return err
				case keyOf(c) != "":
					return showKeyStatus(c.Context(), stage, status, keyOf(c), asJSON)
				case asJSON:
					return printJSON(status)
				}
				return printStatus(status)
			})
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return addKeyFlag(command, "show only this `KEY`")
}

func askWorkers(ctx context.Context, stage *client.Client) (status client.Status, err error) {
	err = outwait(ctx, client.ErrNoWorker, func() error {
		if status, err = stage.Status(ctx); err == nil && len(status.Workers) == 0 {
			return fmt.Errorf("the broker is up, but %w for the stage %s; start one with `hinge run`", client.ErrNoWorker, status.Name)
		}
		return err
	})
	return status, err
}

func printStatus(status client.Status) error {
	var page present.Page
	switch {
	case status.Pinned > 0:
		page.Heading("Stage %s: serving model %d, pinned; the newest is %d", status.Name, status.Pinned, status.Newest)
	case status.Newest > 0:
		page.Heading("Stage %s: serving model %d", status.Name, status.Newest)
	default:
		page.Heading("Stage %s: no model yet", status.Name)
	}
	addVerdict(&page, status.Verdict)
	trainer := status.Workers[0].Trainer
	addWorkers(&page, status.Workers)
	if status.Fleet != nil {
		trainer = status.Fleet.Trainer
	}
	if trainer == nil {
		page.Line("  No worker is training.")
	} else if problem := trainer.Learner.Problem; problem != "" {
		page.Line("  No new model: %s", problem)
	}
	if status.Fleet != nil {
		addFleet(&page, status.Fleet)
	}
	if trainer != nil {
		addTraining(&page, trainer.Learner, status.Pinned > 0)
	}
	addUnseen(&page, status.Workers)
	return page.Print(os.Stdout)
}

func addVerdict(page *present.Page, v client.Verdict) {
	page.Heading("Verdict: %s", v.Level)
	if v.Health != "" {
		page.Line("  %s", v.Health)
	}
	for _, found := range v.Findings {
		page.Line("  %s: %s", found.Level, found.Text)
	}
	if v.LastGoodVersion != 0 {
		page.Line("  last good version: %d", v.LastGoodVersion)
	}
}

func addWorkers(page *present.Page, workers []client.Worker) {
	page.Heading("Workers")
	page.Row("id", "doing", "up for", "model", "rows scored", "messages behind", "dashboard")
	for _, w := range workers {
		version, scored, behind := present.Unknown, present.Unknown, uint64(0)
		if w.Scorer != nil {
			scored, behind = present.Count(w.Scorer.Rows), w.Scorer.Lag
			if w.Scorer.Model > 0 {
				version = fmt.Sprint(w.Scorer.Model)
			}
		}
		if w.Trainer != nil {
			behind = max(behind, w.Trainer.Lag)
		}
		if w.Router != nil {
			behind = max(behind, w.Router.Lag)
		}
		page.Row(w.ID, w.Activity, time.Since(w.Started).Round(time.Second).String(), version, scored, present.Count(behind), w.HTTP)
	}
	for _, w := range workers {
		if w.NotReady != "" {
			page.Line("  %s is not ready: %s", w.ID, w.NotReady)
		}
		for _, warning := range w.Warnings {
			page.Line("  %s warned %v ago: %s", w.ID, max(time.Since(warning.At), 0).Round(time.Second), warning.Text)
		}
	}
}

// addUnseen adds, over all workers, the scored rows whose text the model had no feature for.
func addUnseen(page *present.Page, workers []client.Worker) {
	unseen, scored := map[string]uint64{}, uint64(0)
	for _, w := range workers {
		if w.Scorer == nil {
			continue
		}
		scored += w.Scorer.Rows
		for column, rows := range w.Scorer.Unseen {
			unseen[column] += rows
		}
	}
	if len(unseen) == 0 {
		return
	}
	page.Heading("Scored rows with a category that the model had not seen")
	for _, column := range slices.Sorted(maps.Keys(unseen)) {
		page.Row(column, present.Count(unseen[column]), present.Percent(float64(unseen[column])/float64(scored)))
	}
}

// rowsSeen names the count of rows that have reached a window, which a detector may have kept out.
func rowsSeen(t solver.Task) string {
	if t == solver.Detect {
		return "rows seen"
	}
	return "rows learned"
}

func addTraining(page *present.Page, state model.State, pinned bool) {
	page.Heading("Training")
	page.Row(rowsSeen(state.Task), present.Count(state.RowsSeen))
	window := present.Count(state.WindowRows)
	if len(state.Classes) > 0 {
		var classes []string
		for _, class := range state.Classes {
			classes = append(classes, class.Class+": "+present.Count(class.Rows))
		}
		window += " (" + present.List(classes, 6) + ")"
	}
	page.Row("in the window", window)
	for _, count := range []struct {
		what string
		n    int64
	}{
		{"rows waiting for a label", int64(state.WaitingRows)},
		{"labels waiting for a row", int64(state.WaitingLabels)},
		{"rows whose label never came", state.Expired},
		{"labels whose row never came", state.Unmatched},
		{"labels that corrected a row", state.Revised},
		{"rows waiting out detect.delay", int64(state.DelayedRows)},
		{"of the rows seen, kept out as strange", state.KeptOut},
		{"rows with a cell filled in", state.Imputed},
		{"rows refused (see `hinge tail rejected --all`)", state.Refused},
	} {
		if count.n > 0 {
			page.Row(count.what, present.Count(count.n))
		}
	}
	page.Metrics(state.Metrics)
	if state.Serving.Version != 0 {
		page.ServedMetrics(state.Serving)
	}
	page.Standings("Members of the pool", state.Members)
	if pinned && len(state.Members) > 0 {
		page.Line("  The pool's figures speak of the newest model, not the pinned one.")
	}
	page.Relevance(state.Relevance)
	if state.Keys != nil && len(state.Relevance)+len(state.Members) > 0 {
		page.Line("  Weights and shares are those of a shared model. Each key has its own: see `hinge model get --key`.")
	}
	page.Columns(state.Columns)
	for _, column := range state.Columns {
		if column.Note != "" {
			page.Line("  %s: %s", column.Name, column.Note)
		}
	}
}
