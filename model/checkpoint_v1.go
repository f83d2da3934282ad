package model

import "github.com/hinge/hinge/model/internal/codec"

// readVersion1 migrates a checkpoint of version 1, which has no sections: the
// single values of all the parts come first, and then their lists.
func (s *checkpoint) readVersion1(c *codec.Coder) {
	was, columns, calibration, only := &s.was, s.columns, &s.judge.calibration, new(savedMember)
	codeStrings(c, &was.Columns.Label, &was.Columns.Positive, &was.Columns.Missing)
	codeStrings(c, &only.was.Scaler, &only.was.Window, &only.was.Kernel, &only.was.Solver)
	codeInts(c, &was.Limits.WindowRows, &was.Limits.Categories, &was.Limits.Features)
	c.Bytes(&only.policyState)
	c.Bytes(&s.modelFile)

	s.saved = []*savedMember{only}
	s.findHeirs()
	d, numbering := only.data, s.numbering()

	codeInts(c, &numbering.seen, &s.join.expired, &s.join.unmatched, &columns.imputed, &s.history.refused, &d.features.rescales)
	codeKind(c, &columns.labelKind, Empty, Int, Bool, Text)
	codeKind(c, &columns.idKind, Empty, Int, Text)
	codec.Int(c, &numbering.nextKey)
	codeInts(c, &s.schedule.fresh, &calibration.news)
	c.Bool(&s.schedule.overdue)
	codeStrings(c, &s.schedule.problem, &s.judge.lastLabel, &calibration.class, &calibration.rival)
	codeCurve(c, &calibration.curve)

	s.history.codeTopics(c)
	columns.codeSchema(c)
	d.features.codeFrozen(c, columns.schema)
	s.judge.record.code(c)
	d.schema, d.rows.seen = columns.schema, numbering.seen
	d.rows.codeRows(c, columns.schema, columns.labelKind, numbering.nextKey, nil)
	s.join.codeWaiters(c, columns.schema, columns.labelKind, 0)
}
