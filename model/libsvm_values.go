package model

import (
	"errors"
	"fmt"
	"math"

	"github.com/hinge/hinge/model/internal/libsvm"
	"github.com/hinge/hinge/solver"
)

// The files of a detector or a regression have one decision function, and no classes.

var svmTypes = [...]string{solver.Classify: libsvm.Classes, solver.Detect: libsvm.OneClass, solver.Regress: libsvm.Regression}

// exportFunction gives t the Model's one function. A detector's is moved to its threshold, so that svm-predict
// says −1 for just the rows that it flags. A regression's is in the label's own units.
func (m *Model) exportFunction(t *libsvm.Model, numbers numbering) (omitted []string, err error) {
	f, factor := m.functions[0], m.units.factor
	t.Rho = []float64{-m.units.of(m.uncentredBias(f))}
	switch s := &m.summary; {
	case s.Task == solver.Regress && !math.IsNaN(s.Low):
		omitted = []string{"low and high are left out: svm-predict gives only the prediction"}
	case s.Task == solver.Detect && math.IsInf(s.Threshold, 1):
		return nil, fmt.Errorf("the model flags nothing, since it has fewer than %d rows", leastAlertRows)
	case s.Task == solver.Detect:
		factor, t.Rho[0] = 1, -f.Bias*(1-s.Threshold)
	}
	for j, vector := range f.Vectors {
		t.Vectors = append(t.Vectors, numbers.vector(0, []float64{factor * f.Coef[j]}, m.points[vector]))
	}
	return omitted, nil
}

// importFunction gives the Model the one function of t. A detector flags the rows for which svm-predict says −1.
func (m *Model) importFunction(t *libsvm.Model) error {
	f := solver.Function{Bias: -t.Rho[0], Vectors: countTo(len(t.Vectors))}
	for _, v := range t.Vectors {
		f.Coef = append(f.Coef, v.Coef[0])
	}
	switch s := &m.summary; {
	case s.Task == solver.Regress:
		if m.units, s.Epsilon = (units{factor: 1}), math.NaN(); t.ProbA != nil { // the scale of a Laplace distribution of its errors
			s.High = -math.Abs(t.ProbA[0]) * math.Log(2*intervalTail)
			s.Low = -s.High
		}
	case t.Kernel != "rbf" || !(t.Rho[0] >= 1/maxValue):
		return errors.New("a one_class model needs kernel_type rbf and a rho above 0, as task detect does")
	default:
		m.units, s.AlertRate = units{factor: 1 / f.Bias}, math.NaN()
	}
	return m.takeFunction(t, f)
}
