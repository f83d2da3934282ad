package present

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Members adds the SVMs of a pool's model, and how well each was solved.
func (p *Page) Members(members []model.MemberSummary) {
	if len(members) == 0 {
		return
	}
	p.Heading("Members")
	p.Row("name", "weight", "rows", "vectors", "converged", "settings")
	for _, m := range members {
		converged := "no"
		if m.Converged {
			converged = "yes"
		}
		p.Row(m.Name, weight(m.Weight, m.Shadow), Count(m.Rows), Count(m.SupportVectors), converged,
			settings(withGamma(m.Kernel, m.Gamma), m.Solver, m.Scaler))
	}
}

// Shares adds a pool's weights in a table narrow enough to be redrawn on a terminal.
func (p *Page) Shares(members []model.MemberSummary) {
	p.Heading("The pool, and the weight that each SVM has in its answers")
	p.Row("name", "rows", "vectors", "weight", "")
	for _, m := range members {
		p.Row(m.Name, Count(m.Rows), Count(m.SupportVectors), weight(m.Weight, m.Shadow), barOf(m.Weight, barWidth/2))
	}
}

// Standings adds how the members of a learner's pool are doing, and a verdict on each shadow.
func (p *Page) Standings(title string, members []model.MemberState) {
	if len(members) == 0 {
		return
	}
	p.Heading("%s", title)
	figures, write := Figure(members[0].Comparison.Task)
	p.Row("name", "weight", figures[0], "of last", "rows", "window", "settings")
	for _, m := range members {
		all := settings(m.Kernel, m.Solver, m.Scaler)
		if m.Relevance > 0 {
			all += "; relevance"
		}
		if len(m.Features) > 0 {
			all += "; " + Of(len(m.Features), "column")
		}
		own, _ := m.Comparison.Figures()
		p.Row(m.Name, weight(m.Weight, m.Shadow), write(own), Count(m.Comparison.Rows), Count(m.WindowRows), brief("window", m.Window), all)
	}
	if members[0].Comparison.ByCost {
		p.Line("  In these accuracies each row counts for its cost, and each model is taken by its vote.")
	}
	for _, m := range members {
		if m.Problem != "" {
			p.Line("  %s has no new model: %s", m.Name, m.Problem)
		}
	}
	for _, m := range members {
		if m.Shadow {
			p.shadow(m.Name, m.Comparison)
		}
	}
}

func (p *Page) shadow(name string, c model.Comparison) {
	if c.Rows == 0 {
		p.Heading("Shadow %s: not yet tested on a row", name)
		return
	}
	p.Heading("Shadow %s, beside the served model on the same %s", name, Of(c.Rows, "row"))
	own, served := c.Figures()
	_, write := Figure(c.Task)
	widest, difference := 1.0, points
	if c.Task == solver.Regress {
		widest, difference = max(own, served), func(by float64) string { return Amount(by) + " in mean error" }
	}
	p.Row(name, write(own), bar(own/widest))
	p.Row("served model", write(served), bar(served/widest))
	gap, chance := difference(math.Abs(own-served)), difference(c.Margin)
	switch {
	case c.Task == solver.Detect:
		p.Line("  These are the shares of rows that they flag. Without labels, neither can be called better.")
	case c.Verdict == "better":
		p.Line("  It is better by %s, which is more than chance (up to %s).", gap, chance)
		p.Line("  To promote it, remove its `shadow: true` and restart the worker. It keeps its window.")
	case c.Verdict == "worse":
		p.Line("  It is worse by %s, which is more than chance (up to %s).", gap, chance)
		p.Line("  Remove it from `pool`, or try another setting.")
	case math.IsNaN(c.Margin):
		p.Line("  These are too few rows to tell a difference from chance. Give it more.")
	default:
		p.Line("  They differ by %s, which could be chance (up to %s).", gap, chance)
		p.Line("  So far there is no reason to promote it.")
	}
}

// points writes a difference between two fractions.
func points(difference float64) string { return fmt.Sprintf("%.2f points", 100*difference) }

func weight(share float64, shadow bool) string {
	if shadow {
		return "shadow"
	}
	return Percent(share)
}

// Lead names a pool's member of most weight. With no pool it is empty.
func Lead(s model.Summary) string {
	if len(s.Members) == 0 {
		return ""
	}
	return slices.MaxFunc(s.Members, func(a, b model.MemberSummary) int { return cmp.Compare(a.Weight, b.Weight) }).Name
}

func settings(kernel, solver, scaler model.Choice) string {
	return strings.Join([]string{brief("kernel", kernel), brief("solver", solver), brief("scaler", scaler)}, "; ")
}
