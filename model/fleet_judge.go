package model

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/solver"
)

// fleetJudge judges the predictions that users got, whichever Model made them. Keys are
// updated side by side, so it gathers their outcomes, and takes them in the order of the rows.
type fleetJudge struct {
	*judge
	untold    []told
	alerted   map[*keyed]bool // the keys of those that tellAtOnce gathered
	order     uint64
	replaying bool
	others    func(*KeyedRows) Predictions // as given to Serve
	failures  []Finding                    // the last few of single keys, which the stage keeps as incidents
}

// told is a row's outcome.
type told struct {
	guess
	label string
	key   *keyed // nil if it was turned away
	from  *delivery
	order uint64
}

// keptUntold is the most outcomes that a fleetJudge keeps room for, so that one large batch does not cost memory for good.
const keptUntold = 2048

// keyPinned is the servedVersion of a guess by a Model that was pinned for its key alone.
const keyPinned = math.MaxInt64

// Serve is Learner.Serve for a Fleet. From a time on, others predicts the rows that the Fleet's own Models do not
// answer, and gives every other row the Version 0. It may be nil. Unless version is 0, it answers for all keys, and is that.
func (f *Fleet) Serve(version uint64, others func(*KeyedRows) Predictions, at time.Time) {
	if version != f.served.serving.watch.Version() {
		f.settleAll()
		f.changes.unsaved = true
	}
	f.served.others = others
	f.served.serving.changeVersion(version, nanoseconds(at))
}

// SetReplaying is Learner.SetReplaying.
func (f *Fleet) SetReplaying(replaying bool) { f.served.replaying = replaying }

// guess returns what the shared Model says of each row, and what any that was given to Serve does.
func (f *Fleet) guess(rows part) []guess {
	list := f.shared.guess(rows.Rows, 0).list
	if list == nil {
		list = make([]guess, rows.Len)
	}
	if f.served.others == nil {
		return list
	}
	said := f.served.others(rows.ByKey(f.shared.spec.Columns.Key))
	if t := f.shared.spec.Task; said.Answers != nil && said.Task != t {
		said.refuseAll(otherTask(said.Task, t))
	}
	for i, answer := range said.Answers {
		if answer.Version == 0 {
			continue
		}
		if list[i].noteServed(&said, i, cmp.Or(f.served.serving.watch.Version(), keyPinned)); said.Class[i] < 0 {
			f.served.serving.refusal = said.Reasons[i]
		}
	}
	return list
}

// guessByKey adds what the keys' own Models say of rows that will wait for their labels.
func (f *Fleet) guessByKey(rows part, guesses []guess, at time.Time) {
	var keys []*keyed
	places := map[*keyed][]int32{}
	f.keys.mu.Lock()
	for place := range rows.Len {
		k := f.keys.byName[rows.keyOf(place)]
		if k == nil {
			continue
		}
		if f.keys.touch(k, at); f.config.Idle > 0 {
			f.changes.unsavedKeys[k.name] = true
		}
		if places[k] == nil && k.learner.model != nil {
			keys = append(keys, k)
		}
		places[k] = append(places[k], int32(place))
	}
	f.keys.mu.Unlock()
	cores.InTurns(len(keys), func(i int) {
		k := keys[i]
		k.visit(func(l *Learner) {
			said := l.guess(rows.pick(places[k]), 0).list
			for j, place := range places[k] {
				details := guesses[place].detail()
				details.own, details.ownServes = &said[j], k.own
			}
		})
	})
}

// ofKey returns the guess that a key's own Model made, or nil, and whether that Model was serving. g may be nil.
func (g *guess) ofKey() (own *guess, serves bool) {
	if g == nil || g.details == nil {
		return nil, false
	}
	return g.own, g.ownServes
}

// told returns the row's outcome, with the guess of its key's own Model if that served.
func (p *pendingRow) told(k *keyed, own *guess, serves bool) told {
	t := told{label: p.label, key: k, from: p.from, order: p.order}
	if serves {
		t.guess = *own
	} else if p.guess != nil {
		t.guess = *p.guess
	}
	switch g := p.guess; {
	case g == nil || g.details == nil || g.servedVersion == 0:
	case g.servedVersion == keyPinned:
		t.takeServed(g)
		t.guess, _ = t.asServed()
	default:
		t.takeServed(g)
	}
	return t
}

// takeServed gives an outcome's guess what another has of a Model that served in place of the Fleet's own.
func (t *told) takeServed(from *guess) {
	own := t.details
	t.details = &details{servedVersion: from.servedVersion, served: from.served}
	if own != nil && own.estimates != nil && from.estimates != nil {
		t.estimates = new(*own.estimates)
		t.estimates.served = from.estimates.served
	}
}

// tellAtOnce gathers a detector's alerts before their rows wait out the delay, or a key that fell silent would hide its last ones.
func (f *Fleet) tellAtOnce(arrivals []arrival, at time.Time) {
	from := &delivery{at: at, replayed: f.served.replaying}
	f.keys.mu.Lock()
	defer f.keys.mu.Unlock()
	if f.served.alerted == nil {
		f.served.alerted = map[*keyed]bool{}
	}
	for _, a := range arrivals {
		p := pendingRow{label: noLabel, guess: a.guess, from: from, order: f.served.next()}
		own, serves := a.guess.ofKey()
		k := f.keys.byName[a.id.owner]
		if f.served.untold = append(f.served.untold, p.told(k, own, serves)); k != nil {
			f.served.alerted[k] = true
		}
	}
}

func (j *fleetJudge) next() uint64 {
	j.order++
	return j.order
}

// tell judges the outcomes that have been gathered.
func (j *fleetJudge) tell(labelKind Kind) {
	j.spellCosts(labelKind)
	slices.SortFunc(j.untold, func(a, b told) int { return cmp.Compare(a.order, b.order) })
	for i := range j.untold {
		t := &j.untold[i]
		if t.from.told {
			continue
		}
		j.serving.off = t.from.replayed
		j.observe(&t.guess, t.label, nanoseconds(t.from.at))
		if t.key == nil || t.class == "" || t.from.replayed {
			continue
		}
		served, _ := t.asServed()
		right, baseline := j.hits(&served, t.label)
		t.key.standing.addErrors(&served, t.label)
		// A burst of alerts is a detector at work, and no failure.
		if t.key.standing.add(right, baseline, nanoseconds(t.from.at)) && j.task != solver.Detect {
			j.noteFailure(t.key, t.from.at)
		}
	}
	clear(j.untold)
	j.untold = j.untold[:0]
	if cap(j.untold) > keptUntold {
		j.untold = nil
	}
}

// noteFailure makes an event of a key's steep fall, since a model that learns wrong labels soon looks right again.
func (j *fleetJudge) noteFailure(k *keyed, at time.Time) {
	const kept = 3
	j.failures = append(slices.Clone(j.failures[max(len(j.failures)+1-kept, 0):]), Finding{
		Code: "key_failed", Text: "for the key " + quote(k.name) + ", " + k.standing.trouble(j.task, false),
		Since: instantOf(k.standing.marks[0]).UTC(), Noticed: at.UTC(), Until: at.UTC(), Version: j.serving.watch.Version(),
	})
}
