package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/model/internal/libsvm"
	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// ImportLIBSVM makes a Model that predicts as svm-predict does, after svm-scale
// if there is a range file. The classes keep LIBSVM's order, which settles ties.
//
// Of spec it uses Limits, Columns.Positive, Columns.Missing and Columns.Features.
// The last names a column for each feature, or one list column for all; by
// default that is "features", as in a LIBSVM data file. The files do not hold
// the training rows, so a missing cell gets the support vectors' mean, and most
// of the Summary is unknown.
func ImportLIBSVM(files LIBSVM, spec Spec) (*Model, error) {
	t, err := libsvm.Parse(files.Model, spec.Limits.Classes)
	if err != nil {
		return nil, err
	}
	m := &Model{prescaled: true, reject: spec.Columns.Missing == "reject", summary: importedSummary(t)}
	s := &m.summary
	if m.classifies() {
		if err := m.importClasses(t, files.Labels, spec.Columns.Positive); err != nil {
			return nil, err
		}
	}
	var ranges []libsvm.Range
	if files.Range != nil {
		ranges, err = libsvm.ParseRanges(files.Range, maxValue)
		if err != nil {
			return nil, fmt.Errorf("the range file: %w", err)
		}
		s.Scaler = "minmax"
	}
	first, layout, err := layOut(t, ranges, spec)
	if err != nil {
		return nil, err
	}
	if first == 0 && files.Range != nil {
		return nil, errSVMScaleZero
	}
	m.ends = make([]int, max(len(t.Labels), 1))
	for i, v := range t.Vectors {
		fill(m.ends[v.Class:], i+1)
	}
	if layout.isSparse() {
		err = m.importSparse(t, layout, ranges, files.Range != nil, spec.Limits)
	} else {
		m.frozen = rangeTransform(layout, ranges, files.Range != nil)
		err = m.takeVectors(t, first)
	}
	if err == nil {
		err = m.takeFunctions(t)
	}
	if err != nil {
		return nil, err
	}
	m.describeByVectors()
	if err := m.prepare(); err != nil {
		// The fault is the file's, so it must not pass for one in the config.
		return nil, errors.New(err.Error())
	}
	return m, nil
}

func (m *Model) importClasses(t *libsvm.Model, labelMap []byte, positive string) (err error) {
	s := &m.summary
	s.Classes, s.LabelKind, err = nameClasses(t.Labels, labelMap)
	if err != nil {
		return fmt.Errorf("the label map: %w", err)
	}
	if positive != "" {
		var ok bool
		m.positive, ok = convertLabel(positive, s.LabelKind)
		if !ok || !slices.Contains(s.Classes, m.positive) {
			return fmt.Errorf("columns.positive is %s, but the model's classes are %q", quote(positive), s.Classes)
		}
	}
	return nil
}

func importedSummary(t *libsvm.Model) Summary {
	s := blankSummary(solver.Task(slices.Index(svmTypes[:], t.Type)))
	s.RowsSeen, s.Rows, s.Scaler, s.Kernel, s.Solver = -1, -1, "none", Choice(t.KernelOptions()), "libsvm"
	s.Advice = "it was imported from LIBSVM, whose files do not say whether training converged"
	s.FitSeconds, s.Margins, s.Metrics = math.NaN(), Histogram{From: marginsFrom, Width: marginsWidth}, unknownMetrics(s.Task)
	return s
}

// layOut returns the index of the first feature, which is 0 only in files that use it, and the features' columns.
func layOut(t *libsvm.Model, ranges []libsvm.Range, spec Spec) (first int, s *schema, err error) {
	first, last, values := 1, 0, 0
	for _, v := range t.Vectors {
		if values += len(v.Indices); len(v.Indices) > 0 {
			first, last = min(first, v.Indices[0]), max(last, v.Indices[len(v.Indices)-1])
		}
	}
	if len(ranges) > 0 {
		last = max(last, ranges[len(ranges)-1].Index)
	}
	names := spec.Columns.Features
	width := max(1, last-first+1, len(names))
	size := 8 * float64(width) * float64(len(t.Vectors)+len(t.Rho)) // of the vectors and each pair's w, if they are dense
	tooLarge := size > float64(min(spec.Limits.DecodedBytes, 8*maxCells))
	mostlyZeros := width > minSparseWidth && ranges == nil && values*sparseShare < width*len(t.Vectors)
	list := input{name: cmp.Or(strings.Join(names, ""), "features"), kind: List, width: width, growing: true, fromZero: first == 0}
	switch {
	case last > MaxWidth:
		return 0, nil, fmt.Errorf("the model has the feature %d, and the highest that there can be is %d", last, MaxWidth)
	case len(names) <= 1 && width > 1 && (width > spec.Limits.Features || tooLarge || mostlyZeros):
		list.kind, list.width, list.length = SparseList, 0, width
	case width > spec.Limits.Features:
		return 0, nil, fmt.Errorf("the model has %d features, over limits.features (%d)", width, spec.Limits.Features)
	case tooLarge:
		return 0, nil, fmt.Errorf("the model's %d vectors of %d features take %.0f MiB, over limits.decoded_bytes", len(t.Vectors), width, math.Ceil(size/(1<<20)))
	}
	var inputs []input
	switch len(names) {
	case width:
		for _, name := range names {
			inputs = append(inputs, input{name: name, kind: Float, width: 1})
		}
	case 0, 1:
		inputs = []input{list}
	default:
		return 0, nil, fmt.Errorf("columns.features names %d columns, but the model has %d features", len(names), width)
	}
	return first, newSchema(inputs, nil, len(names) > 0), nil
}

// rangeTransform scales as svm-scale -r does, which drops any feature that has no range.
func rangeTransform(s *schema, ranges []libsvm.Range, scaled bool) *transform {
	t := &transform{schema: s, scalings: make([]Scaling, s.numbers)}
	if !scaled {
		t.beyond = 1
		fill(t.scalings, unscaled)
	}
	for _, r := range ranges {
		t.scalings[r.Index-1] = Scaling{Centre: r.Centre, Factor: r.Factor}
	}
	return t.prepare()
}

func (m *Model) takeVectors(t *libsvm.Model, first int) error {
	for i, v := range t.Vectors {
		e := &example{key: uint64(i), numbers: make([]float64, m.frozen.width)}
		for j, index := range v.Indices {
			e.numbers[index-first] = v.Values[j]
		}
		m.vectors = append(m.vectors, e)
	}
	for i, e := range m.vectors {
		if _, wild := inspect(e.numbers); wild >= 0 {
			return fmt.Errorf("support vector %d has a value that is too large", i+1)
		}
	}
	return nil
}

func (m *Model) takeFunctions(t *libsvm.Model) error {
	if !m.classifies() {
		return m.importFunction(t)
	}
	starts := append([]int{0}, m.ends...)
	for i, pair := range classPairs(len(t.Labels)) {
		f := solver.Function{Bias: -t.Rho[i]}
		for _, class := range []int{pair.a, pair.b} {
			for vector := starts[class]; vector < m.ends[class]; vector++ {
				if coef := *t.Vectors[vector].Against(pair.a + pair.b - class); coef != 0 {
					f.Vectors, f.Coef = append(f.Vectors, vector), append(f.Coef, coef)
				}
			}
		}
		if err := m.takeFunction(t, f); err != nil {
			return err
		}
		if t.ProbA != nil {
			m.pairCurves = append(m.pairCurves, logistic.Curve{Slope: -t.ProbA[i], Intercept: -t.ProbB[i]})
		}
	}
	return nil
}

func (m *Model) takeFunction(t *libsvm.Model, f solver.Function) error {
	summary := unknownPair()
	summary.SupportVectors = len(f.Vectors)
	if t.Kernel == "linear" && !m.frozen.isSparse() {
		f.W = make([]float64, m.frozen.width)
		for j, vector := range f.Vectors {
			floats.AddScaled(f.W, f.Coef[j], m.vectors[vector].numbers)
		}
	}
	if !allFinite(f.W) {
		return errors.New("the model's coefficients are too large")
	}
	m.functions, m.summary.Pairs = append(m.functions, f), append(m.summary.Pairs, summary)
	m.margins = append(m.margins, pairMargins{tolerance: math.NaN()})
	return nil
}

// describeByVectors lets the support vectors stand in for the training rows.
func (m *Model) describeByVectors() {
	t := m.frozen
	t.means, t.deviations = make([]float64, t.width), make([]float64, t.width)
	values := make([]float64, len(m.vectors))
	for j := 0; j < t.width && len(values) > 0; j++ {
		for i, e := range m.vectors {
			values[i] = m.ownUnits(e, j)
		}
		t.means[j], t.deviations[j] = stat.PopMeanStdDev(values, nil)
	}
}
