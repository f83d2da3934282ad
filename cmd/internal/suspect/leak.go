package suspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// leakErrors is the share of the commonest-class rule's errors that a leak may leave. The best honest
	// feature that we know, a room's light for its occupancy, leaves about 3%.
	leakErrors = 0.02
	// With fewer rows outside the commonest class, a feature may be right on all by chance.
	fewestOtherRows = 20
	// A small file that one threshold splits is more likely an easy example than a leak.
	fewestForThresholds = 50
	// A column with fewer rows for each value can only recite them.
	rowsPerCategory = 5
)

func leakWarning(name string, right float64) string {
	return fmt.Sprintf("column %q alone gives the label in about %.0f%% of the rows; if it is not known until the label is, add it to columns.ignore",
		name, 100*right)
}

// point is a sampled cell, which stands for weight rows of its class.
type point struct {
	value, weight float64
	class         int
}

// leaks reports whether a rule on one column makes hardly any errors, and the share of rows that it gets right.
func (s *Sample) leaks(column int) (right float64, leaks bool) {
	var points []point
	all, commonest := 0, 0
	for i, c := range s.classes {
		all, commonest = all+c.seen, max(commonest, c.seen)
		for _, row := range c.rows {
			p := point{math.NaN(), float64(c.seen) / float64(len(c.rows)), i}
			if column < len(row) {
				p.value = row[column]
			}
			points = append(points, p)
		}
	}
	if all-commonest < fewestOtherRows {
		return 0, false
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	groups := groupByValue(points)
	if len(groups)*rowsPerCategory <= len(points) {
		for _, group := range groups {
			right += mostOfOneClass(group, len(s.classes))
		}
	}
	if !s.columns[column].text && all-commonest >= fewestForThresholds {
		right = max(right, rightByThresholds(groups, len(s.classes)))
	}
	return right / float64(all), float64(all)-right <= leakErrors*float64(all-commonest)
}

// groupByValue cuts sorted points into runs of one value. The missing ones come first.
func groupByValue(points []point) (groups [][]point) {
	start := 0
	for i := 1; i <= len(points); i++ {
		if i == len(points) || cmp.Compare(points[i].value, points[start].value) != 0 {
			groups, start = append(groups, points[start:i]), i
		}
	}
	return groups
}

func mostOfOneClass(points []point, classes int) float64 {
	weights := make([]float64, classes)
	for _, p := range points {
		weights[p.class] += p.weight
	}
	return slices.Max(weights)
}

// rightByThresholds returns the most rows that are right if each class gets one
// interval, in the order of the classes' medians, and the missing cells get one class.
func rightByThresholds(groups [][]point, classes int) (right float64) {
	if math.IsNaN(groups[0][0].value) {
		right, groups = mostOfOneClass(groups[0], classes), groups[1:]
	}
	rank := rankByMedian(groups, classes)
	// best[r] is the most that can be right so far, if the last value lies in the interval of rank r.
	best := make([]float64, classes)
	for _, group := range groups {
		for r := 1; r < classes; r++ {
			if best[r] < best[r-1] {
				best[r] = best[r-1]
			}
		}
		for _, p := range group {
			best[rank[p.class]] += p.weight
		}
	}
	return right + slices.Max(best)
}

func rankByMedian(groups [][]point, classes int) []int {
	counts, passed, rank := make([]int, classes), make([]int, classes), make([]int, classes)
	points := slices.Concat(groups...)
	for _, p := range points {
		counts[p.class]++
	}
	next := 0
	for _, p := range points {
		if passed[p.class] == counts[p.class]/2 {
			rank[p.class], next = next, next+1
		}
		passed[p.class]++
	}
	return rank
}
