package model

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// ExportLIBSVM returns files with which svm-scale and svm-predict give the
// Model's own predictions. Its Features are numbered from 1, unless it learned
// from a LIBSVM file that starts at 0. It refuses a Model with text features
// or a plugin's kernel, which LIBSVM cannot run.
func (m *Model) ExportLIBSVM() (files LIBSVM, err error) {
	for i, in := range m.frozen.inputs {
		if in.kind == Text && !m.frozen.leavesOut(i) {
			return files, fmt.Errorf("column %s is text, and LIBSVM takes only numbers; add it to columns.ignore and fit again", quote(in.name))
		}
	}
	first := 1 - oneIf(m.frozen.inputs[0].fromZero)
	scaled := !m.frozen.identity || m.frozen.beyond == 0
	if first == 0 && scaled {
		return files, fmt.Errorf("%w, or fit with scaler: none", errSVMScaleZero)
	}
	t := &svmText{gamma: m.summary.Gamma, vectors: m.svmVectors(first)}
	switch k := m.kernel.(type) {
	case solver.Linear:
		t.kernel = "linear"
	case solver.RBF:
		t.kernel = "rbf"
	case solver.Polynomial:
		t.kernel, t.degree, t.coef0 = "polynomial", k.Degree, k.Coef0
	case solver.Sigmoid:
		t.kernel, t.coef0 = "sigmoid", k.Coef0
	default:
		return files, fmt.Errorf("LIBSVM does not have the kernel %s; it has linear, polynomial, rbf and sigmoid", m.summary.Kernel)
	}
	if t.labels, files.Labels, err = numberClasses(m.summary.Classes, m.summary.LabelKind); err != nil {
		return files, err
	}
	for _, f := range m.functions {
		t.rho = append(t.rho, -f.Bias)
	}
	for _, curve := range m.svmCurves() {
		t.probA, t.probB = append(t.probA, -curve.Slope), append(t.probB, -curve.Intercept)
	}
	if m.summary.Calibrated && t.probA == nil {
		files.Omitted = append(files.Omitted, "probabilities are left out: LIBSVM needs a curve for each pair of classes, and this model has one for all")
	}
	if scaled {
		files.Range = formatSVMRanges(m.frozen.scalings)
	}
	files.Model = t.format()
	return files, nil
}

func (m *Model) svmVectors(first int) (vectors []svmVector) {
	k := len(m.summary.Classes)
	add := func(class int, point []float64) svmVector {
		v := svmVector{class: class, coef: make([]float64, k-1)}
		for j, value := range point {
			if value != 0 {
				v.indices, v.values = append(v.indices, first+j), append(v.values, value)
			}
		}
		vectors = append(vectors, v)
		return v
	}
	for class, end := range m.ends {
		for _, point := range m.points[len(vectors):end] {
			add(class, point)
		}
	}
	for i, pair := range classPairs(k) {
		f := m.functions[i]
		if len(f.Vectors) == 0 && f.W != nil {
			// A solver with no support vectors leaves only w, which serves as one.
			*add(pair.a, f.W).against(pair.b) = 1
		}
		for j, vector := range f.Vectors {
			v := vectors[vector]
			*v.against(pair.a + pair.b - v.class) = f.Coef[j]
		}
	}
	slices.SortStableFunc(vectors, func(a, b svmVector) int { return a.class - b.class })
	return vectors
}

// svmCurves returns the probability of each pair's first class, or nil if the Model has no such curves.
func (m *Model) svmCurves() []logistic.Curve {
	switch {
	case m.pairCurves != nil || !m.summary.Calibrated || len(m.functions) > 1:
		return m.pairCurves
	case m.positive == "" || m.positiveAt == 0:
		return []logistic.Curve{m.curve}
	case m.positiveAt == 1:
		return []logistic.Curve{{Slope: m.curve.Slope, Intercept: -m.curve.Intercept}}
	}
	return nil
}
