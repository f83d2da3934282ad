package watch

import (
	"fmt"
	"math"
	"slices"
)

const (
	// EnoughRows must have been tested before a model is judged.
	EnoughRows = 100
	// baselineRuns is how far back a model is set beside the baselines.
	baselineRuns = 40
	// A difference must be of so many standard errors.
	deviations = 3
	// leastSkill is the share of the way from guessing to no error, in mean recall or in cost, that is worth a model.
	leastSkill = 0.05
	// rareRows outside the commonest class, or else a full record, must show that a model has less.
	rareRows = 200
)

// The codes of findings beside the baselines. That of rows which the model cannot use is for the caller to complete.
const (
	Unscored      = "model_cannot_score"
	belowBaseline = "below_baseline"
	noSkill       = "no_skill"
)

// againstBaselines returns at most one finding. Accuracy alone would condemn a
// model that gives some of it up to find a rare class, so each class's recall counts too.
func (w *Watch) againstBaselines(cost Cost) []Finding {
	if unusable := w.Unusable(); unusable != nil {
		return unusable
	}
	runs := w.runs[len(w.runs)-min(w.own, baselineRuns):]
	s := sum(runs)
	if s.all.rows < EnoughRows {
		return nil
	}
	byCost := func(t tally) float64 { return cost(t.label) }
	earned, recall := s.share(model, byCost), s.share(model, byClass)

	f := Finding{Code: belowBaseline, Since: runs[0].at}
	switch rival := s.share(majority, byCost); {
	case (s.lacksSkill() || len(s.classes) == 1) && earned.below(rival, leastSkill):
		f.Failing, f.Text = true, s.describe("always naming the commonest class", s.all.majority)
	case earned.below(s.share(repeat, byCost), 0) && recall.below(s.share(repeat, byClass), 0):
		f.Text = s.describe("repeating the last label", s.all.repeat)
	default:
		return w.seekNoSkill(s, len(runs))
	}
	return []Finding{f}
}

// Unusable has a finding if the serving model could not use most of the latest rows.
func (w *Watch) Unusable() []Finding {
	latest := w.runs[len(w.runs)-min(w.own, latestRows/runRows):]
	if all := sum(latest).all; all.rows > 0 && 2*all.unscored >= all.rows {
		return []Finding{{Code: Unscored, Failing: true, Since: latest[0].at, Text: fmt.Sprintf("the model could not use %d of the last %d labelled rows", all.unscored, all.rows)}}
	}
	return nil
}

// These choose whose answers a share is of, and weigh each class alike.
func model(t tally) int       { return t.right }
func majority(t tally) int    { return t.majority }
func repeat(t tally) int      { return t.repeat }
func byClass(t tally) float64 { return 1 / float64(t.rows) }

// seekNoSkill starts from the sums of so many of the last runs. A model takes
// many rows of a rare class to learn it, so it is not blamed before it has seen them.
func (w *Watch) seekNoSkill(s sums, runs int) []Finding {
	for ; s.all.rows-s.commonest().rows < rareRows && runs < w.own; runs++ {
		s.add(&w.runs[len(w.runs)-1-runs], 1)
	}
	if s.all.rows-s.commonest().rows < rareRows && runs < keptRuns || !s.lacksSkill() {
		return nil
	}
	worst := slices.MaxFunc(s.classes, func(a, b tally) int { return (a.rows - a.right) - (b.rows - b.right) })
	return []Finding{{Code: noSkill, Since: w.runs[len(w.runs)-runs].at, Text: fmt.Sprintf("%s; it found %d of %d rows of the class %q",
		s.describe("always naming the commonest class", s.all.majority), worst.right, worst.rows, worst.label)}}
}

func (s *sums) commonest() tally {
	return slices.MaxFunc(s.classes, func(a, b tally) int { return a.rows - b.rows })
}

// lacksSkill says whether the mean recall is surely little better than that of guessing.
func (s *sums) lacksSkill() bool {
	guessing, recall := 1/float64(len(s.classes)), s.share(model, byClass)
	return len(s.classes) > 1 && recall.value+2*recall.error < guessing+leastSkill*(1-guessing)
}

// estimate is a share, with its standard error.
type estimate struct{ value, error float64 }

func (e estimate) below(other estimate, by float64) bool {
	return e.value < other.value-by-deviations*math.Hypot(e.error, other.error)
}

// share returns that of the rows which were right, each with the weight of its class.
func (s *sums) share(right func(tally) int, weight func(tally) float64) estimate {
	var total, hits, variance float64
	for _, t := range s.classes {
		w, rows := weight(t), float64(t.rows)
		rate := (float64(right(t)) + 2) / (rows + 4) // so that a few rows, all alike, do not pass for certainty
		total, hits, variance = total+w*rows, hits+w*float64(right(t)), variance+w*w*rows*rate*(1-rate)
	}
	return estimate{hits / total, math.Sqrt(variance) / total}
}

func (s *sums) describe(baseline string, right int) string {
	return fmt.Sprintf("the model was right on %s of the last %d labelled rows, and %s on %s",
		percent(s.all.recall()), s.all.rows, baseline, percent(float64(right)/float64(s.all.rows)))
}
