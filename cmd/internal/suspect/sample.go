// Package suspect finds the features of a file that make a model look better than it is:
// one that alone gives the label away, and an id that is read as a quantity.
package suspect

import (
	"hash/fnv"
	"io"
	"iter"
	"math"
	"math/rand/v2"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Each class keeps about sampleCells, in so many rows. So the cost does not grow with
// the file, and a rare class, or one that comes last, is seen as well as any.
const (
	sampleCells                = 100_000
	fewestSampled, mostSampled = 30, 1000
)

// Sample watches rows on their way to a learner.
type Sample struct {
	spec    model.Spec
	random  *rand.Rand
	columns []*column
	byName  map[string]int
	classes []*class
	byLabel map[string]*class
}

// column is one that may become a feature. Lists are left out.
type column struct {
	name string
	text bool
	ids  *idValues // nil unless it is named like an id
}

// class is a uniform sample of the rows that have one label.
type class struct {
	seen int
	rows [][]float64 // by column; NaN is missing, and text is hashed
}

// New returns an empty Sample. The same rows always give the same warnings.
func New(spec model.Spec) *Sample {
	return &Sample{spec: spec, random: rand.New(rand.NewPCG(1, 1)), byName: map[string]int{}, byLabel: map[string]*class{}}
}

// Watch passes batches on, and samples them.
func (s *Sample) Watch(batches iter.Seq2[model.Rows, error]) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		for rows, err := range batches {
			if err == nil {
				s.add(rows)
			}
			if !yield(rows, err) {
				return
			}
		}
	}
}

// Warnings names the doubtful ones among the features of a model that was learned from the rows.
func (s *Sample) Warnings(uses []model.ColumnUse) []string {
	var warnings []string
	for _, use := range uses {
		at, sampled := s.byName[use.Name]
		if !sampled || use.Features == 0 {
			continue
		}
		if c := s.columns[at]; c.ids.allDiffer() {
			warnings = append(warnings, idWarning(c.name))
		} else if right, leaks := s.leaks(at); leaks {
			warnings = append(warnings, leakWarning(c.name, right))
		}
	}
	return warnings
}

func (s *Sample) add(rows model.Rows) {
	labels, sources := rows.Column(s.spec.Columns.Label), s.match(rows)
	if labels == nil || s.spec.Task != solver.Classify { // only a class can be given away
		return
	}
	size := min(mostSampled, max(fewestSampled, sampleCells/max(1, len(sources))))
	for row := range rows.Len {
		c := s.classOf(labels, row)
		if c == nil {
			continue
		}
		c.seen++
		at := len(c.rows)
		if at < size {
			c.rows = append(c.rows, nil)
		} else if at = s.random.IntN(c.seen); at >= len(c.rows) {
			continue
		}
		c.rows[at] = c.rows[at][:0]
		for _, source := range sources {
			c.rows[at] = append(c.rows[at], cell(source, row))
		}
	}
}

// match returns the batch's column, or nil, for each of the sample's.
func (s *Sample) match(rows model.Rows) []*model.Column {
	sources := make([]*model.Column, len(s.columns))
	for i := range rows.Columns {
		source := &rows.Columns[i]
		if source.Kind == model.Empty || source.Kind == model.List || source.Kind == model.SparseList || source.Kind == model.Other {
			continue
		}
		if key := s.spec.Columns.Key; key != "" && source == rows.Column(key) { // it is known before the label, and meant to name things
			continue
		}
		at, known := s.byName[source.Name]
		if !known {
			at, sources = len(s.columns), append(sources, nil)
			s.byName[source.Name] = at
			s.columns = append(s.columns, &column{name: source.Name, text: source.Kind == model.Text, ids: watchID(source.Name, s.spec.Columns)})
		}
		sources[at] = source
		s.columns[at].ids.add(source, rows.Len)
	}
	return sources
}

// classOf returns nil for a row that the learner will refuse for its label.
func (s *Sample) classOf(labels *model.Column, row int) *class {
	label, err := labels.Label(row, model.Empty)
	if err != nil {
		return nil
	}
	c := s.byLabel[label]
	if c == nil && len(s.classes) < s.spec.Limits.Classes {
		c = new(class)
		s.byLabel[label], s.classes = c, append(s.classes, c)
	}
	return c
}

func cell(c *model.Column, row int) float64 {
	switch {
	case c == nil || c.Null != nil && c.Null[row] || c.Kind == model.Text && c.Texts[row] == "":
		return math.NaN()
	case c.Kind == model.Float:
		return c.Floats[row]
	case c.Kind == model.Text:
		hash := fnv.New64a()
		_, _ = io.WriteString(hash, c.Texts[row]) // a hash cannot fail
		const exactBits = 53
		return float64(hash.Sum64() % (1 << exactBits))
	}
	return float64(c.Ints[row])
}
