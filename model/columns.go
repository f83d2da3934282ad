package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// columnReader is the first part that a batch meets. It knows which columns are
// used and their kinds, which labelled rows decide, and turns cells into rows.
type columnReader struct {
	task       solver.Task
	config     Columns
	served     []string // unless nil, the other features are only for shadows, and so refuse no row
	limits     Limits
	sparseRule sparseRule
	readsTime  bool // false for Fit, which has no use for columns.time

	schema            *schema // nil before the first labelled row
	labelKind, idKind Kind
	trends            []trend // for each input
	imputed           int64   // rows with a cell filled in
	settled           bool    // it has told of the columns that never came

	uses    []ColumnUse // the last answer of describe; nil when out of date
	usesFor *transform
}

// openLabelled prepares to read rows with their labels, after so many have been learned. It returns nil if it
// refuses the whole batch. frozen, which may be nil, says which text columns are left out, and how their values are spelled.
func (cr *columnReader) openLabelled(rows Rows, learned int64, frozen *transform, at time.Time, report *reporter) *intake {
	if rows.Len == 0 {
		return nil
	}
	in := cr.newIntake(rows, at, report)
	labels, errLabel := cr.labelColumn(rows)
	errRoles := cr.findRoles(in, rows, true)
	s, err := cr.propose(rows, learned)
	if err == nil {
		err = cr.bind(in, s, rows, frozen)
	}
	if in.refusesAll(cmp.Or(errLabel, errRoles, err)) {
		return nil
	}
	in.labels, in.labelKind = cr.readLabels(labels, rows, report)
	if in.labels == nil {
		return nil
	}
	return in
}

// openUnlabelled is openLabelled for rows that will wait for their labels. They need an id,
// and may leave their weight to the label. If they would change the schema, their cells are held.
func (cr *columnReader) openUnlabelled(rows Rows, learned int64, frozen *transform, at time.Time, report *reporter) *intake {
	if rows.Len == 0 {
		return nil
	}
	in := cr.newIntake(rows, at, report)
	errRoles := cr.findRoles(in, rows, false)
	s, err := cr.propose(rows, learned)
	if err == nil {
		err = cr.bind(in, s, rows, frozen)
	}
	if err == nil && s != cr.schema {
		in.binding = binding{schema: noInputs}
		in.holder, err = newHolder(rows, cr.config)
	}
	if in.refusesAll(cmp.Or(errRoles, err)) {
		return nil
	}
	if cr.idKind == Empty {
		cr.idKind = in.id.idKind()
	}
	return in
}

// openHeld prepares to read the features of a held row, now that it has its label.
func (cr *columnReader) openHeld(rows Rows, learned int64, frozen *transform, report *reporter) *intake {
	in := cr.newIntake(rows, time.Time{}, report)
	s, err := cr.propose(rows, learned)
	if err == nil {
		rows.AbsentIsMissing = true // the row was accepted, and could not know of the features chosen since
		err = cr.bind(in, s, rows, frozen)
	}
	if in.refusesAll(err) {
		return nil
	}
	return in
}

func (cr *columnReader) newIntake(rows Rows, at time.Time, report *reporter) *intake {
	return &intake{len: rows.Len, typed: !rows.AbsentIsMissing, reject: cr.config.Missing == "reject", maxFeatures: cr.limits.Features, report: report, at: nanoseconds(at)}
}

func (cr *columnReader) findRoles(in *intake, rows Rows, labelled bool) error {
	var errID, errWeight, errTime error
	weighed := labelled && cr.task != solver.Detect // whose rows may have come to be scored
	in.id, errID = rows.role("id", cr.config.ID, !labelled)
	in.weight, errWeight = rows.role("weight", cr.config.Weight, weighed)
	in.mayLackWeight = rows.AbsentIsMissing && !weighed
	if cr.readsTime {
		in.time, errTime = rows.role("time", cr.config.Time, true)
	}
	return cmp.Or(errID, errWeight, errTime)
}

// tooManyFeatures is the error for rows that pass limits.features.
type tooManyFeatures struct {
	have, limit int
	whyDense    string // if a list could otherwise be kept sparse
}

func (e tooManyFeatures) Error() string {
	text := fmt.Sprintf("the rows have %d features, more than limits.features, which is %d", e.have, e.limit)
	if e.whyDense != "" {
		text += "; their zeros count because " + e.whyDense
	}
	return text
}

// bind matches the rows to the schema that was proposed for them.
func (cr *columnReader) bind(in *intake, s *schema, rows Rows, frozen *transform) (err error) {
	if s.numbers > cr.limits.Features {
		tooMany := tooManyFeatures{have: s.numbers, limit: cr.limits.Features}
		if slices.ContainsFunc(rows.Columns, func(c Column) bool { return c.Sparse || c.Kind == SparseList }) {
			tooMany.whyDense = cr.sparseRule.needsDense
		}
		return tooMany
	}
	if frozen != nil && cr.schema.sameLayout(s) {
		in.frozen = frozen.under(s)
	}
	in.binding, err = s.bind(rows, in.frozen, nil)
	return err
}

// outgrownBy says whether adopting the batch would change how rows are laid out.
// The rows that were read before must then be moved too.
func (cr *columnReader) outgrownBy(batch *intake) bool {
	return cr.schema != nil && batch.holder == nil && !cr.schema.sameLayout(batch.schema)
}

// take makes s the schema.
func (cr *columnReader) take(s *schema) {
	trends := make([]trend, len(s.inputs))
	for i, in := range s.inputs {
		if at, known := cmp.Or(cr.schema, noInputs).places[in.name]; known && at < len(cr.trends) {
			trends[i] = cr.trends[at]
		}
	}
	cr.schema, cr.trends, cr.uses = s, trends, nil
}

// adopt takes on what a batch has shown of the columns, once it has given usable rows.
func (cr *columnReader) adopt(batch *intake, arrivals []arrival, report *reporter) {
	if first := cr.schema == nil; batch.schema != cr.schema {
		cr.take(batch.schema)
		cr.warnOfUnused(report)
		if first && batch.typed {
			cr.warnOfAbsentColumns(report)
		}
	}
	warnOfLapses(batch.lapses, report)
	if !cr.settled {
		cr.warnOfNumbersAsText(arrivals, report)
	}
	if !batch.unlabelled() {
		cr.labelKind = batch.labelKind
	}
	if cr.idKind == Empty && batch.id != nil {
		cr.idKind = batch.id.idKind()
	}
	cr.imputed += int64(batch.imputed)
	batch.imputed = 0
	for i, input := range cr.schema.inputs {
		if input.kind == Float || input.kind == Timestamp {
			for _, a := range arrivals {
				cr.trends[i].take(a.numbers[input.at])
			}
		}
	}
}

// forgetValues drops the last value of each column, which a trend holds.
func (cr *columnReader) forgetValues() {
	for i, t := range cr.trends {
		cr.trends[i] = trend{clock: t.clock}
	}
}

// describe says what becomes of each column. frozen may be nil.
func (cr *columnReader) describe(frozen *transform) []ColumnUse {
	if cr.schema != nil && (cr.uses == nil || cr.usesFor != frozen) {
		cr.uses, cr.usesFor = cr.schema.uses(frozen), frozen
		for i, t := range cr.trends {
			if t.clock {
				cr.uses[i].Note = clockNote
			}
		}
	}
	return cr.uses
}

func (cr *columnReader) code(c *codec.Coder) {
	if cr.task == solver.Classify {
		codeKind(c, &cr.labelKind, Empty, Int, Bool, Text)
	} else {
		codeKind(c, &cr.labelKind, Empty, Float)
	}
	codeKind(c, &cr.idKind, Empty, Int, Text)
	codec.Int(c, &cr.imputed)
	cr.codeSchema(c)
}

func (cr *columnReader) codeSchema(c *codec.Coder) {
	if !codeOptional(c, &cr.schema) {
		return
	}
	cr.schema.code(c)
	codec.Slice(c, &cr.trends, 11, func(c *codec.Coder, t *trend) {
		c.Float(&t.last)
		codeInts(c, &t.rows, &t.rises)
		c.Bool(&t.clock)
	})
	c.Check(len(cr.trends) == len(cr.schema.inputs), "number of columns")
}
