package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// The sparse problem is real text: the words and pairs of words of ag_news, hashed to a million
// features and weighted by IDF. Its classes are the first two topics against the others.
const sparseWidth, sparseWindow, sparseSlid = 1_000_000, 4000, 2000

// newsVectors returns its rows, with each index multiplied by stretch.
func (b *bench) newsVectors(stretch int) model.Rows {
	news := span{0, sparseWindow + sparseSlid}.of(b.dataSet("ag_news.csv.gz"))
	topics, bags, counts := labels(news), make([]map[int32]bool, news.Len), map[int32]float64{}
	for i := range bags {
		text := strings.ToLower(news.Column("title").Texts[i] + " " + news.Column("text").Texts[i])
		bags[i] = map[int32]bool{}
		last := ""
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
			bags[i][int32(xxh3.HashString(word)%sparseWidth)], bags[i][int32(xxh3.HashString(last+" "+word)%sparseWidth)], last = true, true, word
		}
		for place := range bags[i] {
			counts[place]++
		}
	}
	second := slices.Compact(slices.Sorted(slices.Values(topics)))[1]
	x := model.Column{Name: "x", Kind: model.SparseList, Width: sparseWidth * stretch, Entries: new(model.Entries)}
	label := model.Column{Name: "label", Kind: model.Int, Ints: make([]int64, news.Len)}
	for i, bag := range bags {
		places, values, squares := slices.Sorted(maps.Keys(bag)), make([]float64, len(bag)), 0.0
		for k, place := range places {
			places[k], values[k] = place*int32(stretch), math.Log(float64(news.Len)/counts[place])
			squares += values[k] * values[k]
		}
		for k := range values {
			values[k] /= math.Sqrt(squares)
		}
		if x.Entries.Append(places, values); topics[i] > second {
			label.Ints[i] = 1
		}
	}
	return model.Rows{Len: news.Len, Columns: []model.Column{x, label}}
}

// shareSparse is share for those rows.
func (b *bench) shareSparse(rows model.Rows) (path string) {
	path = filepath.Join(b.scratch, "sparse")
	check(os.WriteFile(path+".csr", must(json.Marshal(rows.Columns[0].Entries)), 0o600))
	check(os.WriteFile(path+".y", must(json.Marshal(labels(rows))), 0o600))
	return path
}

// compareSparse times that problem beside the faster of the peers, and beside itself at ten times the width.
func (b *bench) compareSparse() {
	rows := b.newsVectors(1)
	tables, data := [2]*arrowio.Table{arrowio.FromRows(rows), arrowio.FromRows(b.newsVectors(10))}, b.shareSparse(rows)
	fmt.Printf("%d values a row.\n\n", len(rows.Columns[0].Entries.Values)/rows.Len)
	header("Kernel", "Fit", "beside the peer", "Slide of 100", "beside a refit", "Scoring", "beside the peer", "Objective off by", "Ten times as wide: fit, slide, scoring, memory")
	for _, job := range []svmJob{{Kernel: "rbf", C: 3, Gamma: 0.5}, {Kernel: "linear", C: 1}} {
		job.Data, job.Compress, job.Train, job.Score = data, true, span{0, sparseWindow}, span{sparseWindow, rows.Len}
		refit := job
		refit.Train, refit.Score = span{sparseSlid, rows.Len}, span{}
		var ours [2]times
		var theirs times
		var memory [2]series
		var off series
		for run := range b.runs {
			var objectives [2]float64
			for _, i := range [2]int{run % 2, 1 - run%2} { // in turn, as the first may find the heap cold
				before := float64(memoryInUse().HeapAlloc)
				t, fit := b.fit(svmSpec(job), tables[i], sparseWindow)
				objectives[0] = t.objective()
				scored := t.score(job.Score)
				ours[i].add(fit, t.slide(sparseSlid/slideRows), scored.RowsPerSecond)
				memory[i].add(float64(memoryInUse().HeapAlloc) - before)
				objectives[1] = t.objective()
			}
			if run < slowRuns {
				first, last := b.fastest(job, objectives[0], &off), b.fastest(refit, objectives[1], &off)
				theirs.add(first.FitSeconds, last.FitSeconds, first.RowsPerSecond)
			}
		}
		var wider []string
		for measure := range measures {
			wider = append(wider, digits(ours[1][measure].over(ours[0][measure]).median()))
		}
		row(slices.Concat([]string{job.Kernel}, besidePeer(ours[0], theirs, off), []string{strings.Join(append(wider, digits(memory[1].over(memory[0]).median())), ", ")})...)
	}
}
