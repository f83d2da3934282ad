package main

import "fmt"

// compareClasses uses letter: 26 classes, whose 16 features run from 0 to 15.
func (b *bench) compareClasses() {
	table := b.dataSet("letter.csv.gz")
	job := svmJob{Data: b.share("letter", table.Rows()), Kernel: "rbf", C: 10, Gamma: 0.03, Train: span{0, 16000}, Score: span{16000, 20000}}
	var hinge, onedal times
	var ours, theirs svmOutcome
	var single series
	solved := 0
	for range b.runs {
		t, fit := b.fit(svmSpec(job), table, job.Train.To)
		objective := t.objective()
		ours = t.score(job.Score)
		hinge.add(fit, t.slide(10), ours.RowsPerSecond)
		for range 10 {
			single.add(t.learn(1))
			solved = max(solved, t.pairsSolved())
		}
		theirs = b.onedal(job, objective)
		requireAgreement(ours.Correct, theirs.Correct, job.Score)
		onedal.add(theirs.FitSeconds, theirs.FitSeconds, theirs.RowsPerSecond)
	}
	header("letter", "hinge", "oneDAL", "Ratio")
	for _, measure := range []int{coldFit, slide} {
		row(measureNames[measure], duration(hinge[measure].median()), duration(onedal[measure].median()), onedal[measure].over(hinge[measure]).ratio())
	}
	row(measureNames[scoring], rate(1/hinge[scoring].median()), rate(1/onedal[scoring].median()), onedal[scoring].over(hinge[scoring]).ratio())
	row("Slide of one row", fmt.Sprintf("%s; at most %d of 325 pairs solved", duration(single.median()), solved), "", "")
	row("Right, of 4,000", fmt.Sprint(ours.Correct), fmt.Sprint(theirs.Correct), "")
}

// compareLinear uses all of a9a.
func (b *bench) compareLinear() {
	table := b.dataSet("a9a.svm.gz")
	job := svmJob{Data: b.share("a9a-all", table.Rows()), Kernel: "linear", C: 1, Train: span{0, table.Len()}, Score: span{0, 2000}}
	var fits, scores [2]series
	for range min(b.runs, 2) {
		t, fit := b.fit(svmSpec(job), table, table.Len())
		theirs := b.libsvm(job, t.objective())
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
