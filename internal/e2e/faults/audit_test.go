//go:build unix

package faults

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hinge/hinge/solver"
)

// The promises that an audit can find broken.
const (
	predictedOnce = "each row is predicted once"
	routedOnce    = "each alert is stored once, on its subject"
	reproducible  = "each prediction follows from the model it names"
	rising        = "versions only rise"
	learnedOnce   = "each row is learned once, in order"
	sameOptimum   = "the optimum is that of an undisturbed run"
	exact         = "each member of a pool is the optimum on its window"
	weighted      = "a pool has its members, and those that serve share the weight"
	certified     = "each SVM has its own summary"
	noRejects     = "nothing is rejected"
	gapsReported  = "the trainer and the scorers report each loss of input once"
)

// findings holds, for each promise that was broken, the first instance.
type findings map[string]string

func (f findings) add(promise, format string, args ...any) {
	if f[promise] == "" {
		f[promise] = fmt.Sprintf(format, args...)
	}
}

func (f findings) expectNone(t *testing.T) {
	t.Helper()
	for promise, instance := range f {
		t.Errorf("broken: %s: %s", promise, instance)
	}
}

// audit holds the outputs against the inputs. It shares no logic with the stage.
func audit(e evidence) findings {
	f := findings{}
	f.checkPredictions(e)
	f.checkAlerts(e)
	f.checkVersions(e)
	if e.task != solver.Detect { // whose window only an undisturbed run can tell
		f.checkLearning(e)
	}
	f.checkPools(e)
	f.checkRejects(e)
	return f
}

func (f findings) checkRejects(e evidence) {
	gaps := map[string]int{}
	for _, r := range e.rejects {
		if r.Code == "gap" && e.cuts > 0 {
			gaps[r.Subject]++
		} else {
			f.add(noRejects, "%s: %s", r.Code, r.Reason)
		}
	}
	if gaps["hinge.train"] != e.cuts || gaps["hinge.score"] != e.cuts {
		f.add(gapsReported, "the input was cut short %d times, and the gaps are %v", e.cuts, gaps)
	}
}

func (f findings) checkPredictions(e evidence) {
	times, deciders := map[int64]int{}, map[uint64]func(row) float64{}
	for version, m := range e.models {
		deciders[version] = scorer(m)
	}
	for _, p := range e.predictions {
		times[p.ID]++
		input, sent := e.scored[p.ID]
		decide := deciders[p.Version]
		switch {
		case !sent:
			f.add(predictedOnce, "row %d was never sent", p.ID)
		case decide == nil || p.Status != "ok":
			f.add(reproducible, "%+v has no model", p)
		default:
			if want, given := e.models[p.Version][0].scale.gives(decide(input), p); !given {
				f.add(reproducible, "%+v should have the score or the number %g", p, want)
			}
		}
	}
	for id := range e.scored {
		if times[id] != 1 {
			f.add(predictedOnce, "row %d was predicted %d times", id, times[id])
		}
	}
}

func (f findings) checkAlerts(e evidence) {
	owed := map[alert]int{}
	for _, p := range e.predictions {
		if e.routes && p.Prediction == 1 {
			owed[alert{p, fmt.Sprint("alerts.1.", p.Version)}]++
		}
	}
	for _, a := range e.alerts {
		owed[a]--
	}
	for a, n := range owed {
		if n != 0 {
			f.add(routedOnce, "%+v is stored %+d times too often", a, -n)
		}
	}
}

func (f findings) checkVersions(e evidence) {
	for i := 1; i < len(e.announced); i++ {
		if e.announced[i] <= e.announced[i-1] {
			f.add(rising, "version %d was announced after %d", e.announced[i], e.announced[i-1])
		}
	}
	// The rows of a version come together, one for each of its SVMs.
	var last summary
	left, versions := e.summaries, 0
	for ; len(left) > 0; versions++ {
		now := left[0]
		if now.Version <= last.Version || now.RowsSeen < last.RowsSeen {
			f.add(rising, "summary %+v follows %+v", now, last)
		}
		svms := e.models[now.Version]
		for i, s := range svms {
			want := summary{now.Version, s.seen, s.name, s.weight, s.objective}
			if s.name == "" {
				want.Weight = 0 // there is no such column
			}
			if i >= len(left) || left[i] != want {
				f.add(certified, "summaries lack %+v in its place", want)
			}
		}
		last, left = now, left[min(max(len(svms), 1), len(left)):]
	}
	if versions != len(e.models) {
		f.add(rising, "%d models have %d summaries", len(e.models), versions)
	}
}

// windowAfter returns the window of so many rows at most, once so many have been seen.
func (e evidence) windowAfter(seen, size int) []row {
	seen = min(seen, len(e.learned))
	return e.learned[max(seen-size, 0):seen]
}

// checkLearning looks at every model, since a row that was lost or repeated
// shifts the position of each later one.
func (f findings) checkLearning(e evidence) {
	for version, svms := range e.models {
		for i, s := range svms {
			for _, v := range s.vectors {
				if v.position < s.seen-e.expected[i].window || v.position >= min(s.seen, len(e.learned)) || e.learned[v.position] != v.row {
					f.add(learnedOnce, "model %d %s, after %d rows, has %+v", version, s.name, s.seen, v)
				}
			}
		}
	}
	for i, s := range e.lastModel() {
		if s.seen != len(e.learned) {
			f.add(learnedOnce, "%d rows were learned of %d", s.seen, len(e.learned))
		}
		if want := e.windowAfter(len(e.learned), e.expected[i].window); !slices.Equal(e.windows[i], want) {
			f.add(learnedOnce, "the final window %s, of %d rows, is not the last %d", s.name, len(e.windows[i]), len(want))
		}
	}
}

// checkPools holds each member of every pool to the optimum for its own stored scaling, which includes its relevance.
func (f findings) checkPools(e evidence) {
	const tolerance = 2e-3 // the solver's, and as much again for its float32
	if e.expected[0].name == "" {
		return
	}
	for version, members := range e.models {
		total := 0.0
		for i, s := range members {
			want := e.expected[i]
			if total += s.weight; s.name != want.name || s.weight < 0 || want.shadow && s.weight != 0 {
				f.add(weighted, "model %d has %s, of weight %g, in the place of %+v", version, s.name, s.weight, want)
			}
			if off := s.violation(e.windowAfter(s.seen, want.window)); s.converged && !(off <= tolerance) {
				f.add(exact, "%s of model %d is off by %g", s.name, version, off)
			}
		}
		if len(members) != len(e.expected) || math.Abs(total-1) > 1e-9 {
			f.add(weighted, "model %d has %d members, whose weights sum to %g", version, len(members), total)
		}
	}
}

func (e evidence) lastModel() []svm { return e.models[slices.Max(e.announced)] }

// compare adds where a run's end differs from that of an undisturbed one. A pool's
// weights may: they rest on which models were there to predict.
func (f findings) compare(e, calm evidence) findings {
	for i, got := range e.lastModel() {
		want := calm.lastModel()[i]
		if !slices.Equal(e.windows[i], calm.windows[i]) {
			f.add(learnedOnce, "the final window %s is not that of the undisturbed run", got.name)
		}
		if got.seen != want.seen {
			f.add(learnedOnce, "%d rows were seen, and %d in the undisturbed run", got.seen, want.seen)
		}
		if !got.converged {
			f.add(sameOptimum, "the last model %s has not converged", got.name)
		}
		if e.expected[i].relevance { // it rests on solved models, so two runs agree only roughly; checkPools holds it to its own
			continue
		}
		if math.Abs(got.objective/want.objective-1) > 1e-5 {
			f.add(sameOptimum, "the objective %s is %g, not %g", got.name, got.objective, want.objective)
		}
		decide, calmly := got.decider(), want.decider()
		for _, r := range calm.windows[i] {
			if math.Abs(decide(r)-calmly(r)) > 0.05 {
				f.add(sameOptimum, "the decision %s for %+v is %g, not %g", got.name, r, decide(r), calmly(r))
			}
		}
	}
	return f
}
