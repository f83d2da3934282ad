package main

import "fmt"

// compareClasses uses letter: 26 classes, whose 16 features run from 0 to 15.
func (b *bench) compareClasses() {
	table := b.dataSet("letter.csv.gz")
	job := svmJob{Data: b.share("letter", table.Rows()), Kernel: "rbf", C: 10, Gamma: 0.03, Train: span{0, 16000}, Score: span{16000, 20000}}
	var hinge, onedal times
	var ours, theirs svmOutcome
	for range b.runs {
		t, fit := b.fit(svmSpec(job), table, job.Train.To)
		ours = t.score(job.Score)
		hinge.add(fit, t.slide(10), ours.RowsPerSecond)
		theirs = b.onedal(job, func(o svmOutcome) bool { return agree(ours.Correct, o.Correct, job.Score) })
		onedal.add(theirs.FitSeconds, theirs.FitSeconds, theirs.RowsPerSecond)
	}
	header("letter", "hinge", "oneDAL", "Ratio")
	for _, measure := range []int{coldFit, slide} {
		row(measureNames[measure], duration(hinge[measure].median()), duration(onedal[measure].median()), onedal[measure].over(hinge[measure]).ratio())
	}
	row(measureNames[scoring], rate(1/hinge[scoring].median()), rate(1/onedal[scoring].median()), onedal[scoring].over(hinge[scoring]).ratio())
	row("Right, of 4,000", fmt.Sprint(ours.Correct), fmt.Sprint(theirs.Correct), "")
}

// compareLinear uses all of a9a.
func (b *bench) compareLinear() {
	table := b.dataSet("a9a.svm.gz")
	job := svmJob{Data: b.share("a9a-all", table.Rows()), Kernel: "linear", C: 1, Train: span{0, table.Len()}, Score: span{0, 2000}}
	var fits, scores [2]series
	for range min(b.runs, 2) {
		t, fit := b.fit(svmSpec(job), table, table.Len())
		theirs := b.libsvm(job)
		requireObjective("hinge's linear fit", t.objective(), theirs.Objective)
		requireAgreement(t.score(job.Score).Correct, theirs.Correct, job.Score)
		fits[0].add(fit)
		fits[1].add(theirs.FitSeconds)
		scores[0].add(t.score(job.Train).RowsPerSecond)
		scores[1].add(theirs.RowsPerSecond)
	}
	header("a9a, linear, C = 1", "hinge", "LIBSVM", "Ratio")
	row(measureNames[coldFit], duration(fits[0].median()), duration(fits[1].median()), fits[1].over(fits[0]).ratio())
	row(measureNames[scoring], rate(scores[0].median()), rate(scores[1].median()), scores[0].over(scores[1]).ratio())
}
