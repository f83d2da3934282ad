package present

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// mostRows is where a table that grows with the data is cut short.
const mostRows = 12

// Summary adds what a model is, and how well it was solved.
func (p *Page) Summary(s model.Summary) {
	title := "Model"
	if s.Version > 0 {
		title = fmt.Sprintf("Model %d", s.Version)
	}
	source := "imported"
	if s.Rows >= 0 {
		source = Of(s.Rows, "row")
	}
	p.Heading("%s: %s, %s, %s", title, source, Of(s.Features, "feature"), kindOf(s))
	p.answers(s)
	if len(s.Members) > 0 {
		p.Row("pool", Of(len(s.Members), "SVM"))
	} else {
		p.Row("scaler", choice(s.Scaler))
		p.Row("kernel", choice(withGamma(s.Kernel, s.Gamma)))
		p.Row("solver", choice(s.Solver))
		p.Row("objective", Number(s.Objective, 7))
	}
	p.Row("KKT gap", Number(s.KKTGap, 2))
	switch {
	case s.Converged:
		p.Row("converged", "yes, in "+Seconds(s.FitSeconds))
	case s.Rows < 0: // imported
		p.Row("converged", Unknown)
	default:
		p.Row("converged", "no; "+s.Advice)
	}
	if s.Calibrated {
		p.Row("probabilities", "calibrated")
	}
	switch s.Decides {
	case "costs":
		var costs []string
		for _, class := range slices.Sorted(maps.Keys(s.Costs)) {
			costs = append(costs, class+": "+Number(s.Costs[class], 6))
		}
		p.Row("predicts by", "decision.costs, "+List(costs, mostRows))
	case "threshold":
		p.Row("predicts by", fmt.Sprintf("decision.threshold, %s from %v", s.Positive, s.Threshold))
	}
	p.Members(s.Members)
	p.Vectors(s)
}

// Vectors adds where the support vectors of each class pair lie, unless the model is a pool.
func (p *Page) Vectors(s model.Summary) {
	if s.SupportVectors <= 0 || len(s.Members) > 0 {
		return
	}
	if s.Task != solver.Classify {
		p.valueVectors(s)
		return
	}
	p.Heading("Support vectors: %s", Count(s.SupportVectors))
	p.Row("classes", "vectors", "on margin", "inside", "on boundary", "misclassified", "margin")
	for _, pair := range s.Pairs[:min(len(s.Pairs), mostRows)] {
		p.Row(pair.ClassA+" vs "+pair.ClassB, Count(pair.SupportVectors), Count(pair.OnMargin), Count(pair.InsideMargin),
			Count(pair.OnBoundary), Count(pair.Misclassified), Number(pair.Margin, 3))
	}
	p.more(len(s.Pairs), "pair")
}

func (p *Page) more(all int, noun string) {
	if all > mostRows {
		p.Line("  and %s", Of(all-mostRows, "more "+noun))
	}
}

// Accuracy adds a model's accuracy beside that of the two baselines.
func (p *Page) Accuracy(accuracy, majority, repeat float64) {
	p.Row("hinge", Percent(accuracy), bar(accuracy))
	p.Row("commonest class", Percent(majority), bar(majority))
	p.Row("repeat last label", Percent(repeat), bar(repeat))
}

const barWidth = 40

func bar(fraction float64) string { return barOf(fraction, barWidth) }

func barOf(fraction float64, width int) string {
	if math.IsNaN(fraction) {
		return ""
	}
	full := int(math.Round(fraction * float64(width)))
	return strings.Repeat("█", full) + strings.Repeat("·", width-full)
}

// Metrics adds recent accuracy, if any prediction has been judged.
func (p *Page) Metrics(m model.Metrics) {
	if m.Rows <= 0 {
		return
	}
	p.metrics("on the last", m)
}

// ServedMetrics adds the recent accuracy of a model that serves in place of the newest.
func (p *Page) ServedMetrics(s model.Serving) {
	if s.Metrics.Rows > 0 {
		p.metrics(fmt.Sprintf("of version %d itself, on the last", s.Version), s.Metrics)
	}
}

// ModelMetrics adds a model's accuracy, if it has one.
func (p *Page) ModelMetrics(s model.Summary) {
	if s.Task == solver.Regress && s.Metrics.Rows > 0 && s.Version == 0 { // so it was fitted
		p.valueMetrics("by cross-validation, on", s.Metrics)
		return
	}
	// A stream's first rows are never judged, so only cross-validation covers them all.
	if s.Task == solver.Classify && s.Metrics.Rows > 0 && int64(s.Metrics.Rows) == s.RowsSeen {
		p.classMetrics("Cross-validated accuracy on", s.Metrics)
		return
	}
	p.Metrics(s.Metrics)
}

// metrics takes the words that say of what rows, as in "on the last".
func (p *Page) metrics(which string, m model.Metrics) {
	if m.Task == solver.Classify {
		p.classMetrics("Accuracy "+which, m)
	} else {
		p.valueMetrics(which, m)
	}
}

func (p *Page) classMetrics(title string, m model.Metrics) {
	p.Heading("%s %s (kappa %s)", title, Of(m.Rows, "row"), Number(m.Kappa, 2))
	p.Accuracy(m.Accuracy, m.MajorityAccuracy, m.RepeatAccuracy)
	p.Classes(m.Classes)
}

// Classes adds precision and recall.
func (p *Page) Classes(classes []model.ClassMetrics) {
	if len(classes) == 0 {
		return
	}
	p.Line("")
	p.Row("class", "rows", "precision", "recall")
	for _, class := range classes[:min(len(classes), mostRows)] {
		p.Row(class.Class, Count(class.Rows), Percent(class.Precision), Percent(class.Recall))
	}
	p.more(len(classes), "class")
}

// Columns adds what becomes of the input's columns, those of one use together.
func (p *Page) Columns(columns []model.ColumnUse) {
	if len(columns) == 0 {
		return
	}
	var uses []string
	names := map[string][]string{}
	for _, column := range columns {
		if names[column.Use] == nil {
			uses = append(uses, column.Use)
		}
		name := column.Name
		if column.Features > 1 && column.Use != "words" { // whose features are shared
			name += " (" + Count(column.Features) + ")"
		}
		names[column.Use] = append(names[column.Use], name)
	}
	p.Heading("Columns")
	for _, use := range uses {
		p.Row(use, List(names[use], mostRows))
	}
}

// Relevance adds which columns matter, if the model has learned that.
func (p *Page) Relevance(shares []model.ColumnShare) {
	if len(shares) == 0 {
		return
	}
	p.Heading("Which columns matter")
	for _, s := range shares[:min(len(shares), mostRows)] {
		p.Row(s.Column, Percent(s.Share), bar(s.Share))
	}
	p.more(len(shares), "column")
}

// Words adds those that do most for each outcome, if the model reads words.
func (p *Page) Words(all []model.WordEffects) {
	if len(all) == 0 {
		return
	}
	p.Heading("Words that decide")
	for _, effects := range all[:min(len(all), mostRows)] {
		var words []string
		for _, word := range effects.Words {
			words = append(words, Key(word.Value))
		}
		p.Row(effects.For, strings.Join(words, " "))
	}
	p.more(len(all), "class")
}

// Weights adds a linear model's decision functions, the features that move them most first.
// Of a pool they are one member's.
func (p *Page) Weights(member string, features []model.Feature, functions []model.Weights) {
	const mostFunctions, mostFeatures = 3, 30
	title := "Weights"
	if member != "" {
		title += " of the member " + member
	}
	for _, f := range functions[:min(len(functions), mostFunctions)] {
		if f.For == "" {
			p.Heading("%s, in the data's own units: their sum is the prediction", title)
		} else {
			p.Heading("%s, in the data's own units: above 0 is %s, below is %s", title, f.For, f.Against)
		}
		order := make([]int, len(features))
		for j := range order {
			order[j] = j
		}
		sway := func(j int) float64 { return math.Abs(f.Values[j]) * cmp.Or(features[j].Deviation, 1) }
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sway(j), sway(i)) })
		for _, j := range order[:min(len(order), mostFeatures)] {
			p.Row(features[j].Name, fmt.Sprintf("%+.5g", f.Values[j]))
		}
		p.Row("(bias)", fmt.Sprintf("%+.5g", f.Bias))
	}
	if len(functions) > mostFunctions || len(functions) > 0 && len(features) > mostFeatures {
		p.Line("  `hinge model show --json` has every weight.")
	}
}
