// Package libsvm reads and writes the text of LIBSVM's model and range files.
package libsvm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The values of Model.Type.
const (
	Classes    = "c_svc"
	OneClass   = "one_class"
	Regression = "epsilon_svr"
)

// Model is a model as LIBSVM's text lays it out. Classes are known by
// their position in Labels, and pairs run (0,1), (0,2) … (1,2) … A pair's
// decision is Σ coef·K − rho, and above 0 it votes for the first of the two.
// Any other Type has no Labels and one decision, as if it were a pair.
type Model struct {
	Type         string
	Kernel       string
	Degree       int
	Gamma, Coef0 float64

	Labels            []int
	Rho, ProbA, ProbB []float64 // for each pair; the last two may be nil
	Vectors           []Vector  // by class
}

// Vector is a support vector.
type Vector struct {
	Class   int
	Coef    []float64 // against each other class, in order
	Indices []int     // rising, as in the file; an absent one means 0
	Values  []float64
}

// Against returns the vector's coefficient in the pair of its own class and another.
func (v Vector) Against(other int) *float64 {
	if other > v.Class {
		other--
	}
	return &v.Coef[other]
}

// kernelKeys gives the header keys that each kernel needs.
var kernelKeys = map[string][]string{
	"linear": nil, "polynomial": {"degree", "gamma", "coef0"}, "rbf": {"gamma"}, "sigmoid": {"gamma", "coef0"},
}

func (t *Model) parameter(key string) float64 {
	return map[string]float64{"degree": float64(t.Degree), "gamma": t.Gamma, "coef0": t.Coef0}[key]
}

// KernelOptions returns the kernel and its parameters as a config file would give them.
func (t *Model) KernelOptions() string {
	options := []string{"type: " + t.Kernel}
	for _, key := range kernelKeys[t.Kernel] {
		options = append(options, fmt.Sprintf("%s: %v", key, t.parameter(key)))
	}
	return "{" + strings.Join(options, ", ") + "}"
}

var headerKeys = strings.Fields("svm_type kernel_type degree gamma coef0 nr_class total_sv rho label probA probB prob_density_marks nr_sv")

// header holds the lines above SV by their keys, and the first fault found in them.
type header struct {
	lines map[string]textLine
	err   error
}

func splitHeader(lines []textLine) (h *header, body []textLine, err error) {
	h = &header{lines: map[string]textLine{}}
	for i, line := range lines {
		key := line.fields[0]
		switch {
		case key == "SV":
			return h, lines[i+1:], nil
		case key == "solver_type":
			return nil, nil, errors.New("this is a LIBLINEAR model; only those of LIBSVM's svm-train can be imported")
		case key == "svm_type" && (len(line.fields) != 2 || !slices.Contains([]string{Classes, OneClass, Regression}, line.fields[1])):
			return nil, nil, line.errorf("svm_type %.40s cannot be imported; c_svc, one_class and epsilon_svr can (svm-train -s 0, 2 or 3)", strings.Join(line.fields[1:], " "))
		case !slices.Contains(headerKeys, key):
			return nil, nil, line.errorf("%.40q is no key of a LIBSVM model, which starts with svm_type", key)
		case h.has(key):
			return nil, nil, line.errorf("%s is given twice", key)
		}
		h.lines[key] = textLine{line.number, line.fields[1:]}
	}
	return nil, nil, errors.New("there is no SV line; the file is cut short, or is not a LIBSVM model")
}

func (h *header) has(key string) bool { return h.lines[key].number > 0 }

// entry returns the n values of a key, or zeros once the header has a fault.
func entry[T any](h *header, key string, n int, parse func(string) (T, error)) (values []T) {
	if h.err == nil && !h.has(key) {
		h.err = fmt.Errorf("the header has no %s", key)
	}
	if h.err == nil {
		values, h.err = parseValues(h.lines[key], key, n, parse)
	}
	if h.err != nil {
		return make([]T, 1)
	}
	return values
}

func (h *header) require(ok bool, key, format string, args ...any) {
	if h.err == nil && !ok {
		h.err = h.lines[key].errorf(format, args...)
	}
}

// Parse reads a model file. It checks every count, which LIBSVM's own loader does not.
func Parse(text []byte, maxClasses int) (*Model, error) {
	h, body, err := splitHeader(splitLines(text))
	if err != nil {
		return nil, err
	}
	t := &Model{Type: entry(h, "svm_type", 1, parseWord)[0]}
	t.readKernel(h)
	counts := t.readClasses(h, maxClasses)
	total, sum := entry(h, "total_sv", 1, parseInt)[0], 0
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
		for _, line := range body[len(t.Vectors):][:count] {
			v, err := parseVector(line, class, max(len(t.Labels), 2))
			if err != nil {
				return nil, err
			}
			t.Vectors = append(t.Vectors, v)
		}
	}
	return t, nil
}

func (t *Model) readKernel(h *header) {
	t.Kernel = entry(h, "kernel_type", 1, parseWord)[0]
	keys, known := kernelKeys[t.Kernel]
	h.require(known, "kernel_type", "kernel_type %.40s cannot be imported; linear, polynomial, rbf and sigmoid can", t.Kernel)
	for _, key := range keys {
		switch key {
		case "degree":
			t.Degree = entry(h, key, 1, parseInt)[0]
		case "gamma":
			t.Gamma = entry(h, key, 1, parseFloat)[0]
		case "coef0":
			t.Coef0 = entry(h, key, 1, parseFloat)[0]
		}
	}
}

// readClasses returns the number of vectors in each class.
func (t *Model) readClasses(h *header, maxClasses int) []int {
	if t.Type != Classes {
		if t.Rho = entry(h, "rho", 1, parseFloat); h.has("probA") {
			t.ProbA = entry(h, "probA", 1, parseFloat)
		}
		counts := entry(h, "total_sv", 1, parseInt)
		h.require(counts[0] >= 0, "total_sv", "total_sv must not be negative")
		return counts
	}
	classes := entry(h, "nr_class", 1, parseInt)[0]
	h.require(classes >= 2, "nr_class", "nr_class is %d, but a model needs two classes", classes)
	h.require(classes <= maxClasses, "nr_class", "nr_class is %d, over limits.classes (%d)", classes, maxClasses)
	t.Labels = entry(h, "label", classes, parseInt)
	h.require(len(slices.Compact(slices.Sorted(slices.Values(t.Labels)))) == classes, "label", "label names a class twice")
	pairs := classes * (classes - 1) / 2
	t.Rho = entry(h, "rho", pairs, parseFloat)
	if h.has("probA") || h.has("probB") {
		t.ProbA, t.ProbB = entry(h, "probA", pairs, parseFloat), entry(h, "probB", pairs, parseFloat)
	}
	return entry(h, "nr_sv", classes, parseInt)
}

func parseVector(line textLine, class, classes int) (v Vector, err error) {
	v.Class = class
	cells := slices.IndexFunc(line.fields, func(field string) bool { return strings.Contains(field, ":") })
	if cells < 0 {
		cells = len(line.fields)
	}
	v.Coef, err = parseValues(textLine{line.number, line.fields[:cells]}, "the list of coefficients", classes-1, parseFloat)
	if err != nil {
		return v, err
	}
	last := -1
	for _, cell := range line.fields[cells:] {
		left, right, _ := strings.Cut(cell, ":")
		index, indexErr := parseInt(left)
		value, valueErr := parseFloat(right)
		if indexErr != nil || valueErr != nil || index <= last {
			return v, line.errorf("%.40q is not index:value, with a rising index and a finite value", cell)
		}
		v.Indices, v.Values, last = append(v.Indices, index), append(v.Values, value), index
	}
	return v, nil
}

// Format writes each number in full, so that it reads back the same.
func (t *Model) Format() []byte {
	text := fmt.Appendf(nil, "svm_type %s\nkernel_type %s\n", t.Type, t.Kernel)
	for _, key := range kernelKeys[t.Kernel] {
		text = appendEntry(text, key, t.parameter(key))
	}
	text = fmt.Appendf(text, "nr_class %d\ntotal_sv %d\n", max(len(t.Labels), 2), len(t.Vectors))
	text = appendEntry(text, "rho", t.Rho...)
	if t.Type == Classes {
		text = t.appendClasses(text)
	}
	text = append(text, "SV\n"...)
	for _, v := range t.Vectors {
		for _, coef := range v.Coef {
			text = fmt.Appendf(text, "%v ", coef)
		}
		for i, index := range v.Indices {
			text = fmt.Appendf(text, "%d:%v ", index, v.Values[i])
		}
		text = append(text, '\n')
	}
	return text
}

func (t *Model) appendClasses(text []byte) []byte {
	text = appendEntry(text, "label", t.Labels...)
	if t.ProbA != nil {
		text = appendEntry(appendEntry(text, "probA", t.ProbA...), "probB", t.ProbB...)
	}
	counts := make([]int, len(t.Labels))
	for _, v := range t.Vectors {
		counts[v.Class]++
	}
	return appendEntry(text, "nr_sv", counts...)
}

func appendEntry[T int | float64](text []byte, key string, values ...T) []byte {
	text = append(text, key...)
	for _, v := range values {
		text = fmt.Appendf(text, " %v", v)
	}
	return append(text, '\n')
}
