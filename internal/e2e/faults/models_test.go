//go:build unix

package faults

import (
	"math"
	"slices"
	"strconv"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// pooled is a pool whose windows differ, with robust scaling, relevance and a shadow.
const pooled = "pool=[{name: quick, window: {size: 100}, scaler: robust, relevance: true}, {name: steady}," +
	" {name: trial, shadow: true, window: {size: 200}, scaler: robust, kernel: {gamma: auto*3}}]"

// expected is what the config says of an SVM.
type expected struct {
	name              string // empty with no pool
	window            int
	shadow, relevance bool
}

// pooledByKey has windows that a key's few rows fill.
const pooledByKey = "pool=[{name: quick, window: {size: 24}, scaler: robust}, {name: steady}, {name: trial, shadow: true, window: {size: 27}, kernel: {gamma: auto*3}}]"

func (s *site) expectedSVMs() []expected {
	switch {
	case slices.Contains(s.settings, pooled):
		return []expected{{name: "quick", window: 100, relevance: true}, {name: "steady", window: windowRows}, {name: "trial", window: 200, shadow: true}}
	case slices.Contains(s.settings, pooledByKey):
		return []expected{{name: "quick", window: 24}, {name: "steady", window: keyWindow}, {name: "trial", window: 27, shadow: true}}
	case s.hasKeys():
		return []expected{{window: keyWindow}}
	}
	return []expected{{window: windowRows}}
}

// svm is the stored numbers of a model, or of a pool's member.
type svm struct {
	name                   string
	weight                 float64
	seen                   int
	bias, gamma, objective float64
	converged              bool
	features               []model.Feature
	vectors                []vector
	scale                  scale
}

// vector is a support vector.
type vector struct {
	row
	position int     // among the labelled rows
	weight   float64 // α, signed: above 0 for the first class
}

// svmsOf returns a pool's members, or the one SVM of another model.
func svmsOf(m *model.Model) (all []svm) {
	members := m.Summary().Members
	if len(members) == 0 {
		members = []model.MemberSummary{{Weight: 1}}
	}
	for _, member := range members {
		own := m.Member(member.Name)
		s := own.Summary()
		all = append(all, svm{member.Name, member.Weight, int(s.RowsSeen), s.Pairs[0].Bias, s.Gamma, s.Objective, s.Converged, own.Features(), supportOf(own), scaleOf(own)})
	}
	return all
}

func supportOf(m *model.Model) []vector {
	all := m.Vectors(-1)
	x, y := all.Features.Column("x").Floats, all.Features.Column("y").Floats
	vectors := make([]vector, len(all.List))
	for i, v := range all.List {
		label, _ := strconv.ParseInt(v.Label, 10, 64)
		vectors[i] = vector{row{all.IDs.Ints[i], x[i], y[i], label}, int(v.Row), v.Alpha}
		if v.Label != v.ClassA && all.Task == solver.Classify {
			vectors[i].weight = -v.Alpha
		}
	}
	return vectors
}

// point returns a row as the kernel sees it.
func (s svm) point(r row) [2]float64 {
	point := [2]float64{r.X, r.Y}
	for j, f := range s.features {
		if c := f.Compression; c.Spread > 0 {
			point[j] = math.Asinh((min(max(point[j], c.Min), c.Max) - c.Centre) / c.Spread)
		}
		point[j] = (point[j] - f.Scaling.Centre) * f.Scaling.Factor
	}
	return point
}

// decider returns the decision function, from the textbook formula in float64.
func (s svm) decider() func(row) float64 {
	points := make([][2]float64, len(s.vectors))
	for i, v := range s.vectors {
		points[i] = s.point(v.row)
	}
	return func(r row) float64 {
		sum, at := s.bias, s.point(r)
		for i, p := range points {
			dx, dy := at[0]-p[0], at[1]-p[1]
			sum += s.vectors[i].weight * math.Exp(-s.gamma*(dx*dx+dy*dy))
		}
		return sum
	}
}

// scorer returns a model's score for the first class. A pool's is the weighted sum of its members' decisions, each squeezed beyond ±1.
func scorer(svms []svm) func(row) float64 {
	if svms[0].name == "" {
		return svms[0].decider()
	}
	var deciders []func(row) float64
	for _, s := range svms {
		deciders = append(deciders, s.decider())
	}
	return func(r row) (score float64) {
		for i, s := range svms {
			g := deciders[i](r)
			if math.Abs(g) > 1 {
				g = math.Copysign(1.25-1/(16*math.Abs(g)-12), g)
			}
			score += s.weight * g
		}
		return score
	}
}

// violation returns how far the SVM is from the optimum on a window, by the KKT conditions for the default C.
func (s svm) violation(window []row) (worst float64) {
	const c, atBound = 10, 10 - 1e-8
	alphas, balance, decide := map[row]float64{}, 0.0, s.decider()
	for _, v := range s.vectors {
		alphas[v.row], balance = math.Abs(v.weight), balance+v.weight
		worst = max(worst, math.Abs(v.weight)-c)
	}
	for _, r := range window {
		slack := 1 - decide(r)*float64(1-2*r.Label)
		if alphas[r] < atBound {
			worst = max(worst, slack)
		}
		if alphas[r] > 0 {
			worst = max(worst, -slack)
		}
	}
	return max(worst, math.Abs(balance))
}
