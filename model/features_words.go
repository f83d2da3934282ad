package model

import (
	"math"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/words"
)

// wordWeights make a feature of words count for more, the fewer of the window's rows have it.
type wordWeights struct {
	ids     sparse.Table // those that two rows or more have, in rising order
	weights []float64    // by their numbers
	rare    float64      // of any other, so that a new word counts from the first
}

const (
	// A feature that every row has keeps leastIDF. One that no other row has matches none of
	// them, and only takes length from the features that do, so it gets rareShare of its due.
	leastIDF, rareShare = 0.1, 0.7
	// With relevance, a feature also counts by what it tells of the class. That is judged as if priorRows more
	// rows had it, of all classes alike, and it is never less than leastInformation, in nats.
	priorRows, leastInformation = 4, 0.05
	// textsPerTask are worth waking another core for.
	textsPerTask = 64
)

// wordSpace is the working memory of words.
type wordSpace struct {
	set      words.Set
	features []int32
}

// weighWords returns the weights that suit the rows.
func weighWords(s *schema, rows []*row, byClass bool) wordWeights {
	features := make([][]int32, len(rows))
	cores.Chunks(len(rows), textsPerTask, func(lo, hi int) {
		space := scratch.Get[wordSpace]()
		defer scratch.Put(space)
		for i := lo; i < hi; i++ {
			space.features = s.wordFeatures(space.features[:0], &space.set, rows[i].texts)
			features[i] = append(features[i], space.features...)
		}
	})
	ids, counts := countShared(features)
	idf := func(count int32) float64 { return leastIDF + math.Log(float64(1+len(rows))/float64(1+count)) }
	w := wordWeights{ids: sparse.NewTable(ids), weights: make([]float64, len(ids)), rare: rareShare * idf(1)}
	var told []float64
	if byClass {
		told = w.information(rows, features, counts)
	}
	for j, count := range counts {
		weight := idf(count)
		if byClass {
			weight *= math.Sqrt(1 + told[j]/leastInformation)
		}
		w.weights[j] = float64(float32(weight)) // which halves its size in a file
	}
	return w
}

// countShared returns, in rising order, the features that several rows have, and how many rows that is.
func countShared(features [][]int32) (ids []int64, counts []int32) {
	space, all := scratch.Get[wordSpace](), scratch.Get[[words.Features]int32]()
	defer scratch.Put(space)
	defer scratch.Put(all)
	for _, own := range features {
		for _, f := range own {
			all[f]++
			space.set.Put(f)
		}
	}
	space.features = space.set.Drain(space.features[:0])
	for _, f := range space.features {
		if all[f] > 1 {
			ids, counts = append(ids, int64(f)), append(counts, all[f])
		}
		all[f] = 0
	}
	return ids, counts
}

// information returns, for each feature, how far the classes of the rows that have it diverge from those of all the rows.
func (w *wordWeights) information(rows []*row, features [][]int32, counts []int32) []float64 {
	var classes []*class // in a fixed order, so that the sums round alike in a replay
	members := map[*class][]int{}
	for i, r := range rows {
		if members[r.class] == nil {
			classes = append(classes, r.class)
		}
		members[r.class] = append(members[r.class], i)
	}
	told, own := make([]float64, len(counts)), make([]int32, len(counts))
	for _, c := range classes {
		clear(own)
		for _, i := range members[c] {
			for _, f := range features[i] {
				if j := w.ids.Number(int64(f)); j >= 0 {
					own[j]++
				}
			}
		}
		usual := float64(len(members[c])) / float64(len(rows))
		for j, count := range counts {
			share := (float64(own[j]) + priorRows*usual) / float64(count+priorRows)
			told[j] += share * math.Log(share/usual)
		}
	}
	return told
}

func (w *wordWeights) of(feature int32) float64 {
	if j := w.ids.Number(int64(feature)); j >= 0 {
		return w.weights[j]
	}
	return w.rare
}

// appendWords adds the entries of the words among an example's texts, which have a length of 1 between them.
func (t *transform) appendWords(point []float64, texts []string) []float64 {
	space := scratch.Get[wordSpace]()
	defer scratch.Put(space)
	space.features = t.wordFeatures(space.features[:0], &space.set, texts)
	return appendUnit(point, space.features, t.words.of)
}

// appendUnit adds entries in proportion to their weights, with a length of 1.
func appendUnit[ID int32 | int64](point []float64, ids []ID, weightOf func(ID) float64) []float64 {
	first, squares := len(point), 0.0
	for _, id := range ids {
		weight := weightOf(id)
		point, squares = append(point, float64(id), weight), squares+weight*weight
	}
	for k, factor := first+1, 1/math.Sqrt(squares); k < len(point); k += 2 {
		point[k] *= factor
	}
	return point
}

func (w *wordWeights) code(c *codec.Coder) {
	codeIDs(c, &w.ids)
	c.Floats(&w.weights)
	c.Float(&w.rare)
	ok := len(w.weights) == len(w.ids.IDs) && w.rare >= 1/maxValue && w.rare <= maxValue
	for _, weight := range w.weights {
		ok = ok && weight >= 1/maxValue && weight <= maxValue
	}
	c.Check(ok, "weight of a word")
}

// codeIDs stores the steps between ids that rise.
func codeIDs(c *codec.Coder, table *sparse.Table) {
	ids, last := table.IDs, int64(-1)
	codec.Slice(c, &ids, 1, func(c *codec.Coder, id *int64) {
		step := *id - last
		codec.Int(c, &step)
		if last += step; c.Reading() && c.Check(step > 0 && step < 1<<52 && last < 1<<52, "index") {
			*id = last
		}
	})
	if c.Reading() && c.OK() {
		*table = sparse.NewTable(ids)
	}
}
