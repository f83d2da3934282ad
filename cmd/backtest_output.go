package cmd

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/internal/plots"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// withPredictions has a replay write its predictions to a file, whole or not at all. With no path it only runs it.
func withPredictions(path string, columns model.Columns, options backtest.Options, replay func(backtest.Options) error) error {
	if path == "" {
		return replay(options)
	}
	format, err := arrowio.FormatOf(path)
	if err != nil {
		return usageError{err}
	}
	return writeFile(path, func(w io.Writer) error {
		writer, err := arrowio.NewWriter(w, format)
		if err != nil {
			return err
		}
		options.OnPredictions = func(first int, rows model.Rows, p model.Predictions) error {
			table, err := besideLabels(rows, p, columns, first)
			if err != nil {
				return err
			}
			return writer.Write(table)
		}
		if err := replay(options); err != nil {
			return err
		}
		return writer.Close()
	})
}

// besideLabels returns the table of the predictions subject, with the label as one more kept column.
func besideLabels(rows model.Rows, p model.Predictions, columns model.Columns, first int) (*arrowio.Table, error) {
	const name = "label"
	copied := model.Rows{Len: rows.Len}
	columns.Keep = slices.DeleteFunc(slices.Clone(columns.Keep), func(kept string) bool { return strings.EqualFold(kept, name) })
	for _, kept := range append([]string{columns.ID}, columns.Keep...) {
		if c := rows.Column(kept); c != nil {
			copied.Columns = append(copied.Columns, *c)
			copied.Columns[len(copied.Columns)-1].Member = false
		}
	}
	label := *cmp.Or(rows.Column(columns.Label), new(model.Column)) // a detector's rows need none
	label.Name, label.Member = name, false
	copied.Columns, columns.Keep = append(copied.Columns, label), append(columns.Keep, name)
	return arrowio.Predictions(arrowio.FromRows(copied), p, columns, first)
}

// withFigure draws a figure once a replay has run, and checks its path before. With no path it only runs it.
func withFigure(path string, replay func() error, draw func() (*plots.Figure, error)) error {
	if path == "" {
		return replay()
	}
	return writeFigure(path, func() (*plots.Figure, error) {
		if err := replay(); err != nil {
			return nil, err
		}
		return draw()
	})
}

func accuracyFigure(name string, r backtest.Result) (*plots.Figure, error) {
	points := make([]plots.Point, len(r.Series))
	for i, p := range r.Series {
		points[i] = plots.Point{Rows: p.Row, Model: p.Model, Constant: p.Constant, Repeat: p.Repeat}
		if r.Task == solver.Detect {
			if points[i].Repeat = math.NaN(); r.AUC == nil {
				points[i].Constant = math.NaN()
			}
		}
		if r.Keys != nil && i < len(r.Keys.OneModel.Series) {
			points[i].OneModel = &r.Keys.OneModel.Series[i].Model
		}
	}
	return plots.Series(r.Task, "Backtest of "+name, points)
}

func thresholdFigure(name string, r backtest.Result) (*plots.Figure, error) {
	points := make([]plots.Threshold, len(r.Curve))
	for i, t := range r.Curve {
		points[i] = plots.Threshold{Threshold: t.Threshold, Precision: orNaN(t.Precision), Recall: orNaN(t.Recall), AlertRate: t.AlertRate, Cost: t.Cost}
	}
	return plots.Thresholds("Thresholds on "+name, r.Positive, points, r.CostOfNoAlerts)
}

// writeFigure checks the path before draw does its work.
func writeFigure(path string, draw func() (*plots.Figure, error)) error {
	if err := plots.CheckPath(path); err != nil {
		return usageError{err}
	}
	return writeFile(path, func(w io.Writer) error {
		figure, err := draw()
		if err != nil {
			return err
		}
		return figure.Write(w, path)
	})
}
