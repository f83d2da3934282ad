package model

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// keyStanding is how a key's latest rows were predicted, in a few words: a Learner's watch would be larger than its window.
type keyStanding struct {
	tested          int    // up to standingRows
	right, majority uint64 // a bit for each, the newest lowest: the prediction's, and that of naming the commonest class
	// These fade, and are of the rows before the latest fallRows.
	usualRows, usualRight float64

	// A mark is the time of every fallRows-th row, so the older is from before the latest fallRows.
	marks     [2]int64
	sinceMark int
	failed    bool // its fall is steep, or was and is not yet over

	mae, meanMAE float64 // of a regression and of its baseline; they fade over about standingRows
}

const (
	standingRows, fallRows = 64, 32
	usualFading            = 1 - 1.0/500
	// A fall must be this deep, against at least so many earlier rows.
	leastFall, leastUsualRows = 0.3, 50
	// fallEvidence is the log-likelihood ratio that it needs. Chance passes that about once in ten million times, and there are many keys.
	fallEvidence = 14
	// failureEvidence is that of a steep one, such as from 70% right to none.
	failureEvidence = 35
	// behindRows more of the latest must be right by the commonest class than by the Model, for that to be no chance.
	behindRows = 24
)

// add reports whether a steep fall has just shown.
func (s *keyStanding) add(right, majority bool, at int64) (fails bool) {
	if s.sinceMark == 0 {
		s.marks = [2]int64{cmp.Or(s.marks[1], at), at}
	}
	s.sinceMark = (s.sinceMark + 1) % fallRows
	if s.tested >= fallRows {
		s.usualRows, s.usualRight = s.usualRows*usualFading+1, s.usualRight*usualFading+float64(s.right>>(fallRows-1)&1)
	}
	s.tested = min(s.tested+1, standingRows)
	s.right, s.majority = s.right<<1|uint64(oneIf(right)), s.majority<<1|uint64(oneIf(majority))
	evidence := s.evidence()
	fails = !s.failed && evidence >= failureEvidence
	s.failed = fails || s.failed && evidence >= fallEvidence
	return fails
}

// addErrors comes before add. It does nothing but for a regression.
func (s *keyStanding) addErrors(g *guess, label string) {
	if g.class != "" && g.details != nil && g.estimates != nil {
		miss, rows := g.estimates.missOf(g.estimates.said, numberOf(label)), float64(min(s.tested+1, standingRows))
		s.mae, s.meanMAE = s.mae+(math.Abs(miss.model)-s.mae)/rows, s.meanMAE+(math.Abs(miss.mean)-s.meanMAE)/rows
	}
}

func (s *keyStanding) rates() (right int, usual float64) {
	return bits.OnesCount32(uint32(s.right)), (s.usualRight + 1) / (s.usualRows + 2)
}

// evidence is that for a fall, or 0 if there is none deep enough.
func (s *keyStanding) evidence() float64 {
	right, usual := s.rates()
	if now := float64(right) / fallRows; s.usualRows >= leastUsualRows && now <= usual-leastFall {
		return fallRows * divergence(now, usual)
	}
	return 0
}

// trouble says what is wrong with the predictions, or nothing. With costs, a Model is meant to be less often right than the commonest class.
func (s *keyStanding) trouble(t solver.Task, byAccuracy bool) string {
	switch right, usual := s.rates(); {
	case s.evidence() < fallEvidence:
	case t == solver.Detect:
		return fmt.Sprintf("%d of its last %d rows were flagged, and before %.1f%%", fallRows-right, fallRows, 100*(1-usual))
	case t == solver.Regress:
		return fmt.Sprintf("%d of its last %d labels lay far outside their intervals, and before %.1f%%", fallRows-right, fallRows, 100*(1-usual))
	default:
		return fmt.Sprintf("it was right on %d of its last %d labelled rows, and before on %.0f%%", right, fallRows, 100*usual)
	}
	if right, majority := bits.OnesCount64(s.right), bits.OnesCount64(s.majority); byAccuracy && majority-right >= behindRows {
		return fmt.Sprintf("it was right on %d of its last %d labelled rows, and always naming the commonest class on %d", right, s.tested, majority)
	}
	return ""
}

// divergence is Kullback and Leibler's, of a share that was seen from a higher one that was expected.
func divergence(seen, expected float64) float64 {
	d := (1 - seen) * math.Log((1-seen)/(1-expected))
	if seen > 0 {
		d += seen * math.Log(seen/expected)
	}
	return d
}

func (k *keyed) trouble() string {
	if k.problem != "" {
		return k.problem
	}
	l := k.learner
	return cmp.Or(l.pause(), k.standing.trouble(l.spec.Task, l.judge.rule == nil || l.isPool() && !l.spec.Decision.overrulesVote()))
}

func (s *keyStanding) code(c *codec.Coder) {
	right, majority := int64(s.right), int64(s.majority)
	codeInts(c, &s.tested, &s.sinceMark)
	codeInts(c, &right, &majority, &s.marks[0], &s.marks[1])
	c.Bool(&s.failed)
	codeFloats(c, &s.usualRows, &s.usualRight)
	if c.Reading() {
		s.right, s.majority = uint64(right), uint64(majority)
	}
	c.Check(0 <= s.tested && s.tested <= standingRows && 0 <= s.usualRight && s.usualRight <= s.usualRows && finite(s.usualRows), "record of predictions")
}
