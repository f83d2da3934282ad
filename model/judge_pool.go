package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// A member's weight is its prior times exp(−errorCost × its errors), which with costs count by those, and an error fades by half in errorHalfLife labelled rows.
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

// run sums up how a member and the served model voted on the same rows. Each row counts for the cost of missing it.
type run struct {
	rows                      int
	stake, right, servedRight float64
	disagreed                 float64 // the squared costs of the rows on which just one of them was right
}

func (r run) plus(other run) run {
	return run{r.rows + other.rows, r.stake + other.stake, r.right + other.right, r.servedRight + other.servedRight, r.disagreed + other.disagreed}
}

// rank takes what each member said of a row, and its label. One that said nothing is charged the others' mean.
func rank(standings []standing, g *guess, label string, costs costs) {
	said, wrong := 0, 0
	for _, class := range g.members {
		said, wrong = said+oneIf(class != ""), wrong+oneIf(class != "" && class != label)
	}
	if said == 0 {
		return
	}
	cost, unit := costs.of(label), costs.unit()
	for i := range standings {
		s, charge := &standings[i], float64(wrong)/float64(said)
		if class := g.members[i]; class != "" {
			charge = float64(oneIf(class != label))
			s.count(charge*cost, float64(oneIf(g.voted() != label))*cost, cost)
		}
		s.errors = s.errors*errorFading + charge*cost/unit
	}
}

// count takes what a row cost the member and the served model, of the most that it could.
func (s *standing) count(loss, servedLoss, stake float64) {
	if len(s.runs) == 0 || s.runs[len(s.runs)-1].rows == runRows {
		s.runs = append(s.runs[max(len(s.runs)-keptRuns+1, 0):], run{})
	}
	r := &s.runs[len(s.runs)-1]
	*r = r.plus(run{1, stake, stake - loss, stake - servedLoss, (loss - servedLoss) * (loss - servedLoss)})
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
	Task            solver.Task `json:"task,omitempty"`
	Rows            int         `json:"rows"` // at most 10,000
	Accuracy        float64     `json:"accuracy" only:"classify"`
	ServedAccuracy  float64     `json:"served_accuracy" only:"classify"`
	MAE             float64     `json:"mae" only:"regress"`
	ServedMAE       float64     `json:"served_mae" only:"regress"`
	AlertRate       float64     `json:"alert_rate" only:"detect"`
	ServedAlertRate float64     `json:"served_alert_rate" only:"detect"`
	// Margin is the difference that chance alone would pass once in a hundred times.
	Margin float64 `json:"margin"`
	// Verdict is "better" or "worse" if the difference is over the Margin, and else "unclear", as it always is for a detector.
	Verdict string `json:"verdict"`
	// ByCost says that in these figures each row counts for what Decision.Costs makes of missing it.
	ByCost bool `json:"by_cost" only:"classify"`
}

// MarshalJSON writes unknown figures as null.
func (c Comparison) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(c, c.Task) }

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Comparison) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, c) }

// Figures returns the task's figure for the member, and for the served model.
func (c Comparison) Figures() (own, served float64) {
	switch c.Task {
	case solver.Detect:
		return c.AlertRate, c.ServedAlertRate
	case solver.Regress:
		return c.MAE, c.ServedMAE
	default:
		return c.Accuracy, c.ServedAccuracy
	}
}

// chanceDeviations is how far a normal value lies from its mean once in a hundred times.
const chanceDeviations = 2.576

func (j *judge) compare(member int) Comparison {
	c, stake := j.standings[member].compare()
	loss, servedLoss := stake*(1-c.Accuracy), stake*(1-c.ServedAccuracy)
	if stake == 0 { // no row had an error
		loss, servedLoss = 0, 0
	}
	switch c.Task, c.ByCost = j.task, len(j.decision.Costs) > 0; j.task {
	case solver.Classify:
		return c
	case solver.Regress:
		c.MAE, c.ServedMAE, c.Margin = loss, servedLoss, stake*c.Margin
	case solver.Detect:
		c.AlertRate, c.ServedAlertRate, c.Margin, c.Verdict = loss, servedLoss, math.NaN(), "unclear"
	}
	c.Accuracy, c.ServedAccuracy = math.NaN(), math.NaN()
	return c
}

// compare is McNemar's test. Errors come in streaks on a stream, which that takes for
// so many pieces of evidence. So the variance is no less than the runs show.
// It also returns the mean stake of a row.
func (s *standing) compare() (c Comparison, stake float64) {
	var all run
	for _, r := range s.runs {
		all = all.plus(r)
	}
	lead, variance := all.right-all.servedRight, 0.0
	for _, r := range s.runs {
		variance += math.Pow(r.right-r.servedRight-lead*ratio(r.rows, all.rows), 2)
	}
	const leastRuns = 4 // with fewer, one streak could be all that they hold
	margin := chanceDeviations*math.Sqrt(max(variance, all.disagreed)) + all.stake/float64(all.rows)
	stake = all.stake / float64(all.rows)
	c = Comparison{Rows: all.rows, Accuracy: all.right / all.stake, ServedAccuracy: all.servedRight / all.stake, Margin: math.NaN(), Verdict: "unclear"}
	if all.rows < leastRuns*runRows {
		return c, stake
	}
	c.Margin = margin / all.stake
	if lead > margin {
		c.Verdict = "better"
	} else if lead < -margin {
		c.Verdict = "worse"
	}
	return c, stake
}

func (s *standing) code(c *codec.Coder) {
	c.Float(&s.errors)
	c.Check(s.errors >= 0 && finite(s.errors), "count of errors")
	codec.Slice(c, &s.runs, 33, func(c *codec.Coder, r *run) {
		codec.Int(c, &r.rows)
		codeFloats(c, &r.stake, &r.right, &r.servedRight, &r.disagreed)
		c.Check(0 < r.rows && r.rows <= runRows && min(r.right, r.servedRight, r.disagreed) >= 0 && max(r.right, r.servedRight) <= r.stake && finite(r.stake+r.disagreed), "run of rows")
	})
}
