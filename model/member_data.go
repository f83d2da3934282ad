package model

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// trainingData is a member's rows and their points. Members that differ only in
// their solver have one between them. Others have rows of their own, around the same examples.
type trainingData struct {
	own    []string  // the features, if they are not all that the columns read
	schema *schema   // of its rows; nil before the first
	pick   *relayout // from the columns' schema; nil without own

	rows     *rowStore
	window   *rowWindow // around rows; nil in a Fit
	features *featureSpace
	labels   *labelScale // nil but for Regress
	gate     *gate       // nil but for Detect on a stream
	members  []*member
	quiet    bool // another's warnings about the same columns will do
}

func newTrainingData(spec Spec, read Columns, streaming bool) (*trainingData, error) {
	d := &trainingData{rows: newRowStore(spec.Limits)}
	if !slices.Equal(spec.Columns.Features, read.Features) {
		d.own = spec.Columns.Features
	}
	var err error
	if d.features, err = newFeatureSpace(spec.Scaler, spec.Resolved().Kernel, spec.Limits); err != nil {
		return nil, err
	}
	d.suit(&spec, streaming)
	if d.features.relevance, err = newRelevance(spec.Resolved()); err != nil || !streaming {
		return d, err
	}
	if d.window, err = newRowWindow(spec.Window, spec.Limits); err == nil {
		d.rows = d.window.rowStore
	}
	return d, err
}

// suit adds the parts that the task needs.
func (d *trainingData) suit(spec *Spec, streaming bool) {
	_, unscaledFeatures := d.features.scaler.(noScaler)
	switch spec.Task {
	case solver.Regress:
		d.labels = &labelScale{Scaling: unscaled, off: unscaledFeatures}
	case solver.Detect:
		if d.features.unclamped, d.features.heedsStrange = true, !unscaledFeatures; streaming {
			d.gate = &gate{adaptAfter: spec.Detect.AdaptAfter}
		}
	case solver.Classify:
	}
}

// blank returns data with the same settings, and no rows or members. Its plugins are its own, since they may keep state.
func (d *trainingData) blank() *trainingData {
	spec := d.members[0] // so the plugins were made from it before, and cannot fail
	b := &trainingData{own: d.own, quiet: d.quiet}
	b.features, _ = newFeatureSpace(spec.Scaler, d.features.kernelChoice, spec.Limits)
	b.features.relevance.power = d.features.relevance.power
	b.suit(&spec.Spec, d.window != nil)
	if d.window == nil {
		b.rows = newRowStore(spec.Limits)
		return b
	}
	b.window, _ = newRowWindow(spec.Window, spec.Limits)
	b.rows = b.window.rowStore
	return b
}

// sameData says whether two resolved Specs give the same points. Relevance rests on the solver too.
func sameData(a, b Spec) bool {
	return a.Window == b.Window && a.Scaler == b.Scaler && a.Kernel == b.Kernel && a.Relevance == 0 && b.Relevance == 0 &&
		slices.Equal(a.Columns.Features, b.Columns.Features)
}

// restricted returns the schema of those inputs that are named, or s itself if none are.
func (s *schema) restricted(names []string) *schema {
	if s == nil || len(names) == 0 {
		return s
	}
	var inputs []input
	for _, name := range names {
		if in, found := s.inputNamed(name); found {
			inputs = append(inputs, in)
		}
	}
	others := slices.Clone(s.others)
	for _, in := range s.inputs {
		if !slices.ContainsFunc(inputs, func(kept input) bool { return kept.name == in.name }) {
			others = append(others, unused(in.name, unnamedNote))
		}
	}
	return newSchema(inputs, others, true)
}

// follow moves the rows and the features to a schema that the columns are about
// to take. Rows that shared an example find its new form in moved, and still share it.
func (d *trainingData) follow(read *schema, moved map[*example]*example) {
	from, to := d.schema, read.restricted(d.own)
	if d.schema, d.pick = to, nil; d.own != nil {
		d.pick = new(newRelayout(read, to))
	}
	switch {
	case from == nil:
	case from.sameLayout(to):
		d.features.frozen = d.features.frozen.under(to)
	default:
		d.rows.move(newRelayout(from, to), moved)
		d.features.thaw()
	}
}

// twins returns the arrivals with rows for this data alone.
func (d *trainingData) twins(arrivals []arrival) []arrival {
	twins := slices.Clone(arrivals)
	var slab []row
	for i := range twins {
		if len(slab) == 0 {
			slab = make([]row, min(maxSlabRows, len(twins)-i))
		}
		r, from := &slab[0], twins[i].row
		r.example, r.weight, r.time, r.gaps = from.example, from.weight, from.time, from.gaps
		if d.pick != nil {
			r.move(*d.pick)
		}
		twins[i].row, slab = r, slab[1:]
	}
	return twins
}

// refreeze fits the features to the rows. If that changes no point and no
// kernel value, the warm solvers carry on.
func (d *trainingData) refreeze(report *reporter) {
	if d.quiet {
		report = new(newReportHistory().begin())
	}
	d.restartIf(d.features.refreeze(d.schema, d.rows, report))
	d.restartIf(d.labels.refreeze(d.rows.all(), report))
	d.gate.describe(d.rows.all(), d.features)
}

// keepUp lets the task's parts follow so many new rows, which have not made the features drift.
func (d *trainingData) keepUp(entered int, report *reporter) {
	if d.gate.enter(entered, d.rows.len()) {
		d.refreeze(report)
	} else if d.labels.enter(entered, d.rows) {
		d.restartIf(d.labels.refreeze(d.rows.all(), report))
	}
}

func (d *trainingData) restartIf(changed bool) {
	for i := 0; changed && i < len(d.members); i++ {
		d.members[i].task.dropProblems()
	}
}

// codeTask covers the parts that suit adds.
func (d *trainingData) codeTask(c *codec.Coder) {
	if d.labels != nil {
		d.labels.code(c)
	}
	if d.gate != nil {
		d.gate.code(c, d.features.frozen)
	}
}

// warnOfAbsentFeatures tells of the names among a member's own features that the pool does not read.
func (d *trainingData) warnOfAbsentFeatures(report *reporter) {
	for _, name := range d.own {
		if _, found := d.schema.inputNamed(name); !found {
			report.warn(fmt.Sprintf("the member %s names the column %s, which the rows lack or which is not among the default features; check its spelling, or list the whole pool's in columns.features", d.members[0].name, quote(name)))
		}
	}
}
