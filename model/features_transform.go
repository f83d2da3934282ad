package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hinge/hinge/solver"
)

// transform turns examples into the points that a kernel sees: the scaled
// numbers, then a run of one-hot features for each text column. It is
// immutable, and a Learner keeps one until its window drifts.
type transform struct {
	*schema
	scalings     []Scaling    // for each number
	vocabularies []vocabulary // for each text
	beyond       float64      // the Factor of a sparse list's values past its width

	compressions []compression // for each number, before it is scaled; nil unless the scaler is a Compressor
	unclamped    bool          // they leave a value outside their range where it is

	sparseFeatures

	novelty []float64 // of a detector, for each text: the squared distance that a value with no feature adds

	// These are nil without relevance, but for the weights of a detector's texts.
	weights []float64 // for each feature; those of the numbers are in their scalings too
	shares  []ColumnShare

	// These have a value for each feature. A mean fills in for a missing cell.
	means, deviations []float64
	variance          float64 // of the scaled features, summed

	width    int
	identity bool // no number is changed
}

// vocabulary lists the values of a text column that have a feature each.
type vocabulary struct {
	values []string // sorted
	idLike bool     // it has none, because nearly all were different
	unseen float64  // the share of the window that had some other value

	at        int // its first feature
	index     map[string]int
	spellings map[string]string // of the values that read as a number or a boolean: "007" under "7"
}

// spelling returns the value that a number or a boolean stands for. A file that
// holds only the codes 01 and 02 is read as 1 and 2. v may be nil.
func (v *vocabulary) spelling(plain string) string {
	if v == nil {
		return plain
	}
	return cmp.Or(v.spellings[plain], plain)
}

// noteSpelling lets value be found by what it reads as, unless that is a value too.
func (v *vocabulary) noteSpelling(value string) {
	plain := strings.ToLower(value)
	if strings.Trim(plain, "+-.e0123456789") != "" { // most are words, and a failed parse allocates
		if plain != "true" && plain != "false" {
			return
		}
	} else if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		plain = formatInt(n)
	} else if v, err := strconv.ParseFloat(value, 64); err == nil && v != math.Trunc(v) {
		plain = formatFloat(v)
	} else {
		return
	}
	if v.spellings[plain] != plain {
		v.spellings[plain] = value
	}
}

// vocabularyOf returns that of a text input. It is nil for any other, or if t is nil.
func (t *transform) vocabularyOf(in *input) *vocabulary {
	if t == nil || in.kind != Text {
		return nil
	}
	return &t.vocabularies[in.at]
}

// prepare works out the fields that follow from the schema, scalings and vocabularies.
func (t *transform) prepare() *transform {
	t.width = t.numbers
	for i := range t.vocabularies {
		v := &t.vocabularies[i]
		v.at, v.index, v.spellings = t.width, make(map[string]int, len(v.values)), map[string]string{}
		for j, value := range v.values {
			v.index[value] = j
			v.noteSpelling(value)
		}
		t.width += len(v.values)
	}
	t.identity = t.compressions == nil && t.weights == nil && (!t.hasSparseLists() || t.lists.unchanged()) && !slices.ContainsFunc(t.scalings, func(s Scaling) bool { return s != unscaled })
	return t
}

// under returns the transform for another schema of the same layout. t may be nil.
func (t *transform) under(s *schema) *transform {
	if t == nil || t.schema == s {
		return t
	}
	moved := *t
	moved.schema = s
	return &moved
}

func (t *transform) shape() solver.Shape {
	return solver.Shape{Features: t.width, Variance: t.variance}
}

// leavesOut says whether input i is text without features. t may be nil.
func (t *transform) leavesOut(i int) bool {
	return t != nil && t.inputs[i].kind == Text && len(t.vocabularies[t.inputs[i].at].values) == 0
}

// plain says whether an example without gaps is its own point.
func (t *transform) plain() bool { return t.identity && t.width == t.numbers && !t.isSparse() }

// scale writes the scaled numbers to dst, which may be the same slice, and
// returns what inspect would.
func (t *transform) scale(dst, numbers []float64) (missing, wild int) {
	if t.compressions != nil {
		return t.compressAndScale(dst, numbers)
	}
	missing, wild = -1, -1
	scalings, dst := t.scalings[:len(numbers)], dst[:len(numbers)]
	for j, v := range numbers {
		s := scalings[j]
		z := (v - s.Centre) * s.Factor
		if !(math.Abs(z) <= maxValue) {
			if math.IsNaN(v) {
				z = (t.means[j] - s.Centre) * s.Factor
				if missing < 0 {
					missing = j
				}
			} else {
				wild = j
			}
		}
		dst[j] = z
	}
	return missing, wild
}

// oneHot writes a text cell's features into the point x. A value outside the
// vocabulary leaves them all 0, and is reported.
func (t *transform) oneHot(x []float64, v *vocabulary, text string) (unseen bool) {
	run := x[v.at : v.at+len(v.values)]
	if text == "" {
		copy(run, t.means[v.at:])
		return false
	}
	clear(run)
	j, known := v.index[text]
	if known {
		run[j] = 1
	}
	return !known
}

// point returns an example's point. That is x, which has the transform's width, unless the schema is sparse.
func (t *transform) point(x []float64, e *example) []float64 {
	t.scale(x, e.numbers)
	for i, text := range e.texts[:t.categories] {
		t.oneHot(x, &t.vocabularies[i], text)
	}
	t.weighOneHot(x)
	return t.withEntries(x, e.texts)
}

// samePoints says whether u gives the points that t does, for examples with or without gaps.
func (t *transform) samePoints(u *transform, gaps bool) bool {
	return t.schema == u.schema && t.sameEntries(u) && slices.Equal(t.scalings, u.scalings) &&
		slices.Equal(t.compressions, u.compressions) && slices.Equal(t.weights, u.weights) &&
		slices.EqualFunc(t.vocabularies, u.vocabularies, func(a, b vocabulary) bool { return slices.Equal(a.values, b.values) }) &&
		(!gaps || slices.Equal(t.means, u.means))
}

const idLikeNote = "nearly all its values differ, as an id's do; if it is free text, list it in columns.words; to use it as categories, name it in columns.features"

// uses describes the schema's columns, the inputs first. frozen may be nil.
func (s *schema) uses(frozen *transform) []ColumnUse {
	uses := make([]ColumnUse, len(s.inputs), len(s.inputs)+len(s.others))
	for i, in := range s.inputs {
		use := ColumnUse{Name: in.name, Use: "number", Features: in.width}
		switch in.kind {
		case Empty:
			use.Use, use.Note = "unused", noValueNote
		case Bool:
			use.Use = "boolean"
		case List, SparseList:
			use.Use, use.Features = "list", in.elements()
		case freeText:
			if use.Use, use.Features = "words", 1; frozen != nil {
				use.Features = max(len(frozen.words.weights), 1)
			}
		case Text:
			use.Use = "text"
			if frozen != nil {
				frozen.vocabularies[in.at].describe(&use)
			}
		}
		uses[i] = use
	}
	return append(uses, s.others...)
}

func (v *vocabulary) describe(use *ColumnUse) {
	use.Features = len(v.values)
	if v.idLike {
		use.Use, use.Note = "unused", idLikeNote
	} else if v.unseen > 0 {
		use.Note = fmt.Sprintf("only its %d commonest values fit within limits.categories and limits.features; if it is free text, list it in columns.words", len(v.values))
	}
}
