package model

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hinge/hinge/solver"
)

// Inside, a label is text. Those of the kind Float are numbers, and their rows are all of one class.
const (
	noClass = ""
	noLabel = "0" // stands in for a detector's
)

// classOfLabel returns the class that a label puts its row in.
func classOfLabel(label string, kind Kind) string {
	if kind == Float {
		return noClass
	}
	return label
}

// numberOf reads a label of the kind Float.
func numberOf(label string) float64 {
	number, _ := strconv.ParseFloat(label, 64) // it was written from one
	return number
}

// labelColumn returns nil for a detector, which never reads its label.
func (cr *columnReader) labelColumn(rows Rows) (*Column, error) {
	if cr.task == solver.Detect {
		return nil, nil
	}
	return rows.role("label", cr.config.Label, true)
}

// readNumbers is readLabels for a regression.
func readNumbers(c *Column, rows int, report *reporter) []string {
	labels := make([]string, rows)
	for i := range labels {
		var err error
		if labels[i], err = c.Label(i, Float); err != nil {
			report.refuse(i, codeLabel, err)
		}
	}
	return labels
}

// readLabels returns each row's label, or "" for one that it refuses, and their
// kind. It refuses the whole batch, and returns nil, if that alone has too many classes.
func (cr *columnReader) readLabels(c *Column, rows Rows, report *reporter) ([]string, Kind) {
	switch cr.task {
	case solver.Detect:
		return slices.Repeat([]string{noLabel}, rows.Len), Float
	case solver.Regress:
		return readNumbers(c, rows.Len, report), Float
	case solver.Classify:
	}
	if rows.AbsentIsMissing && c.Kind == Timestamp { // text that looks like a time
		c = c.asText(rows.Len)
	}
	kind := cr.labelKind
	if sent := rows.Column(c.Name); kind == Empty && sent != nil && sent.Kind != Timestamp {
		kind = sent.labelKind() // that of most, if c is the text of values of several kinds
	}
	if kind == Empty {
		kind = c.labelKind()
	}
	labels, distinct := make([]string, rows.Len), map[string]bool{}
	for i := range labels {
		label, err := c.Label(i, kind)
		labels[i] = label
		if err != nil || distinct[label] {
			continue
		}
		distinct[label] = true
		if len(distinct) > cr.limits.Classes {
			report.refuseAll(rows, codeLimit, fmt.Errorf("column %s has more different labels than limits.classes, which is %d; is it the right column?%s", quote(c.Name), cr.limits.Classes, c.regressHint()))
			return nil, kind
		}
	}
	for i, label := range labels {
		if label != "" {
			continue
		}
		_, err := c.Label(i, kind)
		report.refuse(i, codeLabel, err)
		if errors.Is(err, errNotWhole) {
			report.setFatal(err)
		}
	}
	return labels, kind
}

// regressHint ends a sentence on a column with too many labels.
func (c *Column) regressHint() string {
	if c.Kind == Int || c.Kind == Float {
		return " To predict a quantity, set task: regress"
	}
	return ""
}

// lateLabel is a label that came apart from its row.
type lateLabel struct {
	id     rowID
	label  string
	weight float64 // noWeight if it brought none
}

const noWeight = -1

// weightOr returns the label's weight, or else the one that its row has.
func (late lateLabel) weightOr(own float64) float64 {
	if late.weight == noWeight {
		return own
	}
	return late.weight
}

func (late lateLabel) waiter() *waiter { return &waiter{lateLabel: late} }

// lateLabels yields the usable labels of a batch that has no features, with their places, and refuses the others.
func (cr *columnReader) lateLabels(rows Rows, report *reporter) iter.Seq2[int, lateLabel] {
	return func(yield func(int, lateLabel) bool) {
		column, errLabel := rows.role("label", cr.config.Label, true)
		ids, errID := rows.role("id", cr.config.ID, true)
		weights, errWeight := rows.role("weight", cr.config.Weight, false)
		if err := cmp.Or(errLabel, errID, errWeight); err != nil {
			report.refuseAll(rows, codeColumns, err)
			return
		}
		labels, kind := cr.readLabels(column, rows, report)
		for i, label := range labels {
			if label == "" {
				continue
			}
			weight := weights
			if rows.AbsentIsMissing && weights != nil && weights.isAbsent(i) {
				weight = nil
			}
			late, code, err := readLateLabel(label, ids, weight, i)
			if err != nil {
				report.refuse(i, code, err)
				continue
			}
			cr.labelKind = kind
			if !yield(i, late) {
				return
			}
		}
	}
}

func readLateLabel(label string, ids, weights *Column, place int) (late lateLabel, code string, err error) {
	late = lateLabel{label: strings.Clone(label), weight: noWeight}
	late.id, err = ids.id(place)
	if err != nil || weights == nil {
		return late, codeID, err
	}
	late.weight, err = weights.weight(place)
	return late, codeWeight, err
}

// asClass spells a name from the config as labels of that kind are spelled.
func asClass(name string, kind Kind) string {
	if class, ok := convertLabel(name, kind); ok {
		return class
	}
	return name
}

// isLabel says whether stored text can be a label of that kind.
func isLabel(label string, kind Kind) bool {
	return label != "" && kind != Empty && (kind != Float || math.Abs(numberOf(label)) <= maxLabel)
}
