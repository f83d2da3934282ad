package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// guess is what was said of a row when its features arrived.
type guess struct {
	class            string // "" if there was no prediction
	score            float64
	majority, repeat string   // the baselines' answers
	members          []string // in a pool, the class that each said; "" if none
	*details                  // nil in most stages
}

// details are the parts of a guess that only some settings need.
type details struct {
	vote   string       // if costs or a threshold overruled it
	scores []classScore // with costs, of over two classes

	estimates *estimates // of a regression

	// If another Model than the Learner's own was serving: its version, and its prediction, which is "" for a BadRow.
	servedVersion uint64
	served        string

	// In a Fleet the guess is the shared Model's. These are of the key's own Model, while the row waits for its label.
	own       *guess
	ownServes bool
}

type classScore struct {
	class string
	score float64
}

// detail returns the guess's details, to be filled in.
func (g *guess) detail() *details {
	if g.details == nil {
		g.details = new(details)
	}
	return g.details
}

// estimate returns a regression's part of the guess, to be filled in.
func (g *guess) estimate() *estimates {
	if g.detail().estimates == nil {
		g.estimates = new(estimates)
	}
	return g.estimates
}

// asServed returns the guess that users got, and the version that made it if that was not the Learner's own.
func (g *guess) asServed() (served guess, version uint64) {
	if g.details == nil || g.servedVersion == 0 {
		return *g, 0
	}
	served = guess{class: g.served, score: g.score, majority: g.majority, repeat: g.repeat, members: g.members}
	if e := g.estimates; e != nil {
		*served.estimate() = estimates{said: e.served, mean: e.mean, last: e.last}
	}
	return served, g.servedVersion
}

// noteServed takes what a Model that serves in place of the Learner's own said of a row.
func (g *guess) noteServed(said *Predictions, row int, version uint64) {
	if g.detail().servedVersion = version; said.Class[row] < 0 {
		return
	}
	if g.served = said.Classes[said.Class[row]]; said.Value != nil {
		g.estimate().served = estimateOf(said, row)
	}
}

// regroup keeps what the members said, as judge.regroup keeps their records.
func (g *guess) regroup(sources []int) {
	if g.members != nil {
		g.members = regrouped(g.members, sources, "")
	}
	if g.details != nil && g.estimates != nil && g.estimates.members != nil {
		g.estimates.members = regrouped(g.estimates.members, sources, math.NaN())
	}
}

func (g *guess) voted() string {
	if g.details != nil && g.vote != "" {
		return g.vote
	}
	return g.class
}

func (g *guess) scoreOf(class string) (score float64, known bool) {
	if g.details == nil {
		return 0, false
	}
	at := slices.IndexFunc(g.scores, func(s classScore) bool { return s.class == class })
	if at < 0 {
		return 0, false
	}
	return g.scores[at].score, true
}

// bytes estimates the memory that a guess points to.
func (g *guess) bytes() int64 {
	const guessBytes, detailBytes, scoreBytes, estimateBytes = 96, 80, 24, 96
	size := textBytes * len(g.members)
	if g.details != nil {
		size += detailBytes + scoreBytes*len(g.scores)
	}
	if g.details != nil && g.estimates != nil {
		size += estimateBytes + 8*len(g.estimates.members)
	}
	if g.details != nil && g.own != nil {
		size += guessBytes + int(g.own.bytes())
	}
	return int64(size)
}

// guesses are those for a batch's rows from first on.
type guesses struct {
	first int
	list  []guess
}

// guesses sets the baselines' answers beside a Model's, for a batch's rows from first on.
func (j *judge) guesses(a answer, first int, majority string) guesses {
	list, k := make([]guess, len(a.Class)), len(a.Classes)
	for i, class := range a.Class {
		if class < 0 {
			continue
		}
		g := &list[i]
		*g = guess{class: a.Classes[class], score: a.Score[i], majority: majority, repeat: j.lastLabel}
		j.annotate(g, &a.Predictions, i)
		if a.votes != nil && a.votes[i] != class {
			g.detail().vote = a.Classes[a.votes[i]]
		}
		if j.costs != nil && a.scores != nil && k > 2 {
			g.detail().scores = make([]classScore, k)
			for c, name := range a.Classes {
				g.scores[c] = classScore{name, a.scores[i*k+c]}
			}
		}
	}
	return guesses{first, list}
}

// note takes what one of a pool's members said of the rows.
func (g guesses) note(member, members int, said Predictions) {
	if said.Value != nil {
		g.noteValues(member, members, said.Value)
		return
	}
	if len(g.list) > 0 && g.list[0].members == nil {
		all := make([]string, len(g.list)*members)
		for i := range g.list {
			g.list[i].members = all[i*members:][:members:members]
		}
	}
	for i, class := range said.Class {
		if class >= 0 {
			g.list[i].members[member] = said.Classes[class]
		}
	}
}

func (g guesses) noteValues(member, members int, values []float64) {
	for i, value := range values {
		if g.list[i].class == "" {
			continue
		}
		e := g.list[i].estimates
		if e.members == nil {
			e.members = slices.Repeat([]float64{math.NaN()}, members)
		}
		e.members[member] = value
	}
}

// noteServed is guess.noteServed for each row.
func (g guesses) noteServed(said Predictions) {
	for i := range said.Class {
		g.list[i].noteServed(&said, i, said.Version)
	}
}

// attach gives each of the batch's rows its guess, if it has one.
func (g guesses) attach(arrivals []arrival) {
	for n := range arrivals {
		if i := arrivals[n].place - g.first; i >= 0 && i < len(g.list) && g.list[i].class != "" {
			arrivals[n].guess = &g.list[i]
		}
	}
}

func (g *guess) code(c *codec.Coder) {
	codeStrings(c, &g.class, &g.majority, &g.repeat)
	c.Float(&g.score)
	c.Check(!math.IsInf(g.score, 0), "score")
	if c.Version() == 1 || !codeOptional(c, &g.details) {
		return
	}
	codeStrings(c, &g.vote, &g.served)
	codec.Int(c, &g.servedVersion)
	codec.Slice(c, &g.scores, 9, func(c *codec.Coder, s *classScore) {
		codeClass(c, &s.class)
		c.Float(&s.score)
		c.Check(finite(s.score), "score")
	})
	if c.Version() >= taskVersion && codeOptional(c, &g.estimates) {
		g.estimates.code(c)
	}
}

// codeWaiting covers all that the guess of a waiting row has. It takes the number of members.
func (g *guess) codeWaiting(c *codec.Coder, members int) {
	g.code(c)
	g.codeMembers(c, members)
	g.codeOwn(c, members)
}

// codeMembers takes how many there are. Version 1 of the checkpoint has no pools.
func (g *guess) codeMembers(c *codec.Coder, members int) {
	if c.Version() != 1 {
		codec.Slice(c, &g.members, 1, codeClass)
		c.Check(g.members == nil || len(g.members) == members, "number of members")
	}
}

// codeOwn covers what a key's own Model said.
func (g *guess) codeOwn(c *codec.Coder, members int) {
	if c.Version() >= keyedVersion && g.details != nil && codeOptional(c, &g.own) {
		c.Bool(&g.ownServes)
		g.own.code(c)
		g.own.codeMembers(c, members)
	}
}

// each yields the guess, and that of a key's own Model.
func (g *guess) each(yield func(*guess) bool) {
	if yield(g) && g.details != nil && g.own != nil {
		yield(g.own)
	}
}
