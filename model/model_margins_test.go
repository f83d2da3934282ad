package model

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestEachRowCountsOnceByItsSmallestMargin(t *testing.T) {
	const window = 200
	l, c := windowOf(t, fmt.Sprint(window)), newClouds(1)
	var all []Rows
	// Pairs are added, left as they were, and dropped as their classes leave.
	for _, classes := range [][]int64{{0, 1}, {0, 1, 2, 3}, {4}, {2, 3}, {2, 3, 4}, {3, 4}} {
		batch := c.batch(60, classes...)
		all = append(all, oneByOne(batch)...)
		m := teach(t, l, batch)
		s, slop := m.Summary(), m.margins[0].slop()

		bins, regions := make([]int, marginBins), map[Region]int{}
		for _, row := range all[max(len(all)-window, 0):] {
			margin := smallestMargin(t, m, row)
			bins[min(max(int(math.Floor((margin+slop+2)*4)), 0), marginBins-1)]++
		}
		wantEqual(t, "histogram", fmt.Sprint(s.Margins.Counts), fmt.Sprint(bins))

		worst := map[int64]Region{}
		for _, v := range m.Vectors(-1).List {
			worst[v.Row] = max(worst[v.Row], v.Region)
		}
		for _, region := range worst {
			regions[region]++
		}
		wantEqual(t, "regions", fmt.Sprint(m.VectorsByRegion()), fmt.Sprint(regions))
	}
}

// smallestMargin finds a row's margins afresh, from the model's decisions.
func smallestMargin(t *testing.T, m *Model, row Rows) float64 {
	t.Helper()
	x, err := m.Matrix(row)
	if err != nil {
		t.Fatal(err)
	}
	_, decisions := m.Decide(x)
	classes := m.Summary().Classes
	own, smallest := slices.Index(classes, fmt.Sprint(row.Column("label").Ints[0])), math.Inf(1)
	for i, pair := range classPairs(len(classes)) {
		switch own {
		case pair.a:
			smallest = min(smallest, decisions.At(0, i))
		case pair.b:
			smallest = min(smallest, -decisions.At(0, i))
		}
	}
	return smallest
}
