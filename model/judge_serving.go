package model

import (
	"slices"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/watch"
	"github.com/hinge/hinge/solver"
)

// Serving says how the Model that serves has done, by the predictions that it made before their labels came.
type Serving struct {
	Version  uint64    `json:"model_version"` // as given to Serve; 0 while the Learner's own Models serve
	Tested   bool      `json:"tested"`        // on enough rows to be judged
	Metrics  Metrics   `json:"metrics"`
	Findings []Finding `json:"findings"`
}

// Finding is something that is wrong with predictions, or lately was.
type Finding struct {
	// Code is accuracy_fell, recall_fell, error_rose, many_alerts, learning_paused,
	// below_baseline, no_skill, model_cannot_score, labels_revised or, in a Fleet, key_failed.
	Code    string    `json:"code"`
	Failing bool      `json:"failing"` // and not just worth a warning
	Text    string    `json:"text"`    // what happened
	Since   time.Time `json:"since"`   // when the first of the rows behind it arrived

	// These are set for an event, such as a fall, which stays in the list for a while after it is over.
	Noticed time.Time `json:"noticed,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Version uint64    `json:"model_version,omitempty"` // as in Serving, at the time
}

// Serve tells the Learner that from a time on m answers users in place of the Learner's own Models, as a pinned one does.
// It then tests m on each row too, and State.Serving judges that. m must have a version. Nil means its own again.
func (l *Learner) Serve(m *Model, at time.Time) { l.judge.serving.change(m, nanoseconds(at)) }

// SetReplaying says whether the input that follows is being learned for a second time, as after a crash.
// The Models that predict it now never served, so State.Serving passes over it.
func (l *Learner) SetReplaying(replaying bool) { l.judge.serving.off = replaying }

// serving is the judge's record of the predictions that users got.
type serving struct {
	off     bool   // as in a replay, or in a Fit
	model   *Model // nil while the Learner's own serve, and just after a restore
	record  record // of that
	refusal string // why it last could not use a row
	watch   watch.Watch
}

func (s *serving) change(m *Model, at int64) {
	version := uint64(0)
	if s.model = m; m != nil {
		version = m.Version()
	}
	s.changeVersion(version, at)
}

func (s *serving) changeVersion(version uint64, at int64) {
	if version != s.watch.Version() {
		s.record, s.refusal = newRecord(recentRows), ""
		s.watch.ChangeModel(version, at)
	}
}

// guess adds what the serving Model says of the rows, unless that is the Learner's own.
func (s *serving) guess(g guesses, rows Rows, t solver.Task) {
	if s.model == nil {
		return
	}
	said := s.model.answer(rows, g.first, false).Predictions
	if said.Task != t {
		said.refuseAll(otherTask(said.Task, t))
	}
	g.noteServed(said)
	if bad := slices.Index(said.Status, BadRow); bad >= 0 {
		s.refusal = said.Reasons[bad]
	}
}

// observe passes over a prediction of a Model that no longer serves.
func (s *serving) observe(g *guess, label string, at int64, costs costs) {
	served, version := g.asServed()
	if !s.counts(version, at) {
		return
	}
	class := served.class
	if version != 0 {
		s.record.add(outcome{guess{class: class, majority: g.majority, repeat: g.repeat}, label})
	}
	s.watch.Add(watch.Outcome{Label: label, Right: class == label, Majority: g.majority == label, Repeat: g.repeat == label, Unscored: class == "", At: at}, costs.of)
}

// counts says whether a prediction of that version, whose label came at a time, is one that users got.
func (s *serving) counts(version uint64, at int64) bool {
	if s.off {
		s.watch.Skip(at)
	}
	return !s.off && version == s.watch.Version()
}

// describeServing takes the Metrics of the Learner's own Models.
func (j *judge) describeServing(own Metrics, labelKind Kind) Serving {
	state := Serving{Version: j.serving.watch.Version(), Metrics: own}
	if state.Version != 0 {
		state.Metrics = j.referee.metrics(j, true, labelKind)
	}
	j.spellCosts(labelKind)
	if state.Findings, state.Tested = j.findings(j, state.Metrics); state.Findings == nil {
		state.Findings = []Finding{}
	}
	return state
}

// findings completes those of the watch.
func (s *serving) findings(found []watch.Finding) (all []Finding) {
	for _, f := range found {
		if f.Code == watch.Unscored && s.refusal != "" {
			f.Text += ": " + s.refusal
		} else if f.Until == 0 && s.hasOtherClasses() {
			f.Text += "; none of the labels is among its classes, such as " + quote(s.model.summary.Classes[0])
		}
		all = append(all, Finding{f.Code, f.Failing, f.Text, instantOf(f.Since), instantOf(f.Noticed), instantOf(f.Until), f.Version})
	}
	return all
}

// hasOtherClasses says whether a Model that was given to Serve has met none of its classes as a label.
func (s *serving) hasOtherClasses() bool {
	return s.model != nil && s.model.classifies() && !slices.ContainsFunc(s.model.summary.Classes, s.record.hasLabel)
}

// instantOf undoes nanoseconds.
func instantOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

func (s *serving) code(c *codec.Coder) {
	codec.String(c, &s.refusal)
	if c.Reading() {
		s.record = newRecord(recentRows)
	}
	s.record.code(c)
	s.watch.Code(c)
}
