package model

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
)

// intake reads the rows of one batch, and changes nothing in the Learner.
type intake struct {
	binding
	len    int
	frozen *transform // nil if it does not fit the schema
	reject bool
	report *reporter

	id, weight, time *Column // each may be nil
	needsID          bool
	at               int64

	imputed int
}

// open matches a batch to the schema, or refuses it whole. Rows that have no
// labels yet need an id, and may leave their weight to the label.
func (l *Learner) open(rows Rows, labelled bool, at time.Time, report *reporter) (*intake, bool) {
	if rows.Len == 0 {
		return nil, false
	}
	columns := l.spec.Columns
	in := &intake{len: rows.Len, reject: columns.Missing == "reject", report: report, needsID: !labelled, at: nanoseconds(at)}
	var errs [5]error
	_, errs[0] = rows.role("label", columns.Label, labelled)
	in.id, errs[1] = rows.role("id", columns.ID, !labelled)
	in.weight, errs[2] = rows.role("weight", columns.Weight, labelled)
	if l.window != nil {
		in.time, errs[3] = rows.role("time", columns.Time, true)
	}
	s, err := l.schemaFor(rows)
	if errs[4] = err; err == nil {
		if s.numbers > l.spec.Limits.Features {
			report.refuseAll(rows, codeLimit, fmt.Errorf("the rows have %d features, more than limits.features, which is %d", s.numbers, l.spec.Limits.Features))
			return nil, false
		}
		if s == l.schema {
			in.frozen = l.frozen
		}
		in.binding, errs[4] = s.bind(rows, in.frozen, nil)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		report.refuseAll(rows, codeColumns, err)
		return nil, false
	}
	return in, true
}

// nanoseconds is UnixNano, but for the zero Time, which that leaves undefined.
func nanoseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// role returns the column that a key of Columns names, which may be nil unless it is required.
func (r Rows) role(key, name string, required bool) (*Column, error) {
	c := r.Column(name)
	switch {
	case c != nil:
		return c, c.check(r.Len)
	case required && name != "":
		return nil, fmt.Errorf("%w (columns.%s names it)", r.lacks(name), key)
	}
	return nil, nil
}

func (l *Learner) schemaFor(rows Rows) (*schema, error) {
	if l.schema == nil {
		return inferSchema(rows, l.spec.Columns)
	}
	return l.schema.grown(rows), nil
}

// read yields the usable rows among those wanted, with their places, and refuses the others.
func (in *intake) read(wanted func(place int) bool) iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		unreadable := in.unreadable(in.frozen)
		size := slabRows(in.numbers)
		slabs := make([][]row, (in.len+size-1)/size)
		cores.Split(len(slabs), size*(100+4*in.numbers), cores.Count(), func(from, to int) {
			for s := from; s < to; s++ {
				slabs[s] = in.slab(s*size, min((s+1)*size, in.len))
			}
		})
		for s, rows := range slabs {
			for i := range rows {
				r, place := &rows[i], s*size+i
				if !wanted(place) {
					continue
				}
				if why, bad := unreadable[place]; bad {
					in.report.refuse(place, codeRow, errors.New(why))
				} else if code, err := in.complete(r, place); err != nil {
					in.report.refuse(place, code, err)
				} else if in.counts(r) && !yield(place, r) {
					return
				}
			}
		}
	}
}

// counts is false for a row of weight 0, unless it waits for a label, which may bring another.
func (in *intake) counts(r *row) bool { return r.weight > 0 || in.needsID }

// slab allocates rows lo to hi together, with their numbers. It marks as
// having gaps those whose numbers need a closer look.
func (in *intake) slab(lo, hi int) []row {
	n := hi - lo
	rows, examples := make([]row, n), make([]example, n)
	numbers, texts := make([]float64, n*in.numbers), make([]string, n*in.texts)
	in.gather(numbers, in.numbers, lo, hi)
	for i := range rows {
		examples[i].numbers = numbers[i*in.numbers:][:in.numbers:in.numbers]
		examples[i].texts = texts[i*in.texts:][:in.texts:in.texts]
		rows[i].example, rows[i].weight, rows[i].time = &examples[i], 1, in.at
		missing, wild := inspect(examples[i].numbers)
		rows[i].gaps = missing >= 0 || wild >= 0
	}
	return rows
}

// complete checks a row's numbers and reads its other cells.
func (in *intake) complete(r *row, place int) (code string, err error) {
	if in.weight != nil {
		if r.weight, err = in.weight.weight(place); err != nil || !in.counts(r) {
			return codeWeight, err
		}
	}
	if in.id != nil {
		if r.id, err = in.id.id(place); err != nil && in.needsID {
			return codeID, err
		}
	}
	if in.time != nil {
		if r.time, err = in.time.instant(place); err != nil {
			return codeTime, err
		}
	}
	var gap *input
	if r.gaps {
		missing, wild := inspect(r.numbers)
		if wild >= 0 {
			return codeRow, errors.New(in.numberInput(wild).tooLarge())
		}
		gap = in.numberInput(missing)
	}
	gap = cmp.Or(gap, in.readTexts(r, place))
	if gap != nil && in.reject {
		return codeRow, errors.New(gap.rejected())
	}
	if gap != nil {
		in.imputed++
	}
	return "", nil
}

// readTexts fills in a row's texts, and returns an input in use that has none.
func (in *intake) readTexts(r *row, place int) (gap *input) {
	for i := 0; in.texts > 0 && i < len(in.inputs); i++ {
		input := &in.inputs[i]
		if input.kind != Text {
			continue
		}
		v := in.frozen.vocabularyOf(input)
		text := in.columns[i].category(place, v)
		if r.texts[input.at] = v.own(text); text == "" {
			if r.gaps = true; gap == nil && !in.frozen.leavesOut(i) {
				gap = input
			}
		}
	}
	return gap
}

// own returns a copy of text, which may be a view of a whole message. v may be nil.
func (v *vocabulary) own(text string) string {
	if v != nil {
		if j, known := v.index[text]; known {
			return v.values[j]
		}
	}
	return strings.Clone(text)
}

// adopt takes on what a batch with usable rows has shown of the columns.
func (l *Learner) adopt(batch *intake, arrivals []arrival) {
	if l.schema == nil {
		l.schema, l.trends = batch.schema, make([]trend, len(batch.inputs))
		l.warnOfColumns(batch.report)
	} else if batch.schema != l.schema {
		l.widen(batch.schema)
	}
	if l.idKind == Empty && batch.id != nil {
		l.idKind = batch.id.idKind()
	}
	l.totals.imputed += int64(batch.imputed)
	for i, input := range l.schema.inputs {
		if input.kind == Float || input.kind == Timestamp {
			for _, a := range arrivals {
				l.trends[i].take(a.numbers[input.at])
			}
		}
	}
}

// widen moves every row to a schema that has grown. The next slide freezes anew.
func (l *Learner) widen(s *schema) {
	move := func(r *row) {
		r.example = s.widen(r.example, l.schema)
		r.gaps = r.hasGaps()
	}
	l.store.gappy = 0
	for _, r := range l.store.rows.all() {
		if move(r); r.gaps {
			l.store.gappy++
		}
	}
	for _, w := range l.waiting.queue.all() {
		if w.row != nil {
			move(w.row)
		}
	}
	l.schema, l.frozen, l.uses = s, nil, nil
}

// readLabels returns each row's label, or "" for one that it refuses, and their
// kind. It refuses the whole batch, and returns nil, if that alone has too many classes.
func (l *Learner) readLabels(rows Rows, report *reporter) ([]string, Kind) {
	c, kind := rows.Column(l.spec.Columns.Label), l.labelKind
	if kind == Empty {
		kind = c.labelKind()
	}
	labels, distinct := make([]string, rows.Len), map[string]bool{}
	for i := range labels {
		label, err := c.Label(i, kind)
		if labels[i] = label; err == nil && !distinct[label] {
			if distinct[label] = true; len(distinct) > l.spec.Limits.Classes {
				report.refuseAll(rows, codeLimit, fmt.Errorf("column %s has more different labels than limits.classes, which is %d; is it the right column?", quote(c.Name), l.spec.Limits.Classes))
				return nil, kind
			}
		}
	}
	for i, label := range labels {
		if label == "" {
			_, err := c.Label(i, kind)
			if report.refuse(i, codeLabel, err); errors.Is(err, errNotWhole) {
				report.condemn(err)
			}
		}
	}
	return labels, kind
}

// guesses are those for a batch's rows from first on.
type guesses struct {
	first int
	list  []guess
}

// guess predicts the rows from first on, if there is a Model.
func (l *Learner) guess(rows Rows, first int) guesses {
	if l.model == nil {
		return guesses{}
	}
	p, majority := l.model.predict(rows, first), l.store.majority()
	list := make([]guess, len(p.Class))
	for i, class := range p.Class {
		if class >= 0 {
			list[i] = guess{class: p.Classes[class], score: p.Score[i], majority: majority, repeat: l.lastLabel}
		}
	}
	return guesses{first, list}
}

func (g guesses) at(place int) *guess {
	if i := place - g.first; i >= 0 && i < len(g.list) && g.list[i].class != "" {
		return &g.list[i]
	}
	return nil
}
