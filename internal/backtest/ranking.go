package backtest

import (
	"cmp"
	"math"
	"slices"
)

// Threshold is what would have come of predicting the positive class from a probability on.
type Threshold struct {
	Threshold float64  `json:"threshold"`
	Alerts    int      `json:"alerts"`
	AlertRate float64  `json:"alert_rate"` // among the rows that had a probability
	Precision *float64 `json:"precision"`  // nil with no alerts
	Recall    *float64 `json:"recall"`     // nil with no positive rows
	Cost      float64  `json:"cost"`       // of the misses and the false alerts, for each row
}

// shownThresholds are those of the table. The plot has finer steps.
var shownThresholds = []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9}

// ranking keeps what each prediction said of the positive class.
type ranking struct{ rows []ranked }

type ranked struct {
	score, probability float64
	cost               float64 // of being wrong about it
	positive           bool
}

// areas returns those under the ROC curve and, in steps, under the curve of precision by recall. Both rank
// by score, with tied rows taken together. They are NaN unless both positive rows and others have a score.
func (r *ranking) areas() (auc, averagePrecision float64) {
	slices.SortFunc(r.rows, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	var hits, others, tiedHits, tiedOthers float64
	for i, row := range r.rows {
		tiedHits, tiedOthers = tiedHits+float64(count(row.positive)), tiedOthers+float64(count(!row.positive))
		if i+1 < len(r.rows) && r.rows[i+1].score == row.score {
			continue
		}
		auc += tiedOthers * (hits + tiedHits/2)
		hits, others = hits+tiedHits, others+tiedOthers
		averagePrecision += tiedHits * hits / (hits + others)
		tiedHits, tiedOthers = 0, 0
	}
	if hits == 0 || others == 0 {
		return math.NaN(), math.NaN()
	}
	return auc / (hits * others), averagePrecision / hits
}

// at returns a row for each of some rising thresholds, or none if no prediction had a probability.
func (r *ranking) at(thresholds []float64) (table []Threshold) {
	rows := slices.DeleteFunc(slices.Clone(r.rows), func(row ranked) bool { return math.IsNaN(row.probability) })
	slices.SortFunc(rows, func(a, b ranked) int { return cmp.Compare(a.probability, b.probability) })
	positives, falseAlerts := 0, 0.0
	for _, row := range rows {
		positives, falseAlerts = positives+count(row.positive), falseAlerts+row.cost*float64(count(!row.positive))
	}
	n, hits, misses := float64(len(rows)), positives, 0.0
	for i := 0; n > 0 && i < len(thresholds); i++ {
		for ; len(rows) > 0 && rows[0].probability < thresholds[i]; rows = rows[1:] {
			if rows[0].positive {
				hits, misses = hits-1, misses+rows[0].cost
			} else {
				falseAlerts -= rows[0].cost
			}
		}
		table = append(table, Threshold{
			Threshold: thresholds[i], Alerts: len(rows), AlertRate: float64(len(rows)) / n, Cost: (misses + max(falseAlerts, 0)) / n,
			Precision: known(float64(hits) / float64(len(rows))), Recall: known(float64(hits) / float64(positives)),
		})
	}
	return table
}

// tableThresholds adds the config's own, if it has one, to those that are always shown.
func tableThresholds(own float64) []float64 {
	if own == 0 {
		return shownThresholds
	}
	return slices.Compact(slices.Sorted(slices.Values(append([]float64{own}, shownThresholds...))))
}

// plotThresholds are evenly spread on a logarithmic axis, from a thousandth to nearly 1.
func plotThresholds() []float64 {
	const steps = 120
	thresholds := make([]float64, steps)
	for i := range thresholds {
		thresholds[i] = math.Pow(1000, float64(i)/steps-1)
	}
	return thresholds
}
