package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

var checkpointFormat = codec.Format{Name: "hinge checkpoint", Version: 1}

// ErrNeedsReset is wrapped by the error of RestoreLearner when the kept rows do
// not have the columns that the Spec asks for.
var ErrNeedsReset = errors.New("change it back, or run `hinge reset` to forget the rows learned so far")

// checkpoint is a Learner and the parts of it that are stored as bytes.
type checkpoint struct {
	*Learner
	was                     Spec // what it was saved under, as far as that shapes its state
	windowState, modelState []byte
}

// Checkpoint returns the Learner's state, for RestoreLearner.
func (l *Learner) Checkpoint() (data []byte, err error) {
	saved := checkpoint{Learner: l, was: l.spec}
	if saved.windowState, err = l.window.MarshalBinary(); err != nil {
		return nil, fmt.Errorf("saving the window: %w", err)
	}
	if l.model != nil {
		if saved.modelState, err = l.model.MarshalBinary(); err != nil {
			return nil, err
		}
	}
	size := 1<<15 + len(saved.windowState) + len(saved.modelState)
	if l.schema != nil {
		size += (l.store.rows.len() + l.waiting.queue.len()) * (40 + 8*l.schema.numbers + 8*l.schema.texts)
	}
	return checkpointFormat.Encode(size, saved.code), nil
}

// RestoreLearner returns a Learner that carries on where the one that made the
// checkpoint stood. If the Spec has another scaler, window, kernel or solver,
// an Update is due, which refits the kept rows. Another label or other features
// are an error that wraps ErrNeedsReset.
func RestoreLearner(spec Spec, data []byte) (*Learner, error) {
	l, err := NewLearner(spec)
	if err != nil {
		return nil, err
	}
	saved := checkpoint{Learner: l}
	if err := checkpointFormat.Decode(data, saved.code); err != nil {
		return nil, err
	}
	if err := saved.checkColumns(); err != nil {
		return nil, fmt.Errorf("%w; %w", err, ErrNeedsReset)
	}
	if err := saved.resume(); err != nil {
		return nil, fmt.Errorf("the checkpoint is damaged: %w", err)
	}
	return l, nil
}

// checkColumns says how the label or the features differ from those of the kept rows.
func (s *checkpoint) checkColumns() error {
	was, now := s.was.Columns, s.spec.Columns
	switch {
	case s.schema == nil && s.labelKind == Empty:
		return nil
	case !sameName(was.Label, now.Label):
		return fmt.Errorf("columns.label was %q and is now %q", was.Label, now.Label)
	case s.schema == nil:
		return nil
	case len(now.Features) > 0 || s.schema.named:
		var kept, wanted []string
		for _, in := range s.schema.inputs {
			kept = append(kept, foldName(in.name))
		}
		for _, name := range now.Features {
			wanted = append(wanted, foldName(name))
		}
		if slices.Sort(kept); !slices.Equal(kept, slices.Sorted(slices.Values(wanted))) {
			return fmt.Errorf("columns.features is now %q, but the rows were learned with %q", now.Features, kept)
		}
		return nil
	}
	for _, in := range s.schema.inputs {
		if now.ignores(in.name) {
			return fmt.Errorf("columns.ignore now has %q, which is a feature of the rows learned", in.name)
		}
		for _, role := range now.roles() {
			if sameName(role.Name, in.name) {
				return fmt.Errorf("columns.%s is now %q, which is a feature of the rows learned", role.Use, in.name)
			}
		}
	}
	for _, other := range s.schema.others {
		if other.Note == ignoredNote && !now.ignores(other.Name) {
			return fmt.Errorf("columns.ignore no longer has %q, but the rows were learned without it", other.Name)
		}
	}
	return nil
}

// resume rebuilds what is not stored, and follows the changes to the Spec.
func (s *checkpoint) resume() (err error) {
	was, now := s.was, s.spec
	moved := was.Window != now.Window || was.Limits.WindowRows != now.Limits.WindowRows
	rescaled := was.Scaler != now.Scaler || was.Limits.Categories != now.Limits.Categories || was.Limits.Features != now.Limits.Features
	changed := moved || rescaled || was.Kernel != now.Kernel || was.Solver != now.Solver ||
		was.Columns.Positive != now.Columns.Positive || was.Columns.Missing != now.Columns.Missing
	if len(s.modelState) > 0 {
		// The old kernel may be a plugin that this program no longer has.
		if s.model, err = Decode(s.modelState); err != nil && was.Kernel == now.Kernel {
			return err
		}
	}
	if was.Columns.Positive != now.Columns.Positive {
		s.forgetScores()
	}
	var unheard reporter
	rows := slices.Clone(s.store.rows.all())
	switch {
	case !moved:
		if err := s.window.UnmarshalBinary(s.windowState); err != nil {
			return fmt.Errorf("its window: %w", err)
		}
		if rescaled || s.frozen == nil {
			s.refreeze(&unheard)
		}
	case len(rows) > 0:
		s.frozen = nil
		s.slide(rows, &unheard)
	}
	if s.frozen != nil {
		s.kernel, _ = solver.NewKernel(string(now.Kernel), s.frozen.shape()) // as in refreeze
	}
	s.overdue = s.overdue || (changed && len(rows) > 0)
	return nil
}

// forgetScores drops the scores that spoke of another positive class.
func (l *Learner) forgetScores() {
	for i := range l.record.outcomes {
		l.record.outcomes[i].score = math.NaN()
	}
	for _, w := range l.waiting.queue.all() {
		w.guess.score = math.NaN()
	}
	if l.calibration = (calibration{}); l.model != nil {
		m := l.model // only just decoded, so nobody else has it
		m.positive, m.curve = l.asClass(l.spec.Columns.Positive), l.calibration.curve
		m.positiveAt = slices.Index(m.summary.Classes, m.positive)
		m.completeSummary()
	}
}

func (s *checkpoint) code(c *codec.Coder) {
	was := &s.was
	codeStrings(c, &was.Columns.Label, &was.Columns.Positive, &was.Columns.Missing)
	codeStrings(c, &was.Scaler, &was.Window, &was.Kernel, &was.Solver)
	codeInts(c, &was.Limits.WindowRows, &was.Limits.Categories, &was.Limits.Features)
	c.Bytes(&s.windowState)
	c.Bytes(&s.modelState)

	t := &s.totals
	codeInts(c, &t.seen, &t.expired, &t.unmatched, &t.imputed, &t.refused, &t.rescales)
	codeKind(c, &s.labelKind, Empty, Int, Bool, Text)
	codeKind(c, &s.idKind, Empty, Int, Text)
	codec.Int(c, &s.nextKey)
	codeInts(c, &s.fresh, &s.calibration.news)
	c.Bool(&s.overdue)
	codeStrings(c, &s.problem, &s.lastLabel, &s.calibration.class, &s.calibration.rival)
	codeCurve(c, &s.calibration.curve)
	warned := slices.Sorted(maps.Keys(s.warned))
	codec.Slice(c, &warned, 1, codec.String)
	for _, topic := range warned {
		s.warned[topic] = true
	}
	s.codeColumns(c)
	s.codeRecord(c)
	s.codeRows(c)
	s.codeWaiting(c)
}

// codeOptional codes whether a value is there, and says so.
func codeOptional[T any](c *codec.Coder, v **T) bool {
	present := *v != nil
	if c.Bool(&present); present && c.Reading() {
		*v = new(T)
	}
	return present
}

func (l *Learner) codeColumns(c *codec.Coder) {
	if !codeOptional(c, &l.schema) {
		return
	}
	l.schema.code(c)
	codec.Slice(c, &l.trends, 11, func(c *codec.Coder, t *trend) {
		c.Float(&t.last)
		codeInts(c, &t.rows, &t.rises)
		c.Bool(&t.clock)
	})
	c.Check(len(l.trends) == len(l.schema.inputs), "number of columns")
	if !codeOptional(c, &l.frozen) {
		return
	}
	if c.Reading() {
		l.frozen.schema = l.schema
	}
	l.frozen.code(c)
	codec.Int(c, &l.drift.frozenRows)
	codec.Slice(c, &l.drift.moments, 24, func(c *codec.Coder, m *moments) { codeFloats(c, &m.count, &m.sum, &m.squares) })
	codec.Slice(c, &l.drift.unseen, 1, codec.Int)
	c.Check(len(l.drift.moments) == l.schema.numbers && len(l.drift.unseen) == l.schema.texts, "number of features")
}

func (g *guess) code(c *codec.Coder) {
	codeStrings(c, &g.class, &g.majority, &g.repeat)
	c.Float(&g.score)
	c.Check(!math.IsInf(g.score, 0), "score")
}

func (l *Learner) codeRecord(c *codec.Coder) {
	outcomes := l.record.outcomes
	codec.Slice(c, &outcomes, 12, func(c *codec.Coder, o *outcome) {
		o.code(c)
		if codeClass(c, &o.label); c.Reading() {
			l.record.add(*o)
		}
	})
}

// codeRow covers all of a row but its class.
func (l *Learner) codeRow(c *codec.Coder, r *row) {
	if !c.Check(l.schema != nil, "row") {
		return
	}
	codeExample(c, &r.example, l.schema)
	codec.Int(c, &r.time)
	if c.Float(&r.weight); c.Reading() {
		r.gaps = r.hasGaps()
		c.Check(r.weight >= 0 && r.weight <= maxValue, "weight")
	}
}

func (l *Learner) codeRows(c *codec.Coder) {
	rows, next := l.store.rows.all(), uint64(0)
	codec.Slice(c, &rows, 18, func(c *codec.Coder, at **row) {
		if !c.Reading() {
			l.codeRow(c, *at)
			codeClass(c, &(*at).class.label)
			return
		}
		r, label := new(row), ""
		l.codeRow(c, r)
		codeClass(c, &label)
		if !c.OK() || !c.Check(label != "" && l.labelKind != Empty && r.weight > 0 && next <= r.key && r.key < l.nextKey, "row") {
			return
		}
		if r.class = l.store.byLabel[label]; r.class == nil {
			r.class = l.store.addClass(label, l.labelKind)
		}
		l.store.add(r)
		next = r.key + 1
	})
	c.Check(l.nextKey < math.MaxInt64, "number of rows")
}

func (l *Learner) codeWaiting(c *codec.Coder) {
	room := &l.waiting
	codec.Int(c, &room.now)
	waiters := room.queue.all()
	codec.Slice(c, &waiters, 14, func(c *codec.Coder, at **waiter) {
		if c.Reading() {
			*at = new(waiter)
		}
		w := *at
		w.id.code(c)
		codec.Int(c, &w.since)
		if codeOptional(c, &w.row) {
			l.codeRow(c, w.row)
			w.guess.code(c)
		} else {
			codeClass(c, &w.label)
			c.Float(&w.weight)
			c.Check(w.label != "" && l.labelKind != Empty, "label")
		}
		if c.Reading() && c.Check(room.byID[w.id] == nil, "id") {
			room.add(w)
		}
	})
}
