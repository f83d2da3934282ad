package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/internal/nats/verdict/replay"
	"github.com/hinge/hinge/model"
)

// measureVerdict replays each stream undisturbed, and then plants faults in some.
func (b *bench) measureVerdict() {
	header("Stream", "Default", "Pool", "Shuffled, default", "Shuffled, pool")
	for _, name := range slices.Concat(chosenOn, heldOut) {
		rows, cells := b.stream(name).Rows(), []string{name}
		for _, order := range [][]int{inOrder(0, rows.Len), rand.New(rand.NewPCG(1, 1)).Perm(rows.Len)} {
			for _, spec := range []model.Spec{model.DefaultSpec(), poolSpec()} {
				cells = append(cells, b.levelShares(spec, pickRows(rows, order)))
			}
		}
		row(cells...)
	}
	fmt.Println()
	b.plantFaults()
}

// levelShares judges after each batch is scored and again after it is learned, from when the model has been tested.
// Nobody acknowledges anything, so the share of warnings takes in all the time after an incident.
func (b *bench) levelShares(spec model.Spec, rows model.Rows) string {
	stage, counts, total := must(replay.New(spec)), map[verdict.Level]int{}, 0
	judge := func() {
		if level := stage.Judge().Level; level != verdict.Unknown || total > 0 {
			counts[level]++
			total++
		}
	}
	for lo := 0; lo < rows.Len; lo += backtest.DefaultBatch {
		batch := pickRows(rows, inOrder(lo, min(lo+backtest.DefaultBatch, rows.Len)))
		stage.Score(batch)
		judge()
		stage.Learn(b.ctx, batch)
		judge()
	}
	check(b.ctx.Err())
	var shares []string
	for _, level := range []verdict.Level{verdict.OK, verdict.Warning, verdict.Failing} {
		shares = append(shares, fmt.Sprintf("%.3g", math.Round(1000*float64(counts[level])/float64(total))/10))
	}
	return strings.Join(shares, " / ")
}

// plantedFault spoils a batch. Unless it is labelled, the trainer sees none of it.
type plantedFault struct {
	name     string
	labelled bool
	spoil    func(rows model.Rows, column string)
}

var plantedFaults = []plantedFault{
	{"Labels swapped", true, swapLabels},
	{"The main feature sticks at 0, with labels", true, scaleColumn(0)},
	{"The same, with no labels", false, scaleColumn(0)},
	{"It is 60 times as large, with no labels", false, scaleColumn(60)},
	{"It is empty, with no labels", false, scaleColumn(math.NaN())},
	{"It is renamed, with no labels", false, func(rows model.Rows, column string) { rows.Column(column).Name = "other" }},
}

func scaleColumn(factor float64) func(model.Rows, string) {
	return func(rows model.Rows, column string) {
		c := rows.Column(column)
		for _, n := range c.Ints {
			c.Floats = append(c.Floats, float64(n))
		}
		c.Kind, c.Ints, c.Texts = model.Float, nil, nil
		for i := range c.Floats {
			c.Floats[i] *= factor
		}
	}
}

// swapLabels is for the classes 0 and 1.
func swapLabels(rows model.Rows, _ string) {
	c := rows.Column("label")
	for i := range c.Ints {
		c.Ints[i] = 1 - c.Ints[i]
	}
}

// plantFaults reports the spoiled rows that pass before a new finding, in batches of 10 after 3,000 good rows.
func (b *bench) plantFaults() {
	const goodRows, batchRows, mostRows = 3000, 10, 2000
	streams := []string{"nyc_flights_2013", "weather", "phoneme"}
	header(append([]string{"Rows until it is noticed"}, streams...)...)
	for _, fault := range plantedFaults {
		cells := []string{fault.name}
		for _, name := range streams {
			rows, spec := b.stream(name).Rows(), model.DefaultSpec()
			stage, column := must(replay.New(spec)), b.mainFeature(pickRows(rows, inOrder(0, goodRows)))
			for lo := 0; lo < goodRows; lo += backtest.DefaultBatch {
				batch := pickRows(rows, inOrder(lo, lo+backtest.DefaultBatch))
				stage.Score(batch)
				stage.Learn(b.ctx, batch)
			}
			before, noticed := stage.Judge().Findings, ""
			for n := batchRows; n <= mostRows && !strings.Contains(noticed, "failing"); n += batchRows {
				batch := pickRows(rows, inOrder(goodRows+n-batchRows, goodRows+n))
				fault.spoil(batch, column)
				if stage.Score(batch); fault.labelled {
					stage.Learn(b.ctx, batch)
				}
				switch v := stage.Judge(); {
				case v.Level == verdict.Failing:
					noticed += fmt.Sprintf(", failing at %d", n)
				case noticed == "" && len(v.Findings) > len(before):
					noticed = fmt.Sprintf(", warning at %d", n)
				}
			}
			cells = append(cells, cmp.Or(strings.TrimPrefix(noticed, ", "), "not in 2,000"))
		}
		row(cells...)
	}
}

// mainFeature returns the column that a model with relevance makes most of.
func (b *bench) mainFeature(rows model.Rows) string {
	spec := model.DefaultSpec()
	spec.Relevance = model.DefaultRelevance
	m, _, err := model.Fit(b.ctx, spec, func(yield func(model.Rows, error) bool) { yield(rows, nil) }, model.FitOptions{})
	check(err)
	return m.Summary().Relevance[0].Column
}

func inOrder(lo, hi int) []int {
	places := make([]int, hi-lo)
	for i := range places {
		places[i] = lo + i
	}
	return places
}

// pickRows copies rows that have no lists.
func pickRows(rows model.Rows, places []int) model.Rows {
	picked := model.Rows{Len: len(places), Columns: slices.Clone(rows.Columns)}
	for i := range picked.Columns {
		c := &picked.Columns[i]
		c.Ints, c.Floats, c.Texts, c.Null = pickCells(c.Ints, places), pickCells(c.Floats, places), pickCells(c.Texts, places), pickCells(c.Null, places)
	}
	return picked
}

func pickCells[T any](cells []T, places []int) (picked []T) {
	for i := 0; len(cells) > 0 && i < len(places); i++ {
		picked = append(picked, cells[places[i]])
	}
	return picked
}
