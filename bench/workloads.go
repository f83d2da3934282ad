package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/compute/simd"
)

// workload is a row of workloads.tsv, with its data.
type workload struct {
	name        string
	table       *arrowio.Table
	job         svmJob
	first, last float64 // the optimum on the first window, and on the last
	correct     int     // of the rows past the first window, by its model
}

func (b *bench) readWorkloads() (workloads []workload) {
	file := must(os.Open(filepath.Join(b.workloads, "workloads.tsv")))
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	lines := must(reader.ReadAll())
	for _, line := range lines[1:] {
		number := func(column string) float64 { return must(strconv.ParseFloat(line[slices.Index(lines[0], column)], 64)) }
		workloads = append(workloads, workload{
			name: line[0], first: number("objective_first"), last: number("objective_last"), correct: int(number("correct_of_next_2000")),
			job: svmJob{Kernel: "rbf", C: number("c"), Gamma: number("gamma"), Train: span{0, int(number("window"))}},
		})
	}
	return workloads
}

// The three measures, each in seconds: for scoring, those of one row.
const (
	coldFit = iota
	slide
	scoring
	measures
)

var measureNames = [measures]string{"Cold fit", "Slide of 100 rows, against a refit", "Scoring"}

type times [measures]series

func (t *times) add(fit, slide, rowsPerSecond float64) {
	for measure, seconds := range [measures]float64{fit, slide, 1 / rowsPerSecond} {
		t[measure].add(seconds)
	}
}

type contest struct {
	name                            string
	hinge, portable, onedal, libsvm times
	rounding                        [2]float64 // hinge's and oneDAL's
}

// slowRuns is the most runs of LIBSVM and the portable path.
const slowRuns = 2

func (b *bench) compareWorkloads() {
	var contests []contest
	for _, w := range b.readWorkloads() {
		fmt.Fprintln(os.Stderr, "measuring", w.name)
		w.table = load(b.workloads, w.name+".arrow")
		w.job.Data, w.job.Score = b.share(w.name, w.table.Rows()), span{0, w.table.Len()}
		refit := w.job
		refit.Train, refit.Score = span{w.table.Len() - w.job.Train.To, w.table.Len()}, span{}

		c := contest{name: w.name}
		for run := range b.runs {
			ours := b.runHinge(w, &c.hinge)
			first, last := b.onedal(w.job, w.first), b.onedal(refit, w.last)
			requireAgreement(ours.Correct, first.Correct, w.job.Score)
			c.onedal.add(first.FitSeconds, last.FitSeconds, first.RowsPerSecond)
			c.rounding = [2]float64{ours.Rounding, first.Rounding}
			if run < slowRuns {
				restore := simd.Use("portable")
				b.runHinge(w, &c.portable)
				restore()
				job := w.job
				job.Score.To = 2000 // it scores a row at a time, so fewer rows give the same rate
				o := b.libsvm(job, w.first)
				c.libsvm.add(o.FitSeconds, o.FitSeconds, o.RowsPerSecond)
			}
		}
		contests = append(contests, c)
	}
	for measure := range measures {
		report(contests, measure)
	}
	header("Largest rounding error of a score", "hinge", "oneDAL")
	for _, c := range contests {
		row(c.name, fmt.Sprintf("%.0e", c.rounding[0]), fmt.Sprintf("%.0e", c.rounding[1]))
	}
	if b.chart != "" {
		drawChart(b.chart, contests)
	}
}

func (b *bench) runHinge(w workload, into *times) (scored svmOutcome) {
	t, fit := b.fit(svmSpec(w.job), w.table, w.job.Train.To)
	requireObjective("hinge's fit of "+w.name, t.objective(), w.first)
	scored = t.score(w.job.Score)
	next := span{w.job.Train.To, w.table.Len()}
	rows := next.of(w.table)
	predictions := t.learner.Model().Predict(rows)
	requireAgreement(countCorrect(predictions, labels(rows)), w.correct, next)
	scored.Rounding = rounding(t.learner.Model(), rows, predictions)
	slide := t.slide((w.table.Len() - w.job.Train.To) / slideRows)
	requireObjective("hinge's last slide of "+w.name, t.objective(), w.last)
	into.add(fit, slide, scored.RowsPerSecond)
	return scored
}

func report(contests []contest, measure int) {
	show := duration
	if measure == scoring {
		show = func(seconds float64) string { return rate(1 / seconds) }
	}
	header(measureNames[measure], "hinge", "oneDAL", "LIBSVM", "hinge against oneDAL", "against LIBSVM", "portable against LIBSVM")
	var onedal, libsvm, portable []series
	for i, c := range contests {
		onedal = append(onedal, c.onedal[measure].over(c.hinge[measure]))
		libsvm = append(libsvm, c.libsvm[measure].over(c.hinge[measure]))
		portable = append(portable, c.libsvm[measure].over(c.portable[measure]))
		row(c.name, show(c.hinge[measure].median()), show(c.onedal[measure].median()), show(c.libsvm[measure].median()),
			onedal[i].ratio(), libsvm[i].ratio(), portable[i].ratio())
	}
	row("geometric mean", "", "", "", geometricMean(onedal).ratio(), geometricMean(libsvm).ratio(), geometricMean(portable).ratio())
	fmt.Println()
}
