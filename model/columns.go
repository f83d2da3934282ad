package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model/internal/codec"
)

// columnReader is the first part that a batch meets. It knows which columns are
// used and their kinds, which the first usable batch settles, and turns cells into rows.
type columnReader struct {
	config    Columns
	limits    Limits
	readsTime bool // false for Fit, which has no use for columns.time

	schema            *schema // nil before the first batch
	labelKind, idKind Kind
	trends            []trend // for each input
	imputed           int64   // rows with a cell filled in

	uses    []ColumnUse // the last answer of describe; nil when out of date
	usesFor *transform
}

// openLabelled prepares to read rows with their labels. It returns nil if it refuses the whole batch.
// frozen, which may be nil, says which text columns are left out, and how their values are spelled.
func (cr *columnReader) openLabelled(rows Rows, frozen *transform, at time.Time, report *reporter) *intake {
	in := cr.open(rows, true, frozen, at, report)
	if in == nil {
		return nil
	}
	in.labels, in.labelKind = cr.readLabels(rows, report)
	if in.labels == nil {
		return nil
	}
	return in
}

// openUnlabelled is openLabelled for rows that will wait for their labels. They
// need an id, and may leave their weight to the label.
func (cr *columnReader) openUnlabelled(rows Rows, frozen *transform, at time.Time, report *reporter) *intake {
	return cr.open(rows, false, frozen, at, report)
}

func (cr *columnReader) open(rows Rows, labelled bool, frozen *transform, at time.Time, report *reporter) *intake {
	if rows.Len == 0 {
		return nil
	}
	in := &intake{len: rows.Len, reject: cr.config.Missing == "reject", report: report, at: nanoseconds(at)}
	var errLabel, errID, errWeight, errTime error
	_, errLabel = rows.role("label", cr.config.Label, labelled)
	in.id, errID = rows.role("id", cr.config.ID, !labelled)
	in.weight, errWeight = rows.role("weight", cr.config.Weight, labelled)
	if cr.readsTime {
		in.time, errTime = rows.role("time", cr.config.Time, true)
	}
	s, errFeatures := cr.schemaFor(rows)
	if errFeatures == nil {
		if s.numbers > cr.limits.Features {
			report.refuseAll(rows, codeLimit, fmt.Errorf("the rows have %d features, more than limits.features, which is %d", s.numbers, cr.limits.Features))
			return nil
		}
		if s == cr.schema {
			in.frozen = frozen
		}
		in.binding, errFeatures = s.bind(rows, in.frozen, nil)
	}
	if err := cmp.Or(errLabel, errID, errWeight, errTime, errFeatures); err != nil {
		report.refuseAll(rows, codeColumns, err)
		return nil
	}
	return in
}

func (cr *columnReader) schemaFor(rows Rows) (*schema, error) {
	if cr.schema == nil {
		return inferSchema(rows, cr.config)
	}
	return cr.schema.grown(rows), nil
}

// outgrownBy says whether adopting the batch would widen the schema. The rows
// that were read before must then be widened too.
func (cr *columnReader) outgrownBy(batch *intake) bool {
	return cr.schema != nil && batch.schema != cr.schema
}

// adopt takes on what a batch has shown of the columns, once it has given usable rows.
func (cr *columnReader) adopt(batch *intake, arrivals []arrival, report *reporter) {
	first := cr.schema == nil
	if batch.schema != cr.schema {
		cr.schema, cr.uses = batch.schema, nil
	}
	if first {
		cr.trends = make([]trend, len(batch.inputs))
		cr.warnOfAbsentColumns(report)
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

// warnOfClocks tells of the features that only rise.
func (cr *columnReader) warnOfClocks(report *reporter) {
	for i, t := range cr.trends {
		if name := cr.schema.inputs[i].name; t.clock && !report.warned(name) {
			cr.uses = nil
			report.warnOfColumn(ColumnUse{Name: name, Note: clockNote})
		}
	}
}

// warnOfAbsentColumns tells of the names in columns.ignore and columns.text that the first
// batch lacks. A slip in one would otherwise change nothing, and say nothing.
func (cr *columnReader) warnOfAbsentColumns(report *reporter) {
	var names []string
	for _, use := range cr.schema.uses(nil) {
		names = append(names, use.Name)
	}
	check := func(key string, listed []string) {
		for _, name := range listed {
			if !slices.ContainsFunc(names, func(known string) bool { return sameName(known, name) }) {
				report.warn(fmt.Sprintf("%s names %s, but there is no such column; %s", key, quote(name), clip(setting.Suggest(name, names), MaxReasonBytes)))
			}
		}
	}
	check("columns.ignore", cr.config.Ignore)
	check("columns.text", cr.config.Text)
}

func (cr *columnReader) code(c *codec.Coder) {
	codeKind(c, &cr.labelKind, Empty, Int, Bool, Text)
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
