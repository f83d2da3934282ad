package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

type predictFlags struct {
	output  string
	explain bool
	top     int
}

func (a *app) predict() *cobra.Command {
	var f predictFlags
	command := &cobra.Command{
		Use:   "predict MODEL FILE",
		Short: "Predict each row of a file with a saved model",
		Long: `Writes a prediction for each row of FILE, in the columns of the predictions
subject. If FILE has labels, it also reports the accuracy, the error or the AUC
on stderr: for a model by key, that of each key beside the shared model's.

With --explain it writes, for each row, the support vectors that weighed most in
the decision between the prediction and its closest rival. To name features
instead, set decision.reasons.`,
		Example: `  hinge predict model.hinge test.csv
  hinge predict model.hinge test.csv -o predictions.parquet
  hinge predict model.hinge test.csv --explain --top 5`,
		Args: takes("MODEL", "FILE"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if c.Flags().Changed("top") && !f.explain {
				return usagef("--top goes with --explain")
			}
			if err := cmp.Or(atLeast("--top", f.top, 1), checkOutput(f.output, args...)); err != nil {
				return err
			}
			return a.predictFile(c.Context(), args[0], args[1], f)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "-", "write to `FILE`, as its extension says: .csv, .tsv, .json, .arrow or .parquet")
	flags.BoolVar(&f.explain, "explain", false, "list the support vectors behind each prediction")
	flags.IntVar(&f.top, "top", 3, "with --explain, list `N` vectors for each row")
	return command
}

func (a *app) predictFile(ctx context.Context, modelPath, dataPath string, f predictFlags) (err error) {
	format := "csv"
	if f.output != "-" {
		if format, err = arrowio.FormatOf(f.output); err != nil {
			return usageError{err}
		}
	}
	m, err := readModel(modelPath)
	if err != nil {
		return err
	}
	keyColumn, _ := m.Keys()
	if key := a.config.Columns.Key; key != "" && key != keyColumn && !slices.Contains(m.Columns(), model.ColumnUse{Name: key, Use: "key"}) {
		warn("columns.key" + fixedAtFit)
	}
	a.adoptColumns(m, keyColumn)
	data, err := a.openData(ctx, dataPath, "predicting")
	if err != nil {
		return err
	}
	defer data.close()
	if f.output == "-" && isTerminal(os.Stdout) {
		data.bar.end() // the rows themselves show the progress
	}
	if m, err = decidedBy(m, a.config.Decision); err != nil {
		return err
	}
	p := predictor{model: m, columns: a.config.Columns, reasons: a.config.Decision.Reasons, flags: f}
	if p.keys, err = newKeyJudge(m); err != nil {
		return err
	}
	summary := m.Summary()
	if warnOfTask(a.config.Spec, summary); summary.Task != solver.Classify {
		if p.values = new(valuesJudge); p.keys != nil {
			p.values.shared = p.keys.shared
		}
	}
	if err := writeFile(f.output, func(w io.Writer) error { return p.writeAll(w, format, data) }); err != nil {
		return err
	}
	data.bar.end()
	p.report()
	switch {
	case p.values != nil:
		return p.values.report()
	case p.keys == nil:
		return nil
	}
	return p.keys.report()
}

// warnOfTask tells of the settings that are not the default, and not the model's either.
func warnOfTask(spec model.Spec, s model.Summary) {
	if spec.Task != solver.Classify && spec.Task != s.Task {
		warn("task" + fixedAtFit)
	} else if rate := spec.Decision.AlertRate; rate != model.DefaultSpec().Decision.AlertRate && rate != s.AlertRate {
		warn("decision.alert_rate" + fixedAtFit)
	}
}

// decidedBy gives a model the config's costs or threshold, or says why they would do nothing.
func decidedBy(m *model.Model, d model.Decision) (*model.Model, error) {
	if len(d.Costs) == 0 && d.Threshold == 0 {
		return m, nil
	}
	m = m.WithDecision(d)
	s := m.Summary()
	if s.Task != solver.Classify {
		return nil, fmt.Errorf("decision.costs and decision.threshold are for a classifier, and the model is one for task %v", s.Task)
	}
	for class := range s.Costs {
		if !slices.Contains(s.Classes, class) {
			return nil, fmt.Errorf("decision.costs names %q, but the model's classes are %s", class, present.List(s.Classes, 12))
		}
	}
	switch {
	case d.Threshold > 0 && s.Positive == "":
		return nil, errors.New("the model was fitted without columns.positive, which decision.threshold needs; give `hinge fit` the same config")
	case s.Decides == "vote":
		return nil, errors.New("the model lacks the probabilities that decision.costs and decision.threshold need; give `hinge fit` the same config")
	}
	return m, nil
}

// predictor turns batches into output, and keeps the tally.
type predictor struct {
	model   *model.Model
	columns model.Columns
	reasons int
	flags   predictFlags
	keys    *keyJudge    // nil for a model with no keys
	values  *valuesJudge // nil for a classifier

	rows, bad, labelled, right int
	firstFault                 string

	strangers     int // labels that are none of the model's classes
	firstStranger string
	imputed       bool
}

func (p *predictor) writeAll(w io.Writer, format string, data *data) error {
	writer, err := arrowio.NewWriter(w, format)
	if err != nil {
		return err
	}
	for batch, err := range data.batches() {
		if err != nil {
			return err
		}
		table, err := p.answer(batch)
		if err != nil {
			return err
		}
		if err := writer.Write(table); err != nil {
			return err
		}
	}
	if p.bad > 0 && p.bad == p.rows {
		return fmt.Errorf("no row could be predicted; %s", p.firstFault)
	}
	return writer.Close()
}

func (p *predictor) answer(batch *arrowio.Table) (*arrowio.Table, error) {
	rows, first := batch.Rows(), p.rows
	predictions := p.model.PredictWithEffects(rows, p.reasons)
	if p.keys != nil {
		if err := p.keys.check(rows); err != nil {
			return nil, err
		}
	}
	if labels := rows.Column(p.columns.Label); p.values != nil {
		p.values.add(rows, labels, predictions)
	} else if p.keys != nil {
		p.keys.add(rows, labels, predictions)
	}
	if first == 0 {
		p.warnOfSettings(rows, predictions)
	}
	p.tally(rows, predictions)
	if !p.flags.explain {
		return arrowio.Predictions(batch, predictions, p.columns, first)
	}
	explanations, err := p.model.Explain(rows, p.flags.top)
	if err != nil {
		return nil, err
	}
	withWords := slices.ContainsFunc(p.model.Columns(), func(c model.ColumnUse) bool { return c.Use == "words" })
	return arrowio.FromRows(explanationRows(explanations, predictions, rows.Column(p.columns.ID), first, withWords)), nil
}

func (p *predictor) tally(rows model.Rows, predictions model.Predictions) {
	labels := rows.Column(p.columns.Label)
	p.imputed = p.imputed || slices.Contains(predictions.Status, model.Imputed)
	for i, class := range predictions.Class {
		if class < 0 {
			if p.bad++; p.bad == 1 {
				p.firstFault = fmt.Sprintf("row %d: %s", p.rows+i, predictions.Reasons[i])
			}
		} else if labels != nil && p.values == nil {
			p.judge(labels, i, predictions)
		}
	}
	p.rows += rows.Len
}

func (p *predictor) judge(labels *model.Column, row int, predictions model.Predictions) {
	written, err := labels.Label(row, model.Empty)
	if err != nil {
		return
	}
	p.labelled++
	label, _ := labels.Label(row, predictions.LabelKind)
	switch class := slices.Index(predictions.Classes, label); {
	case class == predictions.Class[row]:
		p.right++
	case class < 0:
		p.strangers++
		p.firstStranger = cmp.Or(p.firstStranger, written)
	}
}

const fixedAtFit = " is ignored, because a model keeps the value that it was fitted with; set it for `hinge fit`"

// warnOfSettings tells of the settings that can have no effect on these rows.
func (p *predictor) warnOfSettings(rows model.Rows, predictions model.Predictions) {
	for _, name := range p.columns.Keep {
		if rows.Column(name) == nil {
			warn(fmt.Sprintf("columns.keep names %q, but the file has no such column, so it is null", name))
		}
	}
	if p.columns.Positive == "" {
		return
	}
	asked := model.Column{Kind: model.Text, Texts: []string{p.columns.Positive}}
	if class, err := asked.Label(0, predictions.LabelKind); err != nil || class != predictions.Positive {
		warn("columns.positive" + fixedAtFit)
	}
}

func (p *predictor) report() {
	if p.bad > 0 {
		warn(fmt.Sprintf("no prediction for %s of %s; the first is %s", present.Count(p.bad), present.Of(p.rows, "row"), p.firstFault))
	}
	if p.imputed && p.columns.Missing == "reject" {
		warn("columns.missing" + fixedAtFit)
	}
	if p.strangers > 0 {
		warn(fmt.Sprintf("the model has no class for %s, such as %q; they count as wrong", present.Of(p.strangers, "label"), p.firstStranger))
	}
	if p.labelled > 0 {
		note("accuracy %s%% (%s of %s)", present.Number(100*float64(p.right)/float64(p.labelled), 5),
			present.Count(p.right), present.Of(p.labelled, "labelled row"))
	}
}
