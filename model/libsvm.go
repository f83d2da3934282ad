package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// LIBSVM is a model in the files that LIBSVM's tools use. Its format has room
// for neither a scaler nor labels that are not 32-bit integers, so they travel
// beside it.
type LIBSVM struct {
	Model  []byte // as svm-train writes it
	Range  []byte // as svm-scale -s writes it; nil if the features are not scaled
	Labels []byte // JSON such as {"0": "late", "1": "on time"}; nil if the integers are the labels

	// Omitted names what an export had to leave behind. Import ignores it.
	Omitted []string
}

// svmRange is one line of a range file, as a Scaling.
type svmRange struct {
	index int
	Scaling
}

var errSVMScaleZero = errors.New("svm-scale's range files cannot hold index 0; number the features from 1")

// parseSVMRanges reads the line "x", the line "lower upper", and then "index
// min max" for each feature that svm-scale keeps.
func parseSVMRanges(text []byte) (ranges []svmRange, err error) {
	lines := svmLines(text)
	if len(lines) > 0 && lines[0].fields[0] == "y" {
		return nil, errors.New("it scales the labels (svm-scale -y), which is for regression")
	}
	if len(lines) < 2 || !slices.Equal(lines[0].fields, []string{"x"}) {
		return nil, errors.New(`it must start with the line "x" and then the two limits, as svm-scale -s writes it`)
	}
	target, err := svmValues(lines[1], "the pair of limits", 2, svmFloat)
	if err != nil {
		return nil, err
	}
	if target[0] >= target[1] {
		return nil, lines[1].errorf("the lower limit must be below the upper")
	}
	last := 0
	for _, line := range lines[2:] {
		values, err := svmValues(line, "index min max", 3, svmFloat)
		if err != nil {
			return nil, err
		}
		index, err := svmInt(line.fields[0])
		if err != nil || index <= last {
			return nil, line.errorf("the indices must be whole numbers that rise from 1")
		}
		r := svmRange{index, Scaling{Centre: values[1]}}
		if least, most := values[1], values[2]; least != most {
			r.Factor = (target[1] - target[0]) / (most - least)
			r.Centre -= target[0] / r.Factor
		}
		if !finite(r.Factor) || !(math.Abs(r.Centre) <= maxValue) {
			return nil, line.errorf("the range is too wide or too narrow")
		}
		ranges, last = append(ranges, r), index
	}
	return ranges, nil
}

// formatSVMRanges can express any Scaling, because svm-scale carries its line on
// past min and max. A feature that has no line is muted.
func formatSVMRanges(scalings []Scaling) []byte {
	text := []byte("x\n-1 1\n")
	for j, s := range scalings {
		if s.Factor != 0 {
			text = fmt.Appendf(text, "%d %v %v\n", j+1, s.Centre-1/s.Factor, s.Centre+1/s.Factor)
		}
	}
	return text
}

// numberClasses returns LIBSVM's label for each class, and a map back if those are not the classes themselves.
func numberClasses(classes []string, kind Kind) (labels []int, labelMap []byte, err error) {
	for _, class := range classes {
		if label, err := svmInt(class); err == nil && kind == Int {
			labels = append(labels, label)
		}
	}
	if len(labels) == len(classes) {
		return labels, nil, nil
	}
	labels = make([]int, len(classes))
	names := map[int]any{}
	for i, class := range classes {
		if labels[i], names[i] = i, class; kind != Text {
			names[i] = json.RawMessage(class)
		}
	}
	labelMap, err = json.MarshalIndent(names, "", "  ")
	return labels, append(labelMap, '\n'), err
}

// nameClasses is the inverse of numberClasses.
func nameClasses(labels []int, labelMap []byte) (classes []string, kind Kind, err error) {
	var names map[int]json.RawMessage
	if labelMap != nil {
		if err := json.Unmarshal(bytes.TrimPrefix(labelMap, []byte("\ufeff")), &names); err != nil {
			return nil, 0, fmt.Errorf(`it must be JSON such as {"0": "late", "1": "on time"}: %w`, err)
		}
	}
	for i, label := range labels {
		name, mapped := names[label]
		if labelMap == nil {
			name = strconv.AppendInt(nil, int64(label), 10)
		} else if !mapped {
			return nil, 0, fmt.Errorf("it does not name the label %d", label)
		}
		class, itsKind := classFromJSON(name)
		switch {
		case class == "" || len(class) > MaxLabelBytes:
			return nil, 0, fmt.Errorf("the name of label %d must be a whole number, a boolean, or text of 1 to %d bytes", label, MaxLabelBytes)
		case i > 0 && itsKind != kind:
			return nil, 0, errors.New("its names must be all text, all whole numbers or all booleans")
		case slices.Contains(classes, class):
			return nil, 0, fmt.Errorf("it gives two labels the name %s", quote(class))
		}
		classes, kind = append(classes, class), itsKind
	}
	return classes, kind, nil
}

// classFromJSON returns "" for a value that cannot be a label.
func classFromJSON(value json.RawMessage) (class string, kind Kind) {
	if json.Unmarshal(value, &class) == nil {
		return class, Text
	}
	if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return formatInt(n), Int
	}
	if _, err := strconv.ParseBool(string(value)); err == nil {
		return string(value), Bool
	}
	return "", Empty
}
