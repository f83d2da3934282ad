package model

import (
	"slices"
	"time"
)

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
	history *reportHistory
	places  []int32 // of the batch's rows in the message, if they are only some of those
	offset  int     // rows in earlier batches, when one Report covers several
	fatal   error   // the first cause that says the input as a whole is wrong
}

// noPlace stands for a row that is not in the batch at hand.
const noPlace = -1

func (r *reporter) refuse(place int, code string, cause error) {
	at := slices.IndexFunc(r.Refused, func(group Refusal) bool { return group.Code == code })
	if at < 0 {
		at, r.Refused = len(r.Refused), append(r.Refused, Refusal{Code: code, Reason: cause.Error()})
	}
	group := &r.Refused[at]
	group.Count++
	if place != noPlace {
		if r.places != nil {
			place = int(r.places[place])
		}
		group.Rows = append(group.Rows, r.offset+place)
	}
	if code == codeLimit || code == codeColumns {
		r.setFatal(cause)
	}
}

func (r *reporter) refuseAll(rows Rows, code string, cause error) {
	for i := range rows.Len {
		r.refuse(i, code, cause)
	}
}

// setFatal keeps the first cause that makes Fit give up.
func (r *reporter) setFatal(cause error) {
	if r.fatal == nil {
		r.fatal = cause
	}
}

// finish returns the Report, and counts its refusals in the history.
func (r *reporter) finish() Report {
	for _, group := range r.Refused {
		r.history.refused += int64(group.Count)
	}
	return r.Report
}

// warned says whether a warning on the topic has been given, in this Report or an earlier one.
func (r *reporter) warned(topic string) bool {
	return r.history.topics == nil || r.history.topics[topic]
}

// warnOnce gives a warning, unless one on its topic was given before.
func (r *reporter) warnOnce(topic, warning string) {
	if !r.warned(topic) {
		r.history.topics[topic] = true
		r.Warnings = append(r.Warnings, warning)
	}
}

// warn gives a warning, unless the same was given before.
func (r *reporter) warn(warning string) { r.warnOnce(warning, warning) }

// repeatAfter keeps a lasting cause in view, without flooding a log.
const repeatAfter = 10 * time.Minute

// warnWhileItLasts gives a warning, unless one on its topic was given lately.
func (r *reporter) warnWhileItLasts(topic, warning string) {
	h := r.history
	if last, given := h.given[topic]; !given || h.now.Sub(last) >= repeatAfter {
		h.given[topic] = h.now
		r.Warnings = append(r.Warnings, warning)
	}
}

// warnOfColumn gives a column's note as a warning, once for each column.
func (r *reporter) warnOfColumn(use ColumnUse) {
	if r.warned(use.Name) {
		return
	}
	subject := "column " + quote(use.Name)
	if use.Use == "unused" {
		subject += " is left out"
	}
	r.warnOnce(use.Name, subject+": "+use.Note)
}
