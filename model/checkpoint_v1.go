package model

import "github.com/hinge/hinge/model/internal/codec"

// readVersion1 migrates a checkpoint of version 1, which has no sections: the
// single values of all the parts come first, and then their lists.
func (s *checkpoint) readVersion1(c *codec.Coder) {
	was, columns, calibration := &s.was, s.columns, &s.judge.calibration
	codeStrings(c, &was.Columns.Label, &was.Columns.Positive, &was.Columns.Missing)
	codeStrings(c, &was.Scaler, &was.Window, &was.Kernel, &was.Solver)
	codeInts(c, &was.Limits.WindowRows, &was.Limits.Categories, &was.Limits.Features)
	c.Bytes(&s.policyState)
	c.Bytes(&s.modelFile)

	codeInts(c, &s.window.seen, &s.join.expired, &s.join.unmatched, &columns.imputed, &s.history.refused, &s.features.rescales)
	codeKind(c, &columns.labelKind, Empty, Int, Bool, Text)
	codeKind(c, &columns.idKind, Empty, Int, Text)
	codec.Int(c, &s.window.nextKey)
	codeInts(c, &s.schedule.fresh, &calibration.news)
	c.Bool(&s.schedule.overdue)
	codeStrings(c, &s.schedule.problem, &s.judge.lastLabel, &calibration.class, &calibration.rival)
	codeCurve(c, &calibration.curve)

	s.history.codeTopics(c)
	columns.codeSchema(c)
	s.features.codeFrozen(c, columns.schema)
	s.judge.codeOutcomes(c)
	s.window.codeRows(c, columns.schema, columns.labelKind)
	s.join.codeWaiters(c, columns.schema, columns.labelKind)
}
