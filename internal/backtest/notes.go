package backtest

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hinge/hinge/model"
)

// notes gathers what the learner had to say, each kind of thing once.
type notes struct {
	warnings []string
	causes   []string
	refusals []refusal
	refused  int

	failures     int
	firstFailure string

	unconverged int
	advice      string
}

// refusal stands for all the rows refused under one code.
type refusal struct {
	code, first string
	count       int
}

func (r refusal) String() string {
	if r.count == 1 {
		return "1 row was not learned; " + r.first
	}
	return fmt.Sprintf("%d rows were not learned; %s", r.count, r.first)
}

// ofOneKey matches the start of a warning that many keys may give.
var ofOneKey = regexp.MustCompile(`^for the key "(\\.|[^"\\])*", `)

// warn keeps the first warning of each cause, which is the text up to the first semicolon, whatever its key.
// The learner repeats a cause for as long as it lasts, with new figures after that.
func (n *notes) warn(warning string) {
	cause, _, _ := strings.Cut(ofOneKey.ReplaceAllLiteralString(warning, "for a key, "), ";")
	if !slices.Contains(n.causes, cause) {
		n.causes, n.warnings = append(n.causes, cause), append(n.warnings, warning)
	}
}

// warnOfEmpty names the columns that never had a value. The learner does so only after 200 rows.
func (n *notes) warnOfEmpty(columns []model.ColumnUse) {
	for _, c := range columns {
		if strings.Contains(c.Note, "no value yet") {
			n.warn(fmt.Sprintf("column %q is left out: %s", c.Name, c.Note))
		}
	}
}

// withdrawFor drops the warnings that a setting names a class which had not come yet.
func (n *notes) withdrawFor(class string) {
	n.warnings = slices.DeleteFunc(n.warnings, func(w string) bool { return strings.Contains(w, fmt.Sprintf(" names %q, but the classes are", class)) })
}

// take files the report on a batch that starts at a row. What would spoil the whole replay is an error.
func (n *notes) take(report model.Report, firstRow int) error {
	for _, warning := range report.Warnings {
		n.warn(warning)
	}
	for _, r := range report.Refused {
		if r.Code == "bad_columns" || r.Code == "limit" {
			return errors.New(r.Reason)
		}
		if r.Code == "unmatched_label" { // its row was refused, and is counted already
			continue
		}
		at := slices.IndexFunc(n.refusals, func(seen refusal) bool { return seen.code == r.Code })
		if at < 0 {
			first := r.Reason
			if len(r.Rows) > 0 {
				first = fmt.Sprintf("row %d: %s", firstRow+r.Rows[0], r.Reason)
			}
			at, n.refusals = len(n.refusals), append(n.refusals, refusal{code: r.Code, first: first})
		}
		n.refusals[at].count += r.Count
		n.refused += r.Count
	}
	return nil
}

// failed notes an update that left the last model in place.
func (n *notes) failed(err error, row int) {
	if n.failures++; n.failures == 1 {
		n.firstFailure = fmt.Sprintf("after row %d: %v", row, err)
	}
}

// fellShort notes a model that is not the optimum.
func (n *notes) fellShort(advice string) { n.unconverged, n.advice = n.unconverged+1, advice }

func (n *notes) all() []string {
	all := append([]string{}, n.warnings...)
	for _, r := range n.refusals {
		all = append(all, r.String())
	}
	if n.failures > 0 {
		all = append(all, fmt.Sprintf("%d updates gave no new model; the first, %s", n.failures, n.firstFailure))
	}
	if n.unconverged > 0 {
		all = append(all, fmt.Sprintf("%d of the models did not converge: %s", n.unconverged, n.advice))
	}
	return all
}

// checkClasses refuses a label column with fractions, as fit does. It holds a
// quantity, and figures on the rows that happen to be whole would mean nothing.
func checkClasses(labels *model.Column) error {
	if labels == nil || labels.Kind != model.Float {
		return nil
	}
	for row, v := range labels.Floats {
		if _, fraction := math.Modf(v); math.Abs(fraction) > 0 && (labels.Null == nil || !labels.Null[row]) {
			_, err := labels.Label(row, model.Empty)
			return err
		}
	}
	return nil
}
