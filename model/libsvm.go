package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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

var errSVMScaleZero = errors.New("svm-scale's range files cannot hold index 0; number the features from 1")

// numberClasses returns LIBSVM's label for each class, and a map back if those are not the classes themselves.
func numberClasses(classes []string, kind Kind) (labels []int, labelMap []byte, err error) {
	for _, class := range classes {
		if label, err := strconv.ParseInt(class, 10, 32); err == nil && kind == Int {
			labels = append(labels, int(label))
		}
	}
	if len(labels) == len(classes) {
		return labels, nil, nil
	}
	labels = make([]int, len(classes))
	names := map[int]any{}
	for i, class := range classes {
		labels[i], names[i] = i, class
		if kind != Text {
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
