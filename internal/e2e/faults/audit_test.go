//go:build unix

package faults

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
)

// The promises that an audit can find broken.
const (
	predictedOnce = "each row is predicted once"
	routedOnce    = "each alert is stored once, on its subject"
	reproducible  = "each prediction follows from the model it names"
	rising        = "versions only rise"
	learnedOnce   = "each row is learned once, in order"
	sameOptimum   = "the optimum is that of an undisturbed run"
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
	f.checkLearning(e)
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
		deciders[version] = decider(m)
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
			// The score is that of the predicted class, and class 0 is the first.
			if want := decide(input) * float64(1-2*p.Prediction); p.Score < 0 || math.Abs(p.Score-want) > 1e-3 {
				f.add(reproducible, "%+v should have the score %g", p, want)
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

// decider returns a model's decision function, from the textbook formula in float64.
func decider(m *model.Model) func(row) float64 {
	vectors, features, s := supportOf(m), m.Features(), m.Summary()
	return func(r row) float64 {
		sum := s.Pairs[0].Bias
		for _, v := range vectors {
			dx, dy := (r.X-v.X)*features[0].Scaling.Factor, (r.Y-v.Y)*features[1].Scaling.Factor
			sum += v.weight * math.Exp(-s.Gamma*(dx*dx+dy*dy))
		}
		return sum
	}
}

func (f findings) checkVersions(e evidence) {
	for i := 1; i < len(e.announced); i++ {
		if e.announced[i] <= e.announced[i-1] {
			f.add(rising, "version %d was announced after %d", e.announced[i], e.announced[i-1])
		}
	}
	for i := 1; i < len(e.summaries); i++ {
		if now, before := e.summaries[i], e.summaries[i-1]; now.Version <= before.Version || now.RowsSeen < before.RowsSeen {
			f.add(rising, "summary %+v follows %+v", now, before)
		}
	}
	if len(e.summaries) != len(e.models) {
		f.add(rising, "%d models have %d summaries", len(e.models), len(e.summaries))
	}
}

// checkLearning looks at every model, since a row that was lost or repeated
// shifts the position of each later one.
func (f findings) checkLearning(e evidence) {
	for version, m := range e.models {
		seen := int(m.Summary().RowsSeen)
		for _, v := range supportOf(m) {
			if v.position < seen-windowRows || v.position >= min(seen, len(e.learned)) || e.learned[v.position] != v.row {
				f.add(learnedOnce, "model %d, after %d rows, has %+v", version, seen, v)
			}
		}
	}
	if seen := e.lastModel().Summary().RowsSeen; int(seen) != len(e.learned) {
		f.add(learnedOnce, "%d rows were learned of %d", seen, len(e.learned))
	}
	if want := e.learned[max(0, len(e.learned)-windowRows):]; !slices.Equal(e.window, want) {
		f.add(learnedOnce, "the final window, of %d rows, is not the last %d", len(e.window), len(want))
	}
}

func (e evidence) lastModel() *model.Model { return e.models[slices.Max(e.announced)] }

// compare adds where a run's end differs from that of an undisturbed one.
func (f findings) compare(e, calm evidence) findings {
	if !slices.Equal(e.window, calm.window) {
		f.add(learnedOnce, "the final window is not that of the undisturbed run")
	}
	got, want := e.lastModel().Summary(), calm.lastModel().Summary()
	if !got.Converged || math.Abs(got.Objective/want.Objective-1) > 1e-5 {
		f.add(sameOptimum, "the objective is %g, not %g", got.Objective, want.Objective)
	}
	decide, calmly := decider(e.lastModel()), decider(calm.lastModel())
	for _, r := range calm.window {
		if math.Abs(decide(r)-calmly(r)) > 0.05 {
			f.add(sameOptimum, "the decision for %+v is %g, not %g", r, decide(r), calmly(r))
		}
	}
	return f
}

func TestAuditFindsDoctoredEvidence(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, routing), newSource(1, 0)
	s.addWorker()
	for n := 1; n <= 3; n++ {
		s.sendRows("train", data.rows(200))
		s.awaitModel(200 * n)
		s.sendRows("score", data.rows(10))
		s.awaitScored()
	}
	honest := s.finish()
	audit(honest).compare(honest, honest).expectNone(t)
	for name, c := range map[string]struct {
		doctor func(*evidence)
		broken string
	}{
		"a lost prediction":   {func(e *evidence) { e.predictions = e.predictions[1:] }, predictedOnce},
		"a lost alert":        {func(e *evidence) { e.alerts = e.alerts[1:] }, routedOnce},
		"a repeated alert":    {func(e *evidence) { e.alerts = append(e.alerts, e.alerts[0]) }, routedOnce},
		"the wrong subject":   {func(e *evidence) { e.alerts[0].subject += "0" }, routedOnce},
		"the wrong version":   {func(e *evidence) { e.predictions[0].Version++ }, reproducible},
		"the wrong class":     {func(e *evidence) { e.predictions[0].Prediction ^= 1 }, reproducible},
		"a late summary":      {func(e *evidence) { slices.Reverse(e.summaries) }, rising},
		"an early row lost":   {func(e *evidence) { e.learned = slices.Insert(e.learned, 0, row{}) }, learnedOnce},
		"a row not in window": {func(e *evidence) { e.window = e.window[1:] }, learnedOnce},
		"a stale last model":  {func(e *evidence) { e.models[3] = e.models[2] }, sameOptimum},
		"a reject":            {func(e *evidence) { e.rejects = []reject{{Code: "gap"}} }, noRejects},
		"a silent loss":       {func(e *evidence) { e.cuts++ }, gapsReported},
	} {
		e := honest
		e.predictions, e.summaries = slices.Clone(e.predictions), slices.Clone(e.summaries)
		e.alerts = slices.Clone(e.alerts)
		e.learned, e.models = slices.Clone(e.learned), maps.Clone(e.models)
		c.doctor(&e)
		if f := audit(e).compare(e, honest); f[c.broken] == "" {
			t.Errorf("%s: the audit found only: %s", name, strings.Join(slices.Collect(maps.Keys(f)), "; "))
		}
	}
}
