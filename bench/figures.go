package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// series holds one measure from each run.
type series []float64

func (s *series) add(v float64) { *s = append(*s, v) }

func (s series) quantile(p float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(s)), nil)
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// over divides run by run, so that a slow minute on the machine touches both sides.
func (s series) over(other series) series {
	n := min(len(s), len(other))
	return floats.DivTo(make([]float64, n), s[:n], other[:n])
}

// geometricMean is taken across several series, run by run.
func geometricMean(all []series) (means series) {
	for run := range all[0] {
		var across series
		for _, s := range all {
			across.add(s[run])
		}
		means.add(stat.GeometricMean(across, nil))
	}
	return means
}

func (s series) ratio() string {
	return fmt.Sprintf("%s× (%s–%s)", digits(s.median()), digits(slices.Min(s)), digits(slices.Max(s)))
}

func (s series) percent() string {
	return fmt.Sprintf("%.0f%% (%.0f–%.0f)", 100*s.median(), 100*slices.Min(s), 100*slices.Max(s))
}

func digits(v float64) string {
	switch {
	case v >= 20:
		return fmt.Sprintf("%.0f", v)
	case v >= 1:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.2f", v)
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 1e-3:
		return digits(seconds*1e3) + " ms"
	}
	return digits(seconds*1e6) + " µs"
}

func rate(perSecond float64) string {
	switch {
	case perSecond >= 1e6:
		return fmt.Sprintf("%.2f M/s", perSecond/1e6)
	case perSecond >= 1e3:
		return digits(perSecond/1e3) + " k/s"
	}
	return digits(perSecond) + "/s"
}

func megabytes(bytes float64) string { return digits(bytes/1e6) + " MB" }

func timed(do func()) (seconds float64) {
	began := time.Now()
	do()
	return time.Since(began).Seconds()
}

// header starts a Markdown table, and row adds to it.
func header(cells ...string) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }
