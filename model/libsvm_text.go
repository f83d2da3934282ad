package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// svmText is a C-SVC model as LIBSVM's text lays it out. Classes are known by
// their position in labels, and pairs run (0,1), (0,2) … (1,2) … A pair's
// decision is Σ coef·K − rho, and above 0 it votes for the first of the two.
type svmText struct {
	kernel       string
	degree       int
	gamma, coef0 float64

	labels            []int
	rho, probA, probB []float64   // for each pair; the last two may be nil
	vectors           []svmVector // by class
}

type svmVector struct {
	class   int
	coef    []float64 // against each other class, in order
	indices []int     // rising, as in the file; an absent one means 0
	values  []float64
}

// against returns the vector's coefficient in the pair of its own class and another.
func (v svmVector) against(other int) *float64 {
	if other > v.class {
		other--
	}
	return &v.coef[other]
}

// svmKernelKeys gives the header keys that each kernel needs.
var svmKernelKeys = map[string][]string{
	"linear": nil, "polynomial": {"degree", "gamma", "coef0"}, "rbf": {"gamma"}, "sigmoid": {"gamma", "coef0"},
}

func (t *svmText) parameter(key string) float64 {
	return map[string]float64{"degree": float64(t.degree), "gamma": t.gamma, "coef0": t.coef0}[key]
}

var svmKeys = strings.Fields("svm_type kernel_type degree gamma coef0 nr_class total_sv rho label probA probB nr_sv")

// svmLine is a line that is not blank, split at its spaces.
type svmLine struct {
	number int
	fields []string
}

func svmLines(text []byte) (lines []svmLine) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		number++
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, svmLine{number, fields})
		}
	}
	return lines
}

func (l svmLine) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

func svmFloat(field string) (float64, error) {
	v, err := strconv.ParseFloat(field, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%.40q is not a finite number", field)
	}
	return v, nil
}

func svmInt(field string) (int, error) {
	v, err := strconv.ParseInt(field, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number of 32 bits", field)
	}
	return int(v), nil
}

func svmWord(field string) (string, error) { return field, nil }

// svmValues parses all of a line's fields, of which there must be n.
func svmValues[T any](l svmLine, what string, n int, parse func(string) (T, error)) ([]T, error) {
	if len(l.fields) != n {
		return nil, l.errorf("%s has %d values, but needs %d", what, len(l.fields), n)
	}
	values := make([]T, n)
	for i, field := range l.fields {
		var err error
		if values[i], err = parse(field); err != nil {
			return nil, l.errorf("%s: %w", what, err)
		}
	}
	return values, nil
}

// svmHeader holds the lines above SV by their keys, and the first fault found in them.
type svmHeader struct {
	lines map[string]svmLine
	err   error
}

func splitSVMHeader(lines []svmLine) (h *svmHeader, body []svmLine, err error) {
	h = &svmHeader{lines: map[string]svmLine{}}
	for i, line := range lines {
		key := line.fields[0]
		switch {
		case key == "SV":
			return h, lines[i+1:], nil
		case key == "solver_type":
			return nil, nil, errors.New("this is a LIBLINEAR model; only those of LIBSVM's svm-train can be imported")
		case key == "svm_type" && !slices.Equal(line.fields[1:], []string{"c_svc"}):
			return nil, nil, line.errorf("svm_type %.40s cannot be imported; only c_svc can (svm-train -s 0)", strings.Join(line.fields[1:], " "))
		case !slices.Contains(svmKeys, key):
			return nil, nil, line.errorf("%.40q is no key of a LIBSVM model, which starts with svm_type", key)
		case h.has(key):
			return nil, nil, line.errorf("%s is given twice", key)
		}
		h.lines[key] = svmLine{line.number, line.fields[1:]}
	}
	return nil, nil, errors.New("there is no SV line; the file is cut short, or is not a LIBSVM model")
}

func (h *svmHeader) has(key string) bool { return h.lines[key].number > 0 }

// svmEntry returns the n values of a key, or zeros once the header has a fault.
func svmEntry[T any](h *svmHeader, key string, n int, parse func(string) (T, error)) (values []T) {
	if h.err == nil && !h.has(key) {
		h.err = fmt.Errorf("the header has no %s", key)
	}
	if h.err == nil {
		values, h.err = svmValues(h.lines[key], key, n, parse)
	}
	if h.err != nil {
		return make([]T, 1)
	}
	return values
}

func (h *svmHeader) require(ok bool, key, format string, args ...any) {
	if h.err == nil && !ok {
		h.err = h.lines[key].errorf(format, args...)
	}
}

// parseSVMText checks every count, which LIBSVM's own loader does not.
func parseSVMText(text []byte, limits Limits) (*svmText, error) {
	h, body, err := splitSVMHeader(svmLines(text))
	if err != nil {
		return nil, err
	}
	t := &svmText{}
	svmEntry(h, "svm_type", 1, svmWord)
	t.readKernel(h)
	counts := t.readClasses(h, limits)
	total, sum := svmEntry(h, "total_sv", 1, svmInt)[0], 0
	for _, count := range counts {
		sum += count
	}
	h.require(slices.Min(counts) >= 0 && sum == total, "nr_sv", "nr_sv must be counts that add up to total_sv, which is %d", total)
	h.require(total == len(body), "total_sv", "total_sv is %d, but %d lines follow SV", total, len(body))
	if h.err != nil {
		return nil, h.err
	}
	// Every count would be right in a file that was cut inside its last line.
	if !strings.HasSuffix(strings.TrimRight(string(text), " \t"), "\n") {
		return nil, errors.New("the last line has no line break, so the file may be cut short")
	}
	for class, count := range counts {
		for _, line := range body[len(t.vectors):][:count] {
			v, err := parseSVMVector(line, class, len(t.labels))
			if err != nil {
				return nil, err
			}
			t.vectors = append(t.vectors, v)
		}
	}
	return t, nil
}

func (t *svmText) readKernel(h *svmHeader) {
	t.kernel = svmEntry(h, "kernel_type", 1, svmWord)[0]
	keys, known := svmKernelKeys[t.kernel]
	h.require(known, "kernel_type", "kernel_type %.40s cannot be imported; linear, polynomial, rbf and sigmoid can", t.kernel)
	for _, key := range keys {
		switch key {
		case "degree":
			t.degree = svmEntry(h, key, 1, svmInt)[0]
		case "gamma":
			t.gamma = svmEntry(h, key, 1, svmFloat)[0]
		case "coef0":
			t.coef0 = svmEntry(h, key, 1, svmFloat)[0]
		}
	}
}

// readClasses returns the number of vectors in each class.
func (t *svmText) readClasses(h *svmHeader, limits Limits) []int {
	classes := svmEntry(h, "nr_class", 1, svmInt)[0]
	h.require(classes >= 2, "nr_class", "nr_class is %d, but a model needs two classes", classes)
	h.require(classes <= limits.Classes, "nr_class", "nr_class is %d, over limits.classes (%d)", classes, limits.Classes)
	t.labels = svmEntry(h, "label", classes, svmInt)
	h.require(len(slices.Compact(slices.Sorted(slices.Values(t.labels)))) == classes, "label", "label names a class twice")
	pairs := classes * (classes - 1) / 2
	t.rho = svmEntry(h, "rho", pairs, svmFloat)
	if h.has("probA") || h.has("probB") {
		t.probA, t.probB = svmEntry(h, "probA", pairs, svmFloat), svmEntry(h, "probB", pairs, svmFloat)
	}
	return svmEntry(h, "nr_sv", classes, svmInt)
}

func parseSVMVector(line svmLine, class, classes int) (v svmVector, err error) {
	v.class = class
	cells := slices.IndexFunc(line.fields, func(field string) bool { return strings.Contains(field, ":") })
	if cells < 0 {
		cells = len(line.fields)
	}
	if v.coef, err = svmValues(svmLine{line.number, line.fields[:cells]}, "the list of coefficients", classes-1, svmFloat); err != nil {
		return v, err
	}
	last := -1
	for _, cell := range line.fields[cells:] {
		left, right, _ := strings.Cut(cell, ":")
		index, indexErr := svmInt(left)
		value, valueErr := svmFloat(right)
		if indexErr != nil || valueErr != nil || index <= last {
			return v, line.errorf("%.40q is not index:value, with a rising index and a finite value", cell)
		}
		v.indices, v.values, last = append(v.indices, index), append(v.values, value), index
	}
	return v, nil
}

// format writes each number in full, so that it reads back the same.
func (t *svmText) format() []byte {
	text := fmt.Appendf(nil, "svm_type c_svc\nkernel_type %s\n", t.kernel)
	for _, key := range svmKernelKeys[t.kernel] {
		text = appendSVMEntry(text, key, t.parameter(key))
	}
	text = fmt.Appendf(text, "nr_class %d\ntotal_sv %d\n", len(t.labels), len(t.vectors))
	text = appendSVMEntry(text, "rho", t.rho...)
	text = appendSVMEntry(text, "label", t.labels...)
	if t.probA != nil {
		text = appendSVMEntry(appendSVMEntry(text, "probA", t.probA...), "probB", t.probB...)
	}
	counts := make([]int, len(t.labels))
	for _, v := range t.vectors {
		counts[v.class]++
	}
	text = append(appendSVMEntry(text, "nr_sv", counts...), "SV\n"...)
	for _, v := range t.vectors {
		for _, coef := range v.coef {
			text = fmt.Appendf(text, "%v ", coef)
		}
		for i, index := range v.indices {
			text = fmt.Appendf(text, "%d:%v ", index, v.values[i])
		}
		text = append(text, '\n')
	}
	return text
}

func appendSVMEntry[T int | float64](text []byte, key string, values ...T) []byte {
	text = append(text, key...)
	for _, v := range values {
		text = fmt.Appendf(text, " %v", v)
	}
	return append(text, '\n')
}
