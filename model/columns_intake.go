package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
)

// intake reads the rows of one batch, and changes nothing in the columnReader that opened it.
type intake struct {
	binding
	len         int
	labels      []string // "" for a row that is refused; nil if the rows are to wait for theirs
	labelKind   Kind
	frozen      *transform // nil if it does not fit the schema
	holder      *holder    // not nil if the cells are held instead of read
	typed       bool       // the source gives its columns types, and has them in every batch
	reject      bool
	maxFeatures int
	report      *reporter

	id, weight, time *Column // each may be nil
	mayLackWeight    bool    // a null weight is none, since the source cannot tell the two apart
	at               int64

	imputed int // rows with a cell filled in, since the last adopt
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
	case c != nil && c.isMixed() && (key == "label" || key == "id" || key == "key" || c.Kind == Timestamp) && c.check(r.Len) == nil:
		return c.asText(r.Len), nil
	case c != nil:
		return c, c.check(r.Len)
	case required && name != "" && r.AbsentIsMissing:
		return &Column{Name: name}, nil
	case required && name != "":
		return nil, fmt.Errorf("%w (columns.%s names it)", r.lacks(name), key)
	}
	return nil, nil
}

// refusesAll refuses the whole batch, unless err is nil.
func (in *intake) refusesAll(err error) bool {
	if err == nil {
		return false
	}
	code := codeColumns
	if errors.As(err, new(tooManyFeatures)) {
		code = codeLimit
	}
	in.report.refuseAll(Rows{Len: in.len}, code, err)
	return true
}

func (in *intake) unlabelled() bool { return in.labels == nil }

// read returns the usable rows, and refuses the others.
func (in *intake) read() []arrival {
	const cyclesPerRow, cyclesPerNumber = 100, 4 // rough costs, by which the work is shared out
	unreadable := in.unreadable(in.frozen)
	size := slabRows(in.numbers)
	slabs := make([][]row, (in.len+size-1)/size)
	cores.Split(len(slabs), size*(cyclesPerRow+cyclesPerNumber*in.numbers), cores.Count(), func(from, to int) {
		for s := from; s < to; s++ {
			slabs[s] = in.slab(s*size, min((s+1)*size, in.len))
		}
	})
	arrivals := make([]arrival, 0, in.len)
	for s, rows := range slabs {
		for i := range rows {
			a := arrival{row: &rows[i], place: s*size + i}
			if !in.unlabelled() {
				a.label = in.labels[a.place]
				if a.label == "" {
					continue
				}
			}
			if why, bad := unreadable[a.place]; bad {
				in.report.refuse(a.place, codeRow, errors.New(why))
			} else if code, err := in.complete(a.row, a.place); err != nil {
				in.report.refuse(a.place, code, err)
			} else if in.counts(a.row) {
				arrivals = append(arrivals, a)
			}
		}
	}
	return arrivals
}

// counts is false for a row of weight 0, unless it waits for a label, which may bring another.
func (in *intake) counts(r *row) bool { return r.weight > 0 || in.unlabelled() }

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
	if in.weight != nil && (!in.mayLackWeight || !in.weight.isAbsent(place)) {
		r.weight, err = in.weight.weight(place)
		if err != nil || !in.counts(r) {
			return codeWeight, err
		}
	}
	if in.id != nil {
		r.id, err = in.id.id(place)
		if err != nil && in.unlabelled() {
			return codeID, err
		}
	}
	if in.time != nil {
		r.time, err = in.time.instant(place)
		if err != nil {
			return codeTime, err
		}
	}
	if in.holder != nil {
		r.held = in.holder.hold(place)
		return "", nil
	}
	return codeRow, in.readFeatures(r, place)
}

// readFeatures checks a row's numbers, and reads its texts.
func (in *intake) readFeatures(r *row, place int) error {
	if in.lacksAll(place, nil) {
		return errors.New(in.noFeatures)
	}
	var gap *input
	if r.gaps {
		missing, wild := inspect(r.numbers)
		if wild >= 0 {
			return errors.New(in.numberInput(wild).tooLarge())
		}
		gap = in.numberInput(missing)
	}
	sparseGap, err := in.readSparseCells(r, place)
	if err != nil {
		return err
	}
	gap = cmp.Or(gap, in.readTexts(r, place), sparseGap, in.gapInAll())
	if gap == nil {
		return nil
	}
	if in.reject {
		if required := cmp.Or(in.requiredGap(gap, place, in.frozen), in.gapInAll()); required != nil {
			return errors.New(required.rejected())
		}
	}
	in.imputed++
	return nil
}

// gapInAll returns an input that has had no value yet, if that makes it a gap in each row.
// One without a type is of no account, unless the config names it and the source has no types.
func (in *intake) gapInAll() *input {
	if in.named && !in.typed {
		return in.valueless
	}
	return in.typedValueless
}

// readTexts fills in a row's texts, and returns an input in use that has none.
func (in *intake) readTexts(r *row, place int) (gap *input) {
	for i := 0; in.categories > 0 && i < len(in.inputs); i++ {
		input := &in.inputs[i]
		if input.kind != Text {
			continue
		}
		v := in.frozen.vocabularyOf(input)
		text := in.columns[i].category(place, v)
		r.texts[input.at] = v.own(text)
		if text == "" {
			r.gaps = true
			if gap == nil && !in.frozen.leavesOut(i) {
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
