package watch

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// What counts as a fall. docs/verdict.md lists these.
const (
	// Accuracy must fall by so much, both as it is and class by class, since a harder mix of classes is no fault.
	accuracyFall, steepAccuracyFall = 0.15, 0.3
	// Recall must fall to this share of the usual, which must itself be worth having.
	recallLeft, steepRecallLeft, leastRecall = 0.5, 0.25, 0.25
	// Among many classes, those that a model confuses trade their recall back and forth as the window slides.
	leastRecallOfMany = 0.8
	// evidence is the log-likelihood ratio that a fall needs. Chance reaches it about once in a hundred million tests.
	evidence = 16
	// Of many tries some look deep by luck, so a fall must be deep enough by so many standard errors.
	doubt = 2
	// A class needs so many rows in a fall, since a few in a row are often just one event.
	leastOwn = 15
	// Errors come in streaks, which count for less. That may divide the evidence by at most this much.
	mostStreakiness = 8

	usualRows  = 200 // that must be known before a fall can be
	lookBack   = 80  // runs
	latestRows = 100 // by which a fall in accuracy is followed
	latestOwn  = 30  // rows of its class, by which a fall in recall is
)

// The codes of falls.
const (
	accuracyFell = "accuracy_fell"
	recallFell   = "recall_fell"
)

// stretch sets some latest rows beside the usual ones.
type stretch struct{ latest, usual sums }

// depth says how far accuracy ("") or a class's recall has fallen: 1 is just a fall, and 2 a steep one.
// The latest rows get the benefit of so many standard errors.
func (s *stretch) depth(class string, cost Cost, doubt float64) float64 {
	latest, usual := s.latest.of(class), s.usual.of(class)
	oneOfMany := len(s.usual.classes) > 2 && cost(class) <= 1
	switch {
	case latest.rows == 0 || usual.rows == 0 || latest.recall() >= usual.recall():
		return 0
	case class == "":
		return between(s.accuracyLost(cost, doubt), accuracyFall, steepAccuracyFall)
	case usual.recall() < leastRecall || oneOfMany && usual.recall() < leastRecallOfMany:
		return 0
	}
	depth := between(1-(latest.recall()+doubt*math.Sqrt(latest.variance())/float64(latest.rows))/usual.recall(), 1-recallLeft, 1-steepRecallLeft)
	if oneOfMany {
		return min(depth, 1+depth/10) // it is never steep by itself
	}
	return depth
}

// between maps 0, one and two to 0, 1 and 2.
func between(value, one, two float64) float64 {
	if value < one {
		return value / one
	}
	return 1 + (value-one)/(two-one)
}

// accuracyLost counts each row for its cost.
func (s *stretch) accuracyLost(cost Cost, doubt float64) float64 {
	var stake, right, variance, expected, usualStake, usualRight float64
	for _, t := range s.usual.classes {
		usualStake, usualRight = usualStake+cost(t.label)*float64(t.rows), usualRight+cost(t.label)*float64(t.right)
	}
	for _, t := range s.latest.classes {
		recall, own := usualRight/usualStake, cost(t.label)*float64(t.rows)
		if usual := s.usual.of(t.label); usual.rows > 0 {
			recall = usual.recall()
		}
		stake, right, expected = stake+own, right+cost(t.label)*float64(t.right), expected+own*recall
		variance += cost(t.label) * cost(t.label) * t.variance()
	}
	return min(expected/stake, usualRight/usualStake) - (right+doubt*math.Sqrt(variance))/stake
}

// evidence is the log-likelihood ratio of two rates against one. That of a class is less by the many that could have been picked.
func (s *stretch) evidence(class string) float64 {
	latest, usual := s.latest.of(class), s.usual.of(class)
	if latest.rows < leastOwn {
		return 0
	}
	both := latest
	both.add(usual)
	ratio := likelihood(latest) + likelihood(usual) - likelihood(both)
	if class != "" {
		ratio -= math.Log(float64(len(s.usual.classes)))
	}
	return ratio
}

func likelihood(t tally) (sum float64) {
	for _, n := range []int{t.right, t.rows - t.right} {
		if n > 0 {
			sum += float64(n) * math.Log(float64(n)/float64(t.rows))
		}
	}
	return sum
}

// usualOf sums the runs that are no part of a fall.
func usualOf(runs []run) (s sums) {
	for i := range runs {
		if !runs[i].fallen {
			s.add(&runs[i], 1)
		}
	}
	return s
}

// streakiness is how many times more a rate has varied, between blocks of the usual runs, than chance would have it.
func streakiness(runs []run, class string, usual tally) float64 {
	const blockRuns = 8
	var block tally
	var squares, expected float64
	rate, inBlock := usual.recall(), 0
	for _, r := range runs {
		if r.fallen {
			continue
		}
		for _, t := range r.classes {
			if class == "" || t.label == class {
				block.add(t)
			}
		}
		if inBlock++; inBlock == blockRuns {
			off := float64(block.right) - rate*float64(block.rows)
			squares, expected = squares+off*off, expected+float64(block.rows)*rate*(1-rate)
			block, inBlock = tally{}, 0
		}
	}
	if squares <= expected {
		return 1
	}
	return min(squares/expected, mostStreakiness)
}

// seekFall tries each of the latest runs as the start of a fall, and takes the likeliest. One in accuracy comes before one in recall.
func (w *Watch) seekFall(now int64, cost Cost) {
	var best struct {
		from     int
		class    string
		evidence float64
	}
	s := stretch{usual: usualOf(w.runs)}
	try := func(from int, class string) {
		if s.depth(class, cost, doubt) < 1 || best.evidence > 0 && best.class == "" && class != "" {
			return
		}
		found := s.evidence(class)
		if found >= evidence && (found > best.evidence || class == "" && best.class != "") && found >= evidence*streakiness(w.runs[:from], class, s.usual.of(class)) {
			best.from, best.class, best.evidence = from, class, found
		}
	}
	for length := 1; length <= min(w.fresh, lookBack); length++ {
		from := len(w.runs) - length
		s.latest.add(&w.runs[from], 1)
		if s.usual.add(&w.runs[from], -1); s.usual.all.rows < usualRows {
			break
		}
		if !worthTrying(length) {
			continue
		}
		try(from, "")
		for _, t := range s.latest.classes {
			try(from, t.label)
		}
	}
	if best.evidence == 0 {
		return
	}
	w.falls = append(w.falls[max(len(w.falls)+1-keptFalls, 0):], Finding{Since: w.runs[best.from].at, Noticed: now, Version: w.version, rows: (len(w.runs) - best.from) * runRows})
	w.falling, w.class, w.depth, w.fresh = true, best.class, 0, len(w.runs)-best.from
	for i := best.from; i < len(w.runs); i++ {
		w.runs[i].fallen = true
	}
	s = stretch{sum(w.runs[best.from:]), usualOf(w.runs)}
	w.deepen(&s, best.class, cost)
}

// worthTrying spaces the lengths that are tried about a quarter apart, which costs a long fall little of its evidence.
func worthTrying(length int) bool {
	for length >= 8 && length%2 == 0 {
		length /= 2
	}
	return length < 8
}

// followFall ends the present fall once half of it is made good, or it has lasted so long that it is the usual.
func (w *Watch) followFall(now int64, cost Cost) {
	w.runs[len(w.runs)-1].fallen = true
	usual := usualOf(w.runs)
	if usual.all.rows < usualRows {
		for i := range w.runs {
			w.runs[i].fallen = false
		}
		w.endFall(now)
		return
	}
	lasts := false
	for _, class := range slices.Compact([]string{"", w.class}) {
		s := stretch{w.latest(class, &usual), usual}
		if s.depth(class, cost, doubt) >= 1 && s.evidence(class) >= evidence {
			w.deepen(&s, class, cost)
		}
		lasts = lasts || class == w.class && s.depth(class, cost, -1) >= 0.5
	}
	if !lasts {
		w.endFall(now)
	} else {
		w.falls[len(w.falls)-1].rows += runRows
	}
}

// latest sums enough of a fall's last runs to tell how accuracy or a class's recall stands.
// It looks twice as far back as that usually takes, so a fall ends if its class stops coming.
func (w *Watch) latest(class string, usual *sums) (s sums) {
	enough := latestOwn
	if class == "" {
		enough = latestRows
	}
	reach := 2 * enough * usual.all.rows / max(usual.of(class).rows, 1) / runRows
	for i := len(w.runs) - 1; i >= len(w.runs)-min(w.fresh, reach+1) && s.of(class).rows < enough; i-- {
		s.add(&w.runs[i], 1)
	}
	return s
}

// deepen describes the present fall by a stretch, if that is its worst so far.
func (w *Watch) deepen(s *stretch, class string, cost Cost) {
	depth, f := s.depth(class, cost, doubt), &w.falls[len(w.falls)-1]
	if depth <= w.depth && (class == w.class || depth < 2 && f.Failing) {
		return
	}
	w.class, w.depth, f.Failing = class, depth, depth >= 2
	latest, usual := s.latest.of(class), s.usual.of(class)
	if w.Describe != nil {
		f.Code, f.Text = w.Describe(latest.recall(), usual.recall())
		return
	}
	if class == "" {
		f.Code = accuracyFell
		f.Text = fmt.Sprintf("the model was right on %s, where it is usually right on %s", percent(latest.recall()), percent(usual.recall()))
		return
	}
	f.Code = recallFell
	f.Text = fmt.Sprintf("the model found %d of %d rows of the class %s, where it usually finds %s", latest.right, latest.rows, strconv.Quote(class), percent(usual.recall()))
}

func (w *Watch) endFall(now int64) {
	f := &w.falls[len(w.falls)-1]
	f.Until, w.falling, w.fresh = max(now, f.Noticed, 1), false, 0
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
