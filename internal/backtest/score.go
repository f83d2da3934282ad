package backtest

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/hinge/hinge/model"
)

// scoreboard judges a classifier. Its memory grows with their number only if there is a positive class to rank them by.
type scoreboard struct {
	series  series
	classes map[string]*classCounts

	costs    map[string]float64
	positive string
	ranking  ranking

	squaredError  float64
	probabilities int
}

type classCounts struct{ labelled, predicted, right int }

func (s *scoreboard) class(name string) *classCounts {
	if s.classes == nil {
		s.classes = map[string]*classCounts{}
	}
	if s.classes[name] == nil {
		s.classes[name] = &classCounts{}
	}
	return s.classes[name]
}

func (s *scoreboard) add(row int, truth, predicted string, guesses baselines) {
	s.series.add(hits{row, 1, float64(count(predicted == truth)), float64(count(guesses.majority == truth)), float64(count(guesses.last == truth))})
	s.class(truth).labelled++
	s.class(predicted).predicted++
	s.class(truth).right += count(predicted == truth)
}

func (s *scoreboard) rows() int { return s.series.all.rows }

func (s *scoreboard) addProbability(p float64, happened bool) {
	if !math.IsNaN(p) {
		miss := p - float64(count(happened))
		s.squaredError += miss * miss
		s.probabilities++
	}
}

func (s *scoreboard) costOf(label string) float64 {
	if cost, named := s.costs[label]; named {
		return cost
	}
	return 1
}

func (s *scoreboard) rank(truth string, score, probability float64) {
	if s.positive != "" && !math.IsNaN(score) {
		s.ranking.rows = append(s.ranking.rows, ranked{score, probability, s.costOf(truth), truth == s.positive})
	}
}

// result takes the config's threshold, or 0.
func (s *scoreboard) result(threshold float64) Result {
	all, n := s.series.all.point(), float64(s.rows())
	result := Result{
		Rows: s.rows(), Accuracy: all.Model, MajorityAccuracy: all.Constant, RepeatAccuracy: all.Repeat,
		Brier: known(s.squaredError / float64(s.probabilities)), Series: s.series.points(),
	}
	chance, recalls, labelledClasses := 0.0, 0.0, 0
	for _, name := range slices.SortedFunc(maps.Keys(s.classes), compareClasses) {
		c := s.classes[name]
		labelled, predicted, right := float64(c.labelled), float64(c.predicted), float64(c.right)
		chance += labelled / n * predicted / n
		if result.Cost += (labelled - right) * s.costOf(name) / n; labelled > 0 {
			recalls, labelledClasses = recalls+right/labelled, labelledClasses+1
		}
		result.Classes = append(result.Classes, model.ClassMetrics{Class: name, Rows: c.labelled, Precision: right / predicted, Recall: right / labelled})
	}
	result.Kappa = known((all.Model - chance) / (1 - chance))
	result.BalancedAccuracy, result.Costs, result.Positive = recalls/float64(labelledClasses), s.costs, s.positive
	auc, averagePrecision := s.ranking.areas()
	result.AUC, result.AveragePrecision = known(auc), known(averagePrecision)
	result.Thresholds, result.Curve = s.ranking.at(tableThresholds(threshold)), s.ranking.at(plotThresholds())
	if never := s.ranking.at([]float64{math.Inf(1)}); never != nil {
		result.CostOfNoAlerts = never[0].Cost
	}
	return result
}

// compareClasses puts 2 before 10.
func compareClasses(a, b string) int {
	x, _ := strconv.ParseInt(a, 10, 64)
	y, _ := strconv.ParseInt(b, 10, 64)
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// known returns nil for a figure that is undefined.
func known(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
