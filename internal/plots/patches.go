package plots

import (
	"cmp"
	"math"
	"slices"
)

// Patch is a connected part of a class's area.
type Patch struct {
	Class  int     // an index into Classes
	Middle XY      // well inside it, whatever its shape: the place for its name
	Share  float64 // of the Slice
}

func (n node) neighbours() [4]node {
	return [4]node{{n.col - 1, n.row}, {n.col + 1, n.row}, {n.col, n.row - 1}, {n.col, n.row + 1}}
}

// patches returns the groups of neighbouring nodes that have one winner, the largest first.
func (g grid) patches(winners []int) (patches []Patch) {
	depths, seen := g.depths(winners), make([]bool, len(winners))
	for i, winner := range winners {
		if seen[i] || winner < 0 {
			continue
		}
		seen[i] = true
		nodes := []node{{i % g.cols, i / g.cols}}
		for next := 0; next < len(nodes); next++ {
			for _, n := range nodes[next].neighbours() {
				if g.holds(n) && !seen[g.index(n)] && winners[g.index(n)] == winner {
					seen[g.index(n)] = true
					nodes = append(nodes, n)
				}
			}
		}
		patches = append(patches, Patch{winner, g.place(g.middle(nodes, depths)), float64(len(nodes)) / float64(len(winners))})
	}
	slices.SortStableFunc(patches, func(a, b Patch) int { return cmp.Compare(b.Share, a.Share) })
	return patches
}

// depths returns each node's steps from another winner's, or from beyond the grid.
func (g grid) depths(winners []int) []int {
	depths := make([]int, len(winners))
	var queue []node
	for i, winner := range winners {
		at := node{i % g.cols, i / g.cols}
		around := at.neighbours()
		if slices.ContainsFunc(around[:], func(n node) bool { return !g.holds(n) || winners[g.index(n)] != winner }) {
			depths[i], queue = 1, append(queue, at)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, n := range queue[0].neighbours() {
			if g.holds(n) && depths[g.index(n)] == 0 {
				depths[g.index(n)], queue = depths[g.index(queue[0])]+1, append(queue, n)
			}
		}
	}
	return depths
}

// middle returns the deepest node, and of several the nearest to the mean. The mean itself may lie outside, as in a ring.
func (g grid) middle(nodes []node, depths []int) node {
	var col, row float64
	for _, n := range nodes {
		col, row = col+float64(n.col)/float64(len(nodes)), row+float64(n.row)/float64(len(nodes))
	}
	distance := func(n node) float64 { return math.Hypot(float64(n.col)-col, float64(n.row)-row) }
	return slices.MinFunc(nodes, func(a, b node) int {
		return cmp.Or(depths[g.index(b)]-depths[g.index(a)], cmp.Compare(distance(a), distance(b)))
	})
}
