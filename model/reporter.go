package model

import "slices"

// The codes of a Refusal.
const (
	codeColumns   = "bad_columns"
	codeRow       = "bad_row"
	codeLabel     = "bad_label"
	codeWeight    = "bad_weight"
	codeTime      = "bad_time"
	codeID        = "bad_id"
	codeDuplicate = "duplicate_id"
	codeUnmatched = "unmatched_label"
	codeLimit     = "limit"
)

// reporter builds a Report, with one Refusal for each code.
type reporter struct {
	Report
	offset int   // rows in earlier batches, when one Report covers several
	fatal  error // the first cause that says the input as a whole is wrong
}

// noPlace stands for a row that is not in the batch at hand.
const noPlace = -1

func (r *reporter) refuse(place int, code string, cause error) {
	at := slices.IndexFunc(r.Refused, func(group Refusal) bool { return group.Code == code })
	if at < 0 {
		at, r.Refused = len(r.Refused), append(r.Refused, Refusal{Code: code, Reason: cause.Error()})
	}
	group := &r.Refused[at]
	if group.Count++; place != noPlace {
		group.Rows = append(group.Rows, r.offset+place)
	}
	if code == codeLimit || code == codeColumns {
		r.condemn(cause)
	}
}

func (r *reporter) refuseAll(rows Rows, code string, cause error) {
	for i := range rows.Len {
		r.refuse(i, code, cause)
	}
}

func (r *reporter) condemn(cause error) {
	if r.fatal == nil {
		r.fatal = cause
	}
}

// finish adds the warnings and totals that any batch may bring.
func (l *Learner) finish(report *reporter) Report {
	for _, group := range report.Refused {
		l.totals.refused += int64(group.Count)
	}
	for i, t := range l.trends {
		if name := l.schema.inputs[i].name; t.clock && !l.warned[name] {
			l.uses = nil
			l.warnOfColumn(report, ColumnUse{Name: name, Note: clockNote})
		}
	}
	return report.Report
}

// warn gives a warning, unless it was given before.
func (l *Learner) warn(report *reporter, warning string) {
	if !l.warned[warning] {
		l.warned[warning], report.Warnings = true, append(report.Warnings, warning)
	}
}

// warnOfColumn gives a column's note as a warning, once for each column.
func (l *Learner) warnOfColumn(report *reporter, use ColumnUse) {
	if l.warned[use.Name] {
		return
	}
	subject := "column " + quote(use.Name)
	if use.Use == "unused" {
		subject += " is left out"
	}
	l.warned[use.Name], report.Warnings = true, append(report.Warnings, subject+": "+use.Note)
}
