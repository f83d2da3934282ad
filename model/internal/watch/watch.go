// Package watch follows how a serving model does on labelled rows, and finds
// when it does worse than it used to, or no better than a baseline.
//
// It goes by rows and never by the clock, so a pause changes no finding.
package watch

import (
	"fmt"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

const (
	// Outcomes are counted in runs of so many rows, and judged as each run ends.
	runRows  = 25
	keptRuns = 200
	// keptFalls lets a reader that looks only now and then still hear of a fall that is over.
	keptFalls = 4
)

// Outcome says whose answers for a labelled row were right.
type Outcome struct {
	Label                   string
	Right, Majority, Repeat bool // the model's, and the baselines'
	Unscored                bool // the model could not use the row
	At                      int64
}

// Cost gives the cost of missing a class.
type Cost func(label string) float64

// Finding is something that is or was wrong. Its times are those of Outcomes.
type Finding struct {
	Code    string
	Failing bool
	Text    string // what happened
	Since   int64

	// These are for events, such as falls.
	Noticed, Until int64  // Until is 0 while it lasts
	Version        uint64 // as given to ChangeModel
	rows           int    // that it has lasted
}

// Watch is the record of the predictions that were served. The zero Watch is empty and ready.
type Watch struct {
	// Describe, if set, words a fall from the usual share of right answers to the latest, for rows that have no classes.
	Describe func(latest, usual float64) (code, text string)

	runs  []run // oldest first
	open  run   // not yet full
	fresh int   // how many of the runs came after the last fall or change of model
	own   int   // how many are of the model that serves now

	version   uint64
	revisions revisions

	falling bool      // the last of the falls lasts
	class   string    // whose recall it is of; "" for accuracy
	depth   float64   // the worst that it has been
	falls   []Finding // oldest first
}

// run is so many rows in a row.
type run struct {
	at      int64 // of its first
	fallen  bool  // it is part of a fall, and so not of the usual
	rows    int
	classes []tally
}

// tally counts the rows of one label.
type tally struct {
	label                                   string
	rows, right, majority, repeat, unscored int
}

func (t *tally) add(other tally) {
	t.rows, t.right, t.majority = t.rows+other.rows, t.right+other.right, t.majority+other.majority
	t.repeat, t.unscored = t.repeat+other.repeat, t.unscored+other.unscored
}

func (t tally) recall() float64 { return float64(t.right) / float64(t.rows) }

// variance is that of the number right.
func (t tally) variance() float64 { return float64(t.right) * (1 - t.recall()) }

// Add takes the next outcome.
func (w *Watch) Add(o Outcome, cost Cost) {
	w.revisions.slide()
	r := &w.open
	if r.rows == 0 {
		r.at = o.At
	}
	at := slices.IndexFunc(r.classes, func(t tally) bool { return t.label == o.Label })
	if at < 0 {
		at, r.classes = len(r.classes), append(r.classes, tally{label: o.Label})
	}
	r.classes[at].add(tally{"", 1, count(o.Right), count(o.Majority), count(o.Repeat), count(o.Unscored)})
	if r.rows++; r.rows < runRows {
		return
	}
	w.runs, w.open = append(w.runs[max(len(w.runs)+1-keptRuns, 0):], *r), run{}
	w.fresh, w.own = min(w.fresh+1, len(w.runs)), min(w.own+1, len(w.runs))
	if w.falling {
		w.followFall(o.At, cost)
	} else {
		w.seekFall(o.At, cost)
	}
}

// ChangeModel says that later outcomes are another model's. It is held to the same past, but owes nothing for a fall in it.
func (w *Watch) ChangeModel(version uint64, at int64) {
	if w.falling {
		w.endFall(at)
	}
	w.version, w.open, w.fresh, w.own = version, run{}, 0, 0
}

// Skip says that an outcome is unknown. A fall may have ended there, so it must be found anew.
func (w *Watch) Skip(at int64) {
	if w.falling {
		w.ChangeModel(w.version, at)
	}
}

// Rows returns how many outcomes of the serving model are known.
func (w *Watch) Rows() int { return w.own*runRows + w.open.rows }

// Version returns that of the last ChangeModel.
func (w *Watch) Version() uint64 { return w.version }

// Findings returns the latest events, and what is wrong with the serving model beside the baselines.
func (w *Watch) Findings(cost Cost) []Finding { return append(w.Events(), w.againstBaselines(cost)...) }

// Events returns the latest falls, and any flood of revisions.
func (w *Watch) Events() []Finding {
	findings := slices.Clone(w.falls)
	for i, f := range findings {
		findings[i].Text = fmt.Sprintf("in a stretch of %d labelled rows, at its worst, %s", f.rows, f.Text)
	}
	if w.revisions.last.Code != "" {
		findings = append(findings, w.revisions.last)
	}
	return findings
}

// sums are the tallies of some runs.
type sums struct {
	all     tally
	classes []tally
	places  map[string]int
}

func sum(runs []run) (s sums) {
	for i := range runs {
		s.add(&runs[i], 1)
	}
	return s
}

// add counts a run in, or with the sign −1 out.
func (s *sums) add(r *run, sign int) {
	const few = 8 // with no more classes, a search is quicker than a map
	for _, t := range r.classes {
		at := s.place(t.label)
		if at < 0 {
			at, s.classes = len(s.classes), append(s.classes, tally{label: t.label})
			if s.places == nil && at >= few {
				s.places = map[string]int{}
			}
			for i := len(s.places); s.places != nil && i <= at; i++ {
				s.places[s.classes[i].label] = i
			}
		}
		t = tally{"", sign * t.rows, sign * t.right, sign * t.majority, sign * t.repeat, sign * t.unscored}
		s.classes[at].add(t)
		s.all.add(t)
	}
}

func (s *sums) place(label string) int {
	if s.places == nil {
		return slices.IndexFunc(s.classes, func(t tally) bool { return t.label == label })
	}
	if at, known := s.places[label]; known {
		return at
	}
	return -1
}

// of returns a class's tally, or for "" that of all.
func (s *sums) of(class string) tally {
	if class == "" {
		return s.all
	}
	if at := s.place(class); at >= 0 {
		return s.classes[at]
	}
	return tally{}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Code stores the Watch, or reads it.
func (w *Watch) Code(c *codec.Coder) {
	codec.Slice(c, &w.runs, 4, codeRun)
	codeRun(c, &w.open)
	codec.Int(c, &w.fresh)
	codec.Int(c, &w.own)
	c.Bool(&w.falling)
	codec.String(c, &w.class)
	c.Float(&w.depth)
	codec.Slice(c, &w.falls, 8, codeFinding)
	codec.Int(c, &w.version)
	w.revisions.code(c)
	c.Check(0 <= w.fresh && w.fresh <= w.own && w.own <= len(w.runs) && (!w.falling || len(w.falls) > 0), "record of predictions")
}

func codeFinding(c *codec.Coder, f *Finding) {
	codec.String(c, &f.Code)
	codec.String(c, &f.Text)
	c.Bool(&f.Failing)
	codec.Int(c, &f.Version)
	codec.Int(c, &f.rows)
	for _, at := range []*int64{&f.Since, &f.Noticed, &f.Until} {
		codec.Int(c, at)
	}
}

func codeRun(c *codec.Coder, r *run) {
	codec.Int(c, &r.at)
	c.Bool(&r.fallen)
	codec.Int(c, &r.rows)
	codec.Slice(c, &r.classes, 6, func(c *codec.Coder, t *tally) {
		codec.String(c, &t.label)
		for _, n := range []*int{&t.rows, &t.right, &t.majority, &t.repeat, &t.unscored} {
			codec.Int(c, n)
			c.Check(0 <= *n && *n <= min(t.rows, runRows) && t.rows > 0, "run of predictions")
		}
	})
}
