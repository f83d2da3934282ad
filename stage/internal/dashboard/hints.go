package dashboard

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// hint says what a pool's weights have shown since some model, and what to do about it.
type hint struct {
	Headline string `json:"headline"` // the page adds "since …"
	Detail   string `json:"detail"`
	At       int64  `json:"at"` // milliseconds since 1970
	Version  uint64 `json:"version"`
}

// When the weights say something. docs/dashboard.md lists these.
const (
	// A take-over goes from minorShare to majorShare, so that a close race is none.
	minorShare, majorShare = 1.0 / 3, 2.0 / 3
	nearlyAll              = 0.9
	// A weight remembers some hundreds of rows, so over these many it is no passing luck.
	lastingRows = 2000
	idleRows    = 5000
)

// hintsOf reads a history in which every model is a pool.
func hintsOf(history []Point) (hints []hint) {
	if len(history) == 0 {
		return nil
	}
	// Other members make another race.
	last := history[len(history)-1]
	history = streak(history, func(p Point) bool {
		return slices.EqualFunc(p.Members, last.Members, func(a, b Member) bool { return a.Name == b.Name })
	})
	return slices.Concat(shortLeads(history, last), longLeads(history, last), idleMembers(history, last))
}

func shortLeads(history []Point, last Point) []hint {
	names := last.withWindow(slices.Min)
	lead := streak(history, func(p Point) bool { return p.weightOf(names) > 0.5 })
	if last.weightOf(names) < majorShare {
		return nil
	}
	if slices.ContainsFunc(history, func(p Point) bool { return p.weightOf(names) <= minorShare && p.withWindow(slices.Min) != nil }) {
		return since(lead, "The shortest window has taken over",
			"Old rows now mislead, so the stream probably changed shortly before then. The pool follows by itself; if you expected no change, check what feeds it.")
	}
	if rowsIn(lead) < lastingRows {
		return nil
	}
	return since(lead, "The shortest window has led", "The stream seems to keep changing, so a member with a still shorter window may do better. Try one as a shadow.")
}

func longLeads(history []Point, last Point) []hint {
	names := last.withWindow(slices.Max)
	lead := streak(history, func(p Point) bool { return p.weightOf(names) >= nearlyAll })
	// A window that has dropped no row yet would gain nothing by being longer.
	if rowsIn(lead) < lastingRows || slices.ContainsFunc(last.Members, func(m Member) bool { return int64(m.Rows) >= last.RowsSeen }) {
		return nil
	}
	return since(lead, "The longest window has had nearly all the weight", "Old rows still help, so a longer window may do better. Try one as a shadow.")
}

func idleMembers(history []Point, last Point) []hint {
	var names []string
	idle := history
	for _, m := range last.Members {
		own := streak(history, func(p Point) bool { return p.weightOf([]string{m.Name}) == 0 })
		if rowsIn(own) >= idleRows {
			names, idle = append(names, m.Name), idle[max(len(idle)-len(own), 0):]
		}
	}
	if names == nil {
		return nil
	}
	return since(idle, "No weight for "+english.WordSeries(names, "or"), fmt.Sprintf(
		"That is %s labelled rows. Removing a member that you listed saves its training time, but keep a short window for the next change in the stream.", humanize.Comma(rowsIn(idle))))
}

func since(points []Point, headline, detail string) []hint {
	return []hint{{headline, detail, points[0].At.UnixMilli(), points[0].Version}}
}

// streak returns the latest points, as far back as they all satisfy a condition.
func streak(history []Point, holds func(Point) bool) []Point {
	first := len(history)
	for first > 0 && holds(history[first-1]) {
		first--
	}
	return history[first:]
}

// rowsIn counts the labelled rows from the first of some points to the last.
func rowsIn(points []Point) int64 {
	if len(points) == 0 {
		return 0
	}
	return points[len(points)-1].RowsSeen - points[0].RowsSeen
}

// withWindow names the members whose windows have the size that pick chooses, or none if all are alike.
func (p Point) withWindow(pick func([]int) int) (names []string) {
	sizes := make([]int, len(p.Members))
	for i, m := range p.Members {
		sizes[i] = m.Rows
	}
	for _, m := range p.Members {
		if m.Rows == pick(sizes) {
			names = append(names, m.Name)
		}
	}
	if len(names) == len(p.Members) {
		return nil
	}
	return names
}

func (p Point) weightOf(names []string) (weight float64) {
	for _, m := range p.Members {
		if slices.Contains(names, m.Name) {
			weight += m.Weight
		}
	}
	return weight
}
