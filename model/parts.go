package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrTooFewRows is wrapped by the error of an Update or a Fit that has fewer rows than retrain.min_rows.
var ErrTooFewRows = errors.New("a model needs more rows")

// parts are those that a Learner and Fit both have. Each owns its state, and
// knows of the others only what it is handed.
type parts struct {
	spec *Spec

	columns *columnReader
	members []*member       // in the config's order
	data    []*trainingData // theirs, each once: the largest that serves first
	judge   *judge
	history *reportHistory
}

// newParts makes the parts for a stream or, if streaming is false, for a single
// fit. Its error names the config key at fault.
func newParts(spec Spec, streaming bool) (p parts, err error) {
	if err := spec.checkValues(); err != nil {
		return p, err
	}
	specs, err := spec.members()
	if err != nil {
		return p, err
	}
	if !streaming {
		specs = mergeWindows(specs)
	}
	p = parts{
		spec:    &spec,
		columns: &columnReader{task: spec.Task, config: columnsOf(specs), served: servedColumns(specs), limits: spec.Limits, readsTime: streaming},
		judge:   newJudge(spec.Task, spec.Decision, recentRows),
		history: newReportHistory(),
	}
	for _, m := range specs {
		if err := p.addMember(m, streaming); err != nil {
			return p, m.blame(err)
		}
	}
	p.columns.sparseRule = newSparseRule(p.members)
	if err := p.columns.sparseRule.checkWords(spec.Columns); err != nil {
		return p, err
	}
	p.judge.rule = p.ruleOf()
	if p.isPool() {
		p.judge.standings = make([]standing, len(p.members))
	}
	slices.SortStableFunc(p.data, func(a, b *trainingData) int { return cmp.Compare(b.servingCapacity(), a.servingCapacity()) })
	for _, d := range p.data[1:] {
		d.quiet = d.own == nil && p.data[0].own == nil
	}
	return p, nil
}

// blank returns parts with the same settings, and no rows, whose judge looks back on so many outcomes.
func (p *parts) blank(outcomes int) parts {
	cr := p.columns
	b := parts{spec: p.spec, columns: &columnReader{task: cr.task, config: cr.config, served: cr.served, limits: cr.limits, sparseRule: cr.sparseRule, readsTime: cr.readsTime}, judge: p.judge.blank(outcomes)}
	for _, d := range p.data {
		b.data = append(b.data, d.blank())
	}
	for _, m := range p.members {
		own := &member{memberSpec: m.memberSpec, columns: b.columns, data: b.data[slices.Index(p.data, m.data)], task: m.task.blank()}
		b.members, own.data.members = append(b.members, own), append(own.data.members, own)
	}
	return b
}

func (p *parts) isPool() bool { return len(p.spec.Pool) > 0 }

func (p *parts) addMember(spec memberSpec, streaming bool) error {
	if err := cmp.Or(spec.Columns.check(), spec.checkTask()); err != nil {
		return err
	}
	spec.Spec = spec.withTaskDefaults()
	data, err := newTrainingData(spec.Spec, p.columns.config, streaming)
	if err != nil {
		return err
	}
	task, err := newTask(spec.Spec, streaming)
	if err != nil {
		return err
	}
	pairRows := 0
	if streaming {
		pairRows = pairCapacityOf(data.window.policy)
	}
	if err := spec.checkSolver(task.solver, pairRows); err != nil {
		return err
	}
	spec.Spec = spec.Resolved()
	if at := slices.IndexFunc(p.members, func(other *member) bool { return sameData(other.Spec, spec.Spec) }); at >= 0 {
		data = p.members[at].data
	} else {
		p.data = append(p.data, data)
	}
	m := &member{memberSpec: &spec, columns: p.columns, data: data, task: task}
	p.members, data.members = append(p.members, m), append(data.members, m)
	return nil
}

// servingCapacity is the most rows that the data holds, or 0 if only shadows use it.
func (d *trainingData) servingCapacity() int {
	switch {
	case !d.serves():
		return 0
	case d.window == nil:
		return math.MaxInt
	}
	return cmp.Or(capacityOf(d.window.policy), d.window.maxRows)
}

func (d *trainingData) serves() bool {
	return slices.ContainsFunc(d.members, func(m *member) bool { return !m.shadow })
}

// widest returns the data of the serving member that has the most rows now.
func (p *parts) widest() *trainingData {
	widest := p.data[0]
	for _, d := range p.data[1:] {
		if d.rows.len() > widest.rows.len() && d.serves() {
			widest = d
		}
	}
	return widest
}

// numbering returns the store that gives the labelled rows their keys.
func (p *parts) numbering() *rowStore { return p.data[0].rows }

// frozen returns a transform of all the columns that are read, or nil.
func (p *parts) frozen() *transform {
	for _, d := range p.data {
		if d.own == nil {
			return d.features.frozen
		}
	}
	return nil
}

// moveRows lays the members' rows out for a schema that the columns are about to take.
func (p *parts) moveRows(to *schema) {
	var moved map[*example]*example
	if len(p.data) > 1 {
		moved = map[*example]*example{}
	}
	for _, d := range p.data {
		d.follow(to, moved)
	}
}

// store adds the arrivals to each member's rows, but for those that no member may take.
// It returns those that it added, and shows each data its own.
func (p *parts) store(arrivals []arrival, report *reporter, added func(*trainingData, []arrival)) []arrival {
	arrivals = admissible(arrivals, p.servingStores(), p.columns.labelKind, report)
	for i, d := range p.data {
		own := arrivals
		if i > 0 || d.pick != nil {
			own = d.twins(arrivals)
		}
		own = d.screen(own)
		d.rows.addAll(own, p.columns.labelKind)
		added(d, own)
	}
	return arrivals
}

// servingStores are those whose classes can refuse a row. A shadow gives up old ones instead.
func (p *parts) servingStores() (stores []*rowStore) {
	for _, d := range p.data {
		if d.serves() {
			stores = append(stores, d.rows)
		}
	}
	return stores
}

func (p *parts) checkMinRows() error {
	if rows, least := p.widest().rows.len(), p.spec.Retrain.MinRows; rows < least {
		return fmt.Errorf("%w: there are %d rows, and retrain.min_rows is %d", ErrTooFewRows, rows, least)
	}
	return nil
}

// warnOfSettings tells of the classes and features that the config names, and the rows lack.
func (p *parts) warnOfSettings(settled bool, report *reporter) {
	widest := p.widest()
	p.spec.Decision.warnOfClasses(widest.rows, p.columns.labelKind, report)
	for _, m := range p.members {
		m.task.warnOfSettings(widest.rows, p.columns.labelKind, report)
		if settled && m.data.schema != nil {
			m.data.warnOfAbsentFeatures(report)
		}
	}
}
