// Package logistic turns decision values into probabilities.
package logistic

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// Curve is the function 1/(1 + exp(−(Slope·score + Intercept))).
type Curve struct{ Slope, Intercept float64 }

// At returns the probability for a score.
func (c Curve) At(score float64) float64 { return 1 / (1 + math.Exp(-c.Slope*score-c.Intercept)) }

// Trial is a finite score, and whether the event that it spoke of came about.
type Trial struct {
	Score float64
	Hit   bool
}

const (
	binsPerUnit = 12   // a unit is the mean size of the scores
	reach       = 6    // units covered on each side of 0
	leastSlope  = 1e-3 // per unit; keeps the curve rising when scores say nothing
	pull        = 0.1  // towards a slope of 1 per unit; settles it when all scores are alike
)

// bin pools trials of nearly the same score, so that a fit costs the same however many there are.
type bin struct{ trials, score, hits float64 }

// Fit returns the likeliest rising curve for at least one trial.
func Fit(trials []Trial) Curve {
	bins, unit := pool(trials)
	var hits, scores float64
	for _, b := range bins {
		hits, scores = hits+b.hits, scores+b.trials*b.score
	}
	n := float64(len(trials))
	flat := Curve{Slope: leastSlope, Intercept: math.Log(hits/(n-hits)) - leastSlope*scores/n}

	// A line search that stalls next to the optimum is an error, but its point is still the best one.
	best, _ := optimize.Minimize(likelihood(bins), []float64{flat.Slope, flat.Intercept},
		&optimize.Settings{GradientThreshold: 1e-4 * n, MajorIterations: 30}, &optimize.Newton{})
	curve := flat
	if best != nil && best.X[0] > leastSlope {
		curve = Curve{Slope: best.X[0], Intercept: best.X[1]}
	}
	curve.Slope /= unit
	return curve
}

// pool bins the trials. Hits count for a little less than 1 and misses for a
// little more than 0, as Platt proposed, so that a perfect record has a finite fit.
func pool(trials []Trial) (bins []bin, unit float64) {
	n, hits := float64(len(trials)), 0.0
	for _, t := range trials {
		unit += math.Abs(t.Score) / n
		if t.Hit {
			hits++
		}
	}
	if unit < 1e-100 {
		unit = 1
	}
	hit, miss := (hits+1)/(hits+2), 1/(n-hits+2)
	all := make([]bin, 2*reach*binsPerUnit+1)
	for _, t := range trials {
		score := t.Score / unit
		b := &all[int((min(max(score, -reach), reach)+reach)*binsPerUnit)]
		b.trials, b.score = b.trials+1, b.score+score
		if t.Hit {
			b.hits += hit
		} else {
			b.hits += miss
		}
	}
	bins = all[:0]
	for _, b := range all {
		if b.trials > 0 {
			b.score /= b.trials
			bins = append(bins, b)
		}
	}
	return bins, unit
}

// likelihood is the negative log-likelihood of a slope and an intercept.
func likelihood(bins []bin) optimize.Problem {
	return optimize.Problem{
		Func: func(x []float64) float64 {
			loss := pull * (x[0] - 1) * (x[0] - 1) / 2
			for _, b := range bins {
				z := x[0]*b.score + x[1]
				loss += b.trials*(max(z, 0)+math.Log1p(math.Exp(-math.Abs(z)))) - b.hits*z
			}
			return loss
		},
		Grad: func(grad, x []float64) {
			grad[0], grad[1] = pull*(x[0]-1), 0
			for _, b := range bins {
				excess := b.trials*Curve{x[0], x[1]}.At(b.score) - b.hits
				grad[0], grad[1] = grad[0]+excess*b.score, grad[1]+excess
			}
		},
		Hess: func(hess *mat.SymDense, x []float64) {
			slope, mixed, intercept := pull, 0.0, 0.0
			for _, b := range bins {
				p := Curve{x[0], x[1]}.At(b.score)
				w := b.trials * p * (1 - p)
				slope, mixed, intercept = slope+w*b.score*b.score, mixed+w*b.score, intercept+w
			}
			hess.SetSym(0, 0, slope)
			hess.SetSym(0, 1, mixed)
			hess.SetSym(1, 1, intercept)
		},
	}
}
