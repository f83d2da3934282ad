package libsvm

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Range is one line of a range file: the feature x becomes (x − Centre)·Factor.
type Range struct {
	Index          int // from 1
	Centre, Factor float64
}

// ParseRanges reads the line "x", the line "lower upper", and then "index
// min max" for each feature that svm-scale keeps.
func ParseRanges(text []byte, maxCentre float64) (ranges []Range, err error) {
	lines := splitLines(text)
	if len(lines) > 0 && lines[0].fields[0] == "y" {
		return nil, errors.New("it scales the labels (svm-scale -y), and hinge predicts in their own units; scale only the features")
	}
	if len(lines) < 2 || !slices.Equal(lines[0].fields, []string{"x"}) {
		return nil, errors.New(`it must start with the line "x" and then the two limits, as svm-scale -s writes it`)
	}
	target, err := parseValues(lines[1], "the pair of limits", 2, parseFloat)
	if err != nil {
		return nil, err
	}
	if target[0] >= target[1] {
		return nil, lines[1].errorf("the lower limit must be below the upper")
	}
	last := 0
	for _, line := range lines[2:] {
		values, err := parseValues(line, "index min max", 3, parseFloat)
		if err != nil {
			return nil, err
		}
		index, err := parseInt(line.fields[0])
		if err != nil || index <= last {
			return nil, line.errorf("the indices must be whole numbers that rise from 1")
		}
		r := Range{Index: index, Centre: values[1]}
		if least, most := values[1], values[2]; least != most {
			r.Factor = (target[1] - target[0]) / (most - least)
			r.Centre -= target[0] / r.Factor
		}
		if !(math.Abs(r.Factor) <= math.MaxFloat64) || !(math.Abs(r.Centre) <= maxCentre) {
			return nil, line.errorf("the range is too wide or too narrow")
		}
		ranges, last = append(ranges, r), index
	}
	return ranges, nil
}

// FormatRanges can express any Range, because svm-scale carries its line on
// past min and max. A feature that has no line is muted.
func FormatRanges(ranges []Range) []byte {
	text := []byte("x\n-1 1\n")
	for _, s := range ranges {
		if s.Factor != 0 {
			text = fmt.Appendf(text, "%d %v %v\n", s.Index, s.Centre-1/s.Factor, s.Centre+1/s.Factor)
		}
	}
	return text
}
