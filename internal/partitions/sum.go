// Package partitions makes one of a fleet's partitions: their states, and their answers.
package partitions

import (
	"cmp"
	"math"
	"slices"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Sum returns the state of several as one. What cannot be added up is that of the first that has learned.
func Sum(all []model.State) (s model.State) {
	if len(all) > 0 {
		first := all[max(slices.IndexFunc(all, func(l model.State) bool { return l.Problem == "" }), 0)]
		s = model.State{Task: first.Task, Columns: first.Columns, Relevance: first.Relevance, Members: first.Members, Problem: first.Problem, Rescales: first.Rescales}
	}
	keys := new(model.KeysState)
	var metrics, served []model.Metrics
	for _, l := range all {
		k := cmp.Or(l.Keys, new(model.KeysState))
		s.RowsSeen, s.WindowRows, s.WaitingRows, s.WaitingLabels = s.RowsSeen+l.RowsSeen, s.WindowRows+l.WindowRows, s.WaitingRows+l.WaitingRows, s.WaitingLabels+l.WaitingLabels
		s.Expired, s.Unmatched, s.Imputed, s.Refused, s.Revised = s.Expired+l.Expired, s.Unmatched+l.Unmatched, s.Imputed+l.Imputed, s.Refused+l.Refused, s.Revised+l.Revised
		s.DelayedRows += l.DelayedRows
		s.Serving.Version, s.Serving.Tested = max(s.Serving.Version, l.Serving.Version), s.Serving.Tested || l.Serving.Tested
		metrics, served = append(metrics, l.Metrics), append(served, l.Serving.Metrics)
		keys.Keys, keys.OwnModels, keys.Troubled, keys.TurnedAway = keys.Keys+k.Keys, keys.OwnModels+k.OwnModels, keys.Troubled+k.Troubled, keys.TurnedAway+k.TurnedAway
		keys.Full, keys.Worst = cmp.Or(keys.Full, k.Full), append(keys.Worst, k.Worst...)
		if s.Columns == nil {
			s.Columns = l.Columns
		}
		if s.Problem != "" && l.RowsSeen > 0 && l.Problem != "" { // and not that of one which has had no row
			s.Problem = l.Problem
		}
	}
	const named = 5
	slices.SortFunc(keys.Worst, model.KeyState.Compare)
	keys.Worst = keys.Worst[:min(len(keys.Worst), named)]
	s.Keys, s.Metrics, s.Serving.Metrics, s.Serving.Findings = keys, sumMetrics(metrics), sumMetrics(served), []model.Finding{}
	s.Members = sumMembers(s.Members, all)
	return s
}

// sumMetrics recovers the counts behind each one's shares.
func sumMetrics(all []model.Metrics) model.Metrics {
	if len(all) > 0 && all[0].Task != solver.Classify {
		return meanMetrics(all)
	}
	type counts struct{ labelled, predicted, right float64 }
	var rows, right, majority, repeat float64
	var names []string
	classes := map[string]*counts{}
	for _, m := range all {
		if m.Rows <= 0 {
			continue
		}
		n := float64(m.Rows)
		rows, right, majority, repeat = rows+n, right+n*m.Accuracy, majority+n*m.MajorityAccuracy, repeat+n*m.RepeatAccuracy
		for _, c := range m.Classes {
			if classes[c.Class] == nil {
				names, classes[c.Class] = append(names, c.Class), new(counts)
			}
			sum := classes[c.Class]
			sum.labelled, sum.right, sum.predicted = sum.labelled+float64(c.Rows), sum.right+rightOf(c), sum.predicted+predictedOf(c, m)
		}
	}
	sum, chance := model.Metrics{Rows: int(rows), Accuracy: right / rows, MajorityAccuracy: majority / rows, RepeatAccuracy: repeat / rows}, 0.0
	for _, name := range names {
		c := classes[name]
		chance += c.labelled * c.predicted / (rows * rows)
		sum.Classes = append(sum.Classes, model.ClassMetrics{Class: name, Rows: int(c.labelled), Precision: c.right / c.predicted, Recall: c.right / c.labelled})
	}
	sum.Kappa = (sum.Accuracy - chance) / (1 - chance)
	return sum
}

// meanMetrics is sumMetrics for a detector or a regression.
func meanMetrics(all []model.Metrics) model.Metrics {
	mean := func(figure func(model.Metrics) float64) float64 {
		var sum, rows float64
		for _, m := range all {
			if v := figure(m); m.Rows > 0 && !math.IsNaN(v) {
				sum, rows = sum+v*float64(m.Rows), rows+float64(m.Rows)
			}
		}
		return sum / rows
	}
	s := all[0]
	for _, m := range all[1:] {
		s.Rows += m.Rows
	}
	s.AlertRate, s.Coverage = mean(func(m model.Metrics) float64 { return m.AlertRate }), mean(func(m model.Metrics) float64 { return m.Coverage })
	s.MAE, s.RMSE = mean(func(m model.Metrics) float64 { return m.MAE }), math.Sqrt(mean(func(m model.Metrics) float64 { return m.RMSE * m.RMSE }))
	s.MeanMAE, s.RepeatMAE = mean(func(m model.Metrics) float64 { return m.MeanMAE }), mean(func(m model.Metrics) float64 { return m.RepeatMAE })
	return s
}

func rightOf(c model.ClassMetrics) float64 {
	if c.Rows == 0 {
		return 0
	}
	return math.Round(c.Recall * float64(c.Rows))
}

// predictedOf is NaN only if several classes were predicted, and never rightly.
func predictedOf(c model.ClassMetrics, m model.Metrics) float64 {
	direct := func(c model.ClassMetrics) float64 {
		if math.IsNaN(c.Precision) {
			return 0
		}
		return math.Round(rightOf(c) / c.Precision)
	}
	if c.Precision != 0 {
		return direct(c)
	}
	left := float64(m.Rows)
	for _, other := range m.Classes {
		if other.Class != c.Class {
			left -= direct(other)
		}
	}
	return left
}

// sumMembers compares each member with the served model over all the partitions, which are independent trials.
func sumMembers(members []model.MemberState, all []model.State) []model.MemberState {
	members = slices.Clone(members)
	for i := range members {
		sum, variance := model.Comparison{Task: members[i].Comparison.Task, Verdict: "unclear", ByCost: members[i].Comparison.ByCost}, 0.0
		for _, s := range all {
			if own := s.Members; i < len(own) && (!math.IsNaN(own[i].Comparison.Margin) || s.Task == solver.Detect) && own[i].Comparison.Rows > 0 {
				c, n := own[i].Comparison, float64(own[i].Comparison.Rows)
				sum.Rows, sum.Accuracy, sum.ServedAccuracy, variance = sum.Rows+c.Rows, sum.Accuracy+n*c.Accuracy, sum.ServedAccuracy+n*c.ServedAccuracy, variance+n*n*c.Margin*c.Margin
				sum.MAE, sum.ServedMAE, sum.AlertRate, sum.ServedAlertRate = sum.MAE+n*c.MAE, sum.ServedMAE+n*c.ServedMAE, sum.AlertRate+n*c.AlertRate, sum.ServedAlertRate+n*c.ServedAlertRate
			}
		}
		n := float64(sum.Rows)
		sum.Accuracy, sum.ServedAccuracy, sum.Margin = sum.Accuracy/n, sum.ServedAccuracy/n, math.Sqrt(variance)/n
		sum.MAE, sum.ServedMAE, sum.AlertRate, sum.ServedAlertRate = sum.MAE/n, sum.ServedMAE/n, sum.AlertRate/n, sum.ServedAlertRate/n
		lead := sum.Accuracy - sum.ServedAccuracy
		if sum.Task == solver.Regress {
			lead = sum.ServedMAE - sum.MAE
		}
		if lead > sum.Margin {
			sum.Verdict = "better"
		} else if lead < -sum.Margin {
			sum.Verdict = "worse"
		}
		members[i].Comparison = sum
	}
	return members
}
