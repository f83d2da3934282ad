package model

import (
	"errors"
	"reflect"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// featureSpace is the part that turns the window's rows into points for a
// kernel. It keeps one transform frozen, so that solvers can carry on from where
// they stood, and says when the window has drifted enough to freeze another.
type featureSpace struct {
	scaler       Scaler
	kernelChoice Choice
	limits       Limits
	unclamped    bool // for a task that must see how far past the window's range a value lies
	heedsStrange bool // and what the window never had

	relevance relevance

	frozen *transform // nil while there are no rows
	drift  drift
	kernel solver.Kernel // nil if it cannot be made, which place reports
	stale  bool          // the rows' points are those of an earlier transform

	rescales int64
}

func newFeatureSpace(scaler, kernel Choice, limits Limits) (*featureSpace, error) {
	s, err := NewScaler(scaler)
	if err != nil {
		return nil, err
	}
	return &featureSpace{scaler: s, kernelChoice: kernel, limits: limits}, nil
}

// width is that of a point, or 0 while there are no rows.
func (f *featureSpace) width() int {
	if f.frozen == nil {
		return 0
	}
	return f.frozen.width
}

// leave takes note of a row that has left the window.
func (f *featureSpace) leave(r *row) {
	if f.frozen != nil {
		f.drift.count(f.frozen, r.example, -1)
	}
}

// enter takes note of the newest rows of a window that now has that many, and
// says whether to freeze anew.
func (f *featureSpace) enter(newest []arrival, windowRows int) (drifted bool) {
	f.relevance.fresh += len(newest)
	if f.frozen == nil || f.drift.outgrown(windowRows) {
		return true
	}
	for _, a := range newest {
		if !a.gone {
			f.drift.count(f.frozen, a.example, 1)
		}
	}
	return windowRows > 0 && f.drift.moved(f.frozen, windowRows)
}

// thaw drops a transform that no longer suits the rows, as when their schema has changed.
func (f *featureSpace) thaw() { f.frozen = nil }

// refreeze sets the scaling, gamma and vocabulary from the rows as they are.
// It says whether that changes any point or kernel value.
func (f *featureSpace) refreeze(s *schema, rows *rowStore, report *reporter) (changed bool) {
	old, oldKernel := f.frozen, f.kernel
	f.frozen, f.kernel = nil, nil
	if rows.len() == 0 {
		return false
	}
	extents := measure(rows.all(), s.numbers)
	f.frozen, f.drift = freeze(s, rows.all(), extents, f.scaler, f.limits)
	if len(s.worded) > 0 {
		f.frozen.words = weighWords(s, rows.all(), f.relevance.power > 0)
	}
	if f.frozen.compressions == nil { // which tame a wild value
		warnOfWild(s, rows.all(), extents, report)
	}
	if f.frozen.unclamped = f.unclamped; f.heedsStrange {
		f.frozen.heedStrange(rows.all(), extents)
	}
	f.relevance.weigh(f.frozen)
	_ = f.makeKernel() // place tries again, and reports the error
	f.warnOfTexts(report)
	warnOfWordless(s, rows.all(), report)
	if old != nil && old.samePoints(f.frozen, rows.gappy > 0) && reflect.DeepEqual(oldKernel, f.kernel) {
		return false
	}
	f.stale = true
	f.rescales++
	return true
}

func (f *featureSpace) makeKernel() (err error) {
	f.kernel, err = solver.NewKernel(string(f.kernelChoice), f.frozen.shape())
	return err
}

// warnOfTexts tells of the text columns that are left out, in whole or in part.
func (f *featureSpace) warnOfTexts(report *reporter) {
	for _, in := range f.frozen.inputs {
		if in.kind != Text {
			continue
		}
		use := ColumnUse{Name: in.name}
		f.frozen.vocabularies[in.at].describe(&use)
		if use.Note != "" {
			report.warnOfColumn(use)
		}
	}
}

// place makes the kernel ready, and gives a point to each of the window's rows
// that lacks one or whose point is stale.
func (f *featureSpace) place(rows []*row) error {
	if !f.frozen.hasFeatures() {
		return errors.New("no column can be a feature: each is empty, or is text whose values nearly all differ; list free text in columns.words")
	}
	if f.kernel == nil {
		if err := f.makeKernel(); err != nil {
			return err
		}
	}
	if !f.stale {
		first := len(rows)
		for first > 0 && rows[first-1].x == nil {
			first--
		}
		rows = rows[first:]
	}
	f.stale = false
	f.frozen.placeAll(rows)
	return nil
}

func (t *transform) placeAll(rows []*row) {
	t.eachChunk(len(rows), func(lo, hi int) {
		var slab []float64
		for i := lo; i < hi; i++ {
			if r := rows[i]; t.plain() && !r.gaps {
				r.x = r.numbers
			} else {
				r.x = t.point(t.takePoint(&slab, hi-i), r.example)
			}
		}
	})
}

// eachChunk shares out the work of placing so many rows.
func (t *transform) eachChunk(rows int, place func(lo, hi int)) {
	const cellsPerTask = 1 << 16 // enough work to be worth waking another core for
	if size := cellsPerTask/t.pointCost() + 1; rows > size {
		cores.Chunks(rows, size, place)
	} else {
		place(0, rows)
	}
}

// takePoint returns room for a point from a slab, which it renews for up to so many more.
func (t *transform) takePoint(slab *[]float64, more int) (x []float64) {
	if len(*slab) == 0 {
		*slab = make([]float64, min(slabRows(t.width), more)*t.width)
	}
	x, *slab = (*slab)[:t.width:t.width], (*slab)[t.width:]
	return x
}

// code takes the schema that the columns have, which may be nil.
func (f *featureSpace) code(c *codec.Coder, s *schema) {
	codec.Int(c, &f.rescales)
	f.relevance.code(c)
	f.codeFrozen(c, s)
}

func (f *featureSpace) codeFrozen(c *codec.Coder, s *schema) {
	if s == nil || !codeOptional(c, &f.frozen) {
		return
	}
	if c.Reading() {
		f.frozen.schema = s
	}
	f.frozen.code(c)
	codec.Int(c, &f.drift.frozenRows)
	codec.Slice(c, &f.drift.moments, 24, func(c *codec.Coder, m *moments) { codeFloats(c, &m.count, &m.sum, &m.squares) })
	codec.Slice(c, &f.drift.unseen, 1, codec.Int)
	if s.isSparse() {
		codec.Int(c, &f.drift.entered)
		f.drift.lists.code(c)
	}
	if f.frozen.compressions != nil {
		codec.Int(c, &f.drift.entered)
		codec.Slice(c, &f.drift.outside, 1, codec.Int)
		c.Check(len(f.drift.outside) == s.numbers, "number of features")
	}
	c.Check(len(f.drift.moments) == s.numbers && len(f.drift.unseen) == s.categories, "number of features")
}

// resume makes the kernel of a restored transform, which is not stored.
func (f *featureSpace) resume() {
	if f.frozen != nil {
		_ = f.makeKernel() // place tries again, and reports the error
	}
}
