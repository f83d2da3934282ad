package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

const defaultBatch = 1000

// sender publishes one file.
type sender struct {
	to    string
	batch int
	rate  float64

	rows, messages int
	columns        model.Rows // the file's, with no rows
}

func (a *app) send() *cobra.Command {
	var s sender
	command := &cobra.Command{
		Use:   "send FILE --to train|score|labels",
		Short: "Publish a file as Arrow batches",
		Long: `Publishes FILE's rows in order, as Arrow batches that fit the broker's payload
limit, and exits once all are stored. A JSON file is sent as JSON.`,
		Example: `  hinge send history.csv --to train
  hinge send today.parquet --to score --rate 200`,
		Args: takes("FILE"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if err := cmp.Or(oneOf("--to", s.to, "train", "score", "labels"), atLeast("--batch", s.batch, 1), atLeast("--rate", s.rate, 0)); err != nil {
				return err
			}
			if !c.Flags().Changed("batch") {
				s.batch = min(s.batch, a.config.Limits.MessageRows)
				if s.rate > 0 {
					s.batch = int(max(1, min(float64(s.batch), s.rate/10)))
				}
			}
			if most := a.config.Limits.MessageRows; s.batch > most {
				return usagef("--batch %d is over limits.message_rows (%d)", s.batch, most)
			}
			if s.to == "labels" && a.config.Task == solver.Detect {
				warn("task detect learns from no labels, so a worker with this config rejects them")
			} else if s.to == "labels" && a.config.Labels.Wait == 0 && !a.config.Labels.Revise {
				warn("labels.wait is 0 in this config; a worker reads labels only if its own is above 0")
			}
			err := a.withClient(c.Context(), client.Dial, func(stage *client.Client) error { return a.sendFile(c.Context(), stage, args[0], &s) })
			if err == nil || s.rows > 0 {
				note("stored %s on %s, in %s", present.Of(s.rows, "row"), s.to, present.Of(s.messages, "message"))
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&s.to, "to", "", "the `INPUT` to publish on: train, score or labels")
	flags.IntVar(&s.batch, "batch", defaultBatch, "put at most `N` rows in a message; with --rate, a tenth of a second's")
	flags.Float64Var(&s.rate, "rate", 0, "send this many `ROWS` a second (default: as fast as they are stored)")
	return command
}

func (a *app) sendFile(ctx context.Context, stage *client.Client, path string, s *sender) error {
	limit, err := stage.MaxPayload(ctx, s.to)
	if err != nil {
		return err
	}
	data, err := a.openWith(ctx, startLoggedProgress(checking), path, "sending", arrowio.FileOptions{BatchRows: s.batch})
	if err != nil {
		return err
	}
	defer data.close()
	start := time.Now()
	for batch, err := range data.batches() {
		if err == nil && s.rows == 0 {
			s.columns = batch.Slice(0, 0).Rows()
			err = cmp.Or(a.checkColumns(s.columns, s.to), checkSubjectColumns(s.columns, s.to, stage.SubjectColumns(s.to)))
		}
		if err == nil && s.rate > 0 {
			err = sleepUntil(ctx, start.Add(time.Duration(float64(s.rows)/s.rate*float64(time.Second))))
		}
		if err == nil {
			err = s.publish(ctx, stage, batch, limit)
		}
		if err != nil {
			return err
		}
	}
	data.bar.end()
	if doubt := a.doubt(ctx, stage, s); doubt != "" {
		warn(doubt)
	}
	return nil
}

// doubt says why stored rows may come to nothing. It is no error, since a worker
// may start later, and the trainer may be about to reset.
func (a *app) doubt(ctx context.Context, stage *client.Client, s *sender) string {
	trainer, err := stage.Trainer(ctx)
	if errors.Is(err, client.ErrNoWorker) {
		return fmt.Sprintf("no worker of the stage %s answers yet; the rows wait for one", a.config.Name)
	}
	if trainer == nil || s.to != "train" || s.rows == 0 || s.columns.AbsentIsMissing {
		return ""
	}
	var missing []string
	for _, column := range trainer.Learner.Columns {
		if column.Features > 0 && s.columns.Column(column.Name) == nil {
			missing = append(missing, column.Name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("these rows lack the features %s, so the trainer rejects them, unless those joined after its first message; to start afresh on this file's columns, run `hinge reset` and send it again",
		present.List(missing, 5))
}

// publish keeps the order of the rows, so a message ends wherever their subject changes.
func (s *sender) publish(ctx context.Context, stage *client.Client, batch *arrowio.Table, limit int) error {
	columns, err := batch.Texts(stage.SubjectColumns(s.to)...)
	for lo, hi := 0, 0; lo < batch.Len() && err == nil; lo = hi {
		differs := func(cells []string) bool { return cells[hi] != cells[lo] }
		for hi < batch.Len() && !slices.ContainsFunc(columns, differs) {
			hi++
		}
		values := make([]string, len(columns))
		for i, cells := range columns {
			values[i] = cells[lo]
		}
		err = s.publishOn(ctx, stage, values, batch.Slice(lo, hi), limit)
	}
	return err
}

func (s *sender) publishOn(ctx context.Context, stage *client.Client, values []string, batch *arrowio.Table, limit int) error {
	encode := batch.Encode
	if s.columns.AbsentIsMissing { // Arrow would make a fault of a column that the file lacks
		encode = batch.EncodeJSON
	}
	payloads, err := encode(limit)
	if err != nil {
		return fmt.Errorf("in the batch that starts at row %d: %w", s.rows, err)
	}
	if err := stage.SendWith(ctx, s.to, values, payloads...); err != nil {
		return err
	}
	s.rows, s.messages = s.rows+batch.Len(), s.messages+len(payloads)
	return nil
}

// checkColumns stops a file that the worker would reject whole, where nobody might look.
func (a *app) checkColumns(rows model.Rows, to string) error {
	need := func(part, name string) error {
		if rows.Column(name) != nil {
			return nil
		}
		return fmt.Errorf("rows for %s need the %s column %q, but the file has %s; give the worker's config with -c, or --set columns.%[2]s=NAME",
			to, part, name, columnNames(rows))
	}
	columns := a.config.Columns
	var noKey error
	// Within one partition, a label finds its row by the id alone.
	if columns.Key != "" && (to != "labels" || a.config.Keys.WithDefaults().Partitions > 1) {
		noKey = need("key", columns.Key)
	}
	switch {
	case a.config.Task == solver.Detect:
	case to == "train":
		return cmp.Or(need("label", columns.Label), noKey)
	case to == "labels":
		return cmp.Or(need("label", columns.Label), need("id", columns.ID), noKey)
	}
	return noKey
}

// checkSubjectColumns stops a file that cannot fill the subject's wildcards. A label has no use for them.
func checkSubjectColumns(rows model.Rows, to string, names []string) error {
	for _, name := range names {
		if to != "labels" && rows.Column(name) == nil {
			return fmt.Errorf("columns.from_subject takes %q from the subject, but the file has no such column to fill it from; add one", name)
		}
	}
	return nil
}

func sleepUntil(ctx context.Context, when time.Time) error {
	select {
	case <-time.After(time.Until(when)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
