package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hinge/hinge/model/internal/libsvm"
	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// ExportLIBSVM returns files with which svm-scale and svm-predict give the
// Model's own predictions. Its Features are numbered from 1, unless it learned
// from a LIBSVM file that starts at 0. It refuses a pool, and a Model with text features or words,
// a scaler that compresses or a plugin's kernel, which LIBSVM cannot run.
func (m *Model) ExportLIBSVM() (files LIBSVM, err error) {
	if m.keys != nil {
		return files, errors.New("the model has an SVM for each key, and a LIBSVM file holds one; choose it with --key")
	}
	if m.pool != nil {
		return files, errors.New("the model is a pool of several SVMs, and a LIBSVM file holds one; fit again with pool: none")
	}
	if m.summary.Decides != byVote {
		return files, errors.New("the model predicts by decision." + m.summary.Decides + ", and LIBSVM only by a vote; fit again without that")
	}
	for i, in := range m.frozen.inputs {
		if in.kind == Text && !m.frozen.leavesOut(i) {
			return files, fmt.Errorf("column %s is text, and LIBSVM takes only numbers; add it to columns.ignore and fit again", quote(in.name))
		}
	}
	if m.frozen.compressions != nil || m.frozen.lists.compressions != nil {
		return files, fmt.Errorf("LIBSVM does not have the scaler %s, since svm-scale can only shift and stretch; fit again with scaler: standard", m.summary.Scaler)
	}
	first := m.frozen.inputs[0].firstIndex()
	numbers, err := newNumbering(m.frozen, first)
	if err = cmp.Or(m.checkSparseExport(), err); err != nil {
		return files, err
	}
	scaled := !m.frozen.identity || m.frozen.beyond == 0
	if first == 0 && scaled {
		if m.frozen.weights != nil {
			return files, fmt.Errorf("%w, or fit with scaler: none and relevance: false", errSVMScaleZero)
		}
		return files, fmt.Errorf("%w, or fit with scaler: none", errSVMScaleZero)
	}
	t := &libsvm.Model{Type: svmTypes[m.summary.Task], Gamma: m.summary.Gamma}
	switch k := m.kernel.(type) {
	case solver.Linear:
		t.Kernel = "linear"
	case solver.RBF:
		t.Kernel = "rbf"
	case solver.Polynomial:
		t.Kernel, t.Degree, t.Coef0 = "polynomial", k.Degree, k.Coef0
	case solver.Sigmoid:
		t.Kernel, t.Coef0 = "sigmoid", k.Coef0
	default:
		return files, fmt.Errorf("LIBSVM does not have the kernel %s; it has linear, polynomial, rbf and sigmoid", m.summary.Kernel)
	}
	if m.classifies() {
		err = m.exportClasses(t, numbers, &files)
	} else {
		files.Omitted, err = m.exportFunction(t, numbers)
	}
	if err != nil {
		return files, err
	}
	if scaled {
		ranges := make([]libsvm.Range, len(m.frozen.scalings))
		for j, s := range m.frozen.scalings {
			ranges[j] = libsvm.Range{Index: j + 1, Centre: s.Centre, Factor: s.Factor}
		}
		files.Range = libsvm.FormatRanges(append(ranges, numbers.listRanges()...))
	}
	files.Model = t.Format()
	return files, nil
}

func (m *Model) exportClasses(t *libsvm.Model, numbers numbering, files *LIBSVM) (err error) {
	t.Vectors = m.svmVectors(numbers)
	t.Labels, files.Labels, err = numberClasses(m.summary.Classes, m.summary.LabelKind)
	if err != nil {
		return err
	}
	for _, f := range m.functions {
		t.Rho = append(t.Rho, -m.uncentredBias(f))
	}
	for _, curve := range m.svmCurves() {
		t.ProbA, t.ProbB = append(t.ProbA, -curve.Slope), append(t.ProbB, -curve.Intercept)
	}
	if m.summary.Calibrated && t.ProbA == nil {
		files.Omitted = append(files.Omitted, "probabilities are left out: LIBSVM needs a curve for each pair of classes, and this model has one for all")
	}
	return nil
}

func (m *Model) svmVectors(numbers numbering) (vectors []libsvm.Vector) {
	k := len(m.summary.Classes)
	add := func(class int, point []float64) libsvm.Vector {
		v := numbers.vector(class, make([]float64, k-1), point)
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
			*add(pair.a, f.W).Against(pair.b) = 1
		}
		for j, vector := range f.Vectors {
			v := vectors[vector]
			*v.Against(pair.a + pair.b - v.Class) = f.Coef[j]
		}
	}
	slices.SortStableFunc(vectors, func(a, b libsvm.Vector) int { return a.Class - b.Class })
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
