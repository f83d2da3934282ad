package main

import (
	"fmt"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// taskWorkloads are real rows, standardised beforehand. The last 2,000 of each are slid into the window.
var taskWorkloads = []struct {
	task     solver.Task
	name     string
	window   int
	c, gamma float64 // gamma is over the number of features
}{
	{solver.Detect, "mammography", 8000, 0, 0.3}, {solver.Detect, "skab", 8000, 0, 0.3}, {solver.Detect, "servers", 8000, 0, 0.3},
	{solver.Regress, "bikes", 6000, 3, 1}, {solver.Regress, "traffic", 6000, 3, 1}, {solver.Regress, "pm25", 6000, 3, 1},
}

// compareTasks times detection and regression beside the faster of the peers that have them. oneDAL has no one-class SVM.
func (b *bench) compareTasks() {
	const slid = 2000
	header("Task", "Data", "Fit", "beside the peer", "Slide of 100", "beside a refit", "Scoring", "beside the peer", "Objective off by")
	for _, w := range taskWorkloads {
		fmt.Fprintln(os.Stderr, "measuring", w.name)
		rows := standardised(span{0, w.window + slid}.of(b.dataSet(w.name + ".csv.gz")))
		table := arrowio.FromRows(rows)
		job := svmJob{Task: w.task, Data: b.shareNumbers(w.name, rows), Kernel: "rbf", C: w.c, Gamma: w.gamma / float64(len(rows.Columns)-1), Train: span{0, w.window}, Score: span{0, rows.Len}}
		refit := job
		refit.Train, refit.Score = span{slid, rows.Len}, span{}
		var ours, theirs times
		var off series
		for range b.runs {
			t, fit := b.fit(svmSpec(job), table, w.window)
			objectives, scored := [2]float64{t.objective()}, t.score(job.Score)
			ours.add(fit, t.slide(slid/slideRows), scored.RowsPerSecond)
			objectives[1] = t.objective()
			first, last := b.fastest(job, objectives[0], &off), b.fastest(refit, objectives[1], &off)
			theirs.add(first.FitSeconds, last.FitSeconds, first.RowsPerSecond)
		}
		row(append([]string{w.task.String(), w.name}, besidePeer(ours, theirs, off)...)...)
	}
}

// besidePeer gives each measure and its ratio, and then how far the objective was off.
func besidePeer(ours, theirs times, off series) []string {
	return []string{
		duration(ours[coldFit].median()), theirs[coldFit].over(ours[coldFit]).ratio(), duration(ours[slide].median()), theirs[slide].over(ours[slide]).ratio(),
		rate(1 / ours[scoring].median()), theirs[scoring].over(ours[scoring]).ratio(), fmt.Sprintf("%.0e", slices.Max(off)),
	}
}

// fastest gives each measure the best of the peers. It fails unless LIBSVM reaches the objective, and notes by how much it is off.
func (b *bench) fastest(job svmJob, objective float64, off *series) svmOutcome {
	best := b.libsvm(job, objective)
	if off.add(math.Abs(best.Objective/objective - 1)); job.Task != solver.Detect {
		other := b.onedal(job, objective)
		best.FitSeconds, best.RowsPerSecond = min(best.FitSeconds, other.FitSeconds), max(best.RowsPerSecond, other.RowsPerSecond)
	}
	return best
}

// standardised returns the columns of numbers that vary, and the label, each with mean 0 and deviation 1. It leaves out a counter of steps.
func standardised(rows model.Rows) model.Rows {
	scaled := model.Rows{Len: rows.Len}
	for _, c := range rows.Columns {
		if c.Kind != model.Float && c.Kind != model.Int || c.Name == "step" {
			continue
		}
		values := numbers(&c, rows.Len)
		if mean, deviation := stat.PopMeanStdDev(values, nil); deviation > 0 {
			floats.AddConst(-mean, values)
			floats.Scale(1/deviation, values)
			scaled.Columns = append(scaled.Columns, model.Column{Name: c.Name, Kind: model.Float, Floats: values})
		}
	}
	return scaled
}

func numbers(c *model.Column, rows int) []float64 {
	values := make([]float64, rows)
	for i := range values {
		values[i] = must(c.Number(i))
	}
	return values
}
