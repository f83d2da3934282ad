package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/nulljson"
)

// A member's weight is its prior times exp(−errorCost × its errors), and an error fades by half in errorHalfLife labelled rows.
const (
	errorCost     = 0.05
	errorHalfLife = 500
	// A member with less than this share of the best one's weight gets none, and need not be scored.
	leastWeight = 0.1
)

var errorFading = math.Exp2(-1.0 / errorHalfLife)

// standing is a member's record on the rows that it was tested on.
type standing struct {
	errors float64 // faded
	runs   []run   // oldest first
}

// A run is so many rows in a row. A member is compared with the served model on its latest runs.
const runRows, keptRuns = 50, 200

// run counts how a member and the served model did on the same rows.
type run struct {
	rows, right, servedRight int
	disagreed                int // rows on which just one of them was right
}

// rank takes what each member said of a row, and its label. One that said nothing is charged the others' mean.
func rank(standings []standing, g *guess, label string) {
	said, wrong := 0, 0
	for _, class := range g.members {
		said, wrong = said+oneIf(class != ""), wrong+oneIf(class != "" && class != label)
	}
	for i := 0; said > 0 && i < len(standings); i++ {
		s, charge := &standings[i], float64(wrong)/float64(said)
		if class := g.members[i]; class != "" {
			charge = float64(oneIf(class != label))
			s.count(class == label, g.class == label)
		}
		s.errors = s.errors*errorFading + charge
	}
}

func (s *standing) count(right, servedRight bool) {
	if len(s.runs) == 0 || s.runs[len(s.runs)-1].rows == runRows {
		s.runs = append(s.runs[max(len(s.runs)-keptRuns+1, 0):], run{})
	}
	r := &s.runs[len(s.runs)-1]
	r.rows, r.right, r.servedRight, r.disagreed = r.rows+1, r.right+oneIf(right), r.servedRight+oneIf(servedRight), r.disagreed+oneIf(right != servedRight)
}

// regroup follows a change of the config. Each member takes the record of the old one at its
// place in sources, or with −1 starts from the mean of those that are taken. Comparisons start anew if another model serves.
func (j *judge) regroup(sources []int, servedChanged bool) {
	var average standing
	kept := slices.DeleteFunc(slices.Clone(sources), func(source int) bool { return source < 0 || source >= len(j.standings) })
	for _, source := range kept {
		average.errors += j.standings[source].errors / float64(len(kept))
	}
	j.standings = regrouped(j.standings, sources, average)
	for i := 0; servedChanged && i < len(j.standings); i++ {
		j.standings[i].runs = nil
	}
}

func regrouped[T any](old []T, sources []int, missing T) (values []T) {
	for _, source := range sources {
		if source >= 0 && source < len(old) {
			values = append(values, old[source])
		} else {
			values = append(values, missing)
		}
	}
	return values
}

// weightsOf returns weights that sum to 1. A member that does not serve has the prior 0, and at least one must serve.
func weightsOf(standings []standing, priors []float64) []float64 {
	weights := make([]float64, len(standings))
	for i, s := range standings {
		weights[i] = math.Log(priors[i]) - errorCost*s.errors
	}
	best := floats.Max(weights)
	for i, logarithm := range weights {
		if weights[i] = math.Exp(logarithm - best); weights[i] < leastWeight {
			weights[i] = 0
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// Comparison sets a member beside the served model, on the latest rows that both predicted before they were learned.
type Comparison struct {
	Rows           int     `json:"rows"` // at most 10,000
	Accuracy       float64 `json:"accuracy"`
	ServedAccuracy float64 `json:"served_accuracy"`
	// Margin is the difference that chance alone would pass once in a hundred times.
	Margin float64 `json:"margin"`
	// Verdict is "better" or "worse" if the difference is over the Margin, and else "unclear".
	Verdict string `json:"verdict"`
}

// MarshalJSON writes unknown figures as null.
func (c Comparison) MarshalJSON() ([]byte, error) { return nulljson.Marshal(c) }

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Comparison) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, c) }

// chanceDeviations is how far a normal value lies from its mean once in a hundred times.
const chanceDeviations = 2.576

// compare is McNemar's test. Errors come in streaks on a stream, which that takes for
// so many pieces of evidence. So the variance is no less than the runs show.
func (s *standing) compare() Comparison {
	var all run
	for _, r := range s.runs {
		all = run{all.rows + r.rows, all.right + r.right, all.servedRight + r.servedRight, all.disagreed + r.disagreed}
	}
	lead, variance := float64(all.right-all.servedRight), 0.0
	for _, r := range s.runs {
		variance += math.Pow(float64(r.right-r.servedRight)-lead*ratio(r.rows, all.rows), 2)
	}
	const leastRuns = 4 // with fewer, one streak could be all that they hold
	margin := chanceDeviations*math.Sqrt(max(variance, float64(all.disagreed))) + 1
	c := Comparison{Rows: all.rows, Accuracy: ratio(all.right, all.rows), ServedAccuracy: ratio(all.servedRight, all.rows), Margin: math.NaN(), Verdict: "unclear"}
	if all.rows < leastRuns*runRows {
		return c
	}
	c.Margin = margin / float64(all.rows)
	if lead > margin {
		c.Verdict = "better"
	} else if lead < -margin {
		c.Verdict = "worse"
	}
	return c
}

func (s *standing) code(c *codec.Coder) {
	c.Float(&s.errors)
	c.Check(s.errors >= 0 && finite(s.errors), "count of errors")
	codec.Slice(c, &s.runs, 4, func(c *codec.Coder, r *run) {
		codeInts(c, &r.rows, &r.right, &r.servedRight, &r.disagreed)
		c.Check(0 < r.rows && r.rows <= runRows && min(r.right, r.servedRight, r.disagreed) >= 0 && max(r.right, r.servedRight, r.disagreed) <= r.rows, "run of rows")
	})
}
