package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// oldModel is an age that is worth a note.
const oldModel = time.Hour

func (f Facts) untested() Finding {
	return Finding{
		Code: "untested", Level: Unknown, Headline: "The model is serving, but not yet tested",
		what: f.byTask("it is judged once 100 rows that it has predicted have their labels", "it is judged once the trainer has learned 100 rows that it has scored"),
	}
}

// modelFindings are those about the serving model and its training, but for incidents.
func (f Facts) modelFindings() []Finding {
	findings := f.lackFindings()
	if f.Head.Serving() == nil {
		return findings
	}
	if trainer := f.trainer(); trainer != nil {
		findings = f.learnerFindings(&trainer.Learner)
	}
	return slices.Concat(findings, f.pinFindings(), f.loadedFindings(), f.notes())
}

// lackFindings has one if there is no model, or no trainer.
func (f Facts) lackFindings() []Finding {
	switch serving, trainer := f.Head.Serving(), f.trainer(); {
	case serving == nil:
		return []Finding{{Code: "no_model", Level: Unknown, Headline: "No model yet", what: whyNoModel(trainer)}}
	case trainer != nil:
		return nil
	case serving.Uploaded && f.Head.Trained == nil:
		return []Finding{{
			Code: "untested", Level: Unknown, Headline: "The model is serving, but not tested",
			what: f.byTask("only a trainer sees labels", "only a trainer judges it"), remedy: "to have it judged, start a worker with the train role",
		}}
	default:
		return []Finding{{
			Code: "no_trainer", Level: Warning, Headline: "No trainer answers",
			what: fmt.Sprintf("version %d keeps serving, but is neither judged nor updated", serving.Version), remedy: "start a worker with the train role",
		}}
	}
}

func whyNoModel(t *roster.Trainer) string {
	switch {
	case t == nil:
		return "No trainer answers. Start a worker with the train role, or upload a model with `hinge model put`."
	case t.Learner.RowsSeen == 0 && t.Learner.WaitingRows > 0:
		return fmt.Sprintf("No label has arrived yet. Rows that wait for one: %s.", humanize.Comma(int64(t.Learner.WaitingRows)))
	case t.Learner.RowsSeen == 0 && t.Learner.Task == solver.Detect:
		return "No row has been learned. Send some to score or, if detect.learn_scored is off, to train."
	case t.Learner.RowsSeen == 0:
		return "No labelled row has been learned. Send some with `hinge send FILE --to train`."
	}
	return cmp.Or(t.Learner.Problem, "the first one is being trained")
}

var skillFindings = map[string]struct{ headline, remedy string }{
	"model_cannot_score": {"The model cannot use the rows", "serve a model that was trained on these columns"},
	"below_baseline":     {"The model does worse than a baseline", "check the labels and the features, and try settings with `hinge backtest`"},
	"many_alerts":        {"Many rows are flagged", "look into the alerts; if the rows are normal, hinge learns them within detect.adapt_after rows, or at once on train"},
	"learning_paused":    {"Learning is paused", "look into the alerts; if the change is no fault, send rows of it to train, which are learned at once"},
	"no_skill": {"The model does no better than a baseline",
		"check that the features still vary; for a rare class set decision.costs with pool: auto, and try it with `hinge backtest`"},
}

func (f Facts) learnerFindings(l *model.State) (findings []Finding) {
	for _, found := range l.Serving.Findings {
		if about, known := skillFindings[found.Code]; known && f.hasServingModel(l.Serving) {
			if found.Code == "no_skill" && l.Task == solver.Regress {
				about.remedy = "check that the features still vary, and try pool: auto with `hinge backtest`"
			}
			if f.Head.Pinned != nil && found.Code != "learning_paused" {
				about.remedy = fmt.Sprintf("version %d is pinned; if the rows are right, serve the newest model with `hinge model unpin`", f.Head.Pinned.Version)
			}
			findings = append(findings, Finding{Code: found.Code, Level: levelOf(found), Headline: about.headline, what: found.Text, remedy: about.remedy})
		}
	}
	if l.Problem != "" && l.RowsSeen > 0 {
		findings = append(findings, Finding{Code: "not_updated", Level: Warning, Headline: "The model is not being updated", what: l.Problem})
	}
	if !l.Serving.Tested || !f.hasServingModel(l.Serving) {
		findings = append(findings, f.untested())
	}
	return findings
}

// hasServingModel is false from a pin or an unpin until the trainer's next input, while its record is of another model.
func (f Facts) hasServingModel(record model.Serving) bool { return record.Version == f.Head.Chosen() }

// pinFindings has one if a worker lacks the pinned version.
func (f Facts) pinFindings() []Finding {
	for _, e := range f.evidence() {
		if pinned := f.Head.Pinned; pinned != nil && e.Model != pinned.Version {
			return []Finding{{
				Code: "pin_not_loaded", Level: Warning, Headline: fmt.Sprintf("Version %d is pinned, but not loaded", pinned.Version),
				what: fmt.Sprintf("a worker still has version %d", e.Model), remedy: "if this lasts, see that worker's log",
			}}
		}
	}
	return nil
}

// loadedFindings are about the model that the workers have.
func (f Facts) loadedFindings() (findings []Finding) {
	var unconverged, members string
	var undecided bool
	for _, e := range f.evidence() {
		unconverged, undecided = cmp.Or(unconverged, e.Unconverged), undecided || e.Undecided
		members = cmp.Or(members, sentences(e.MemberTroubles...))
	}
	if serving := f.Head.Serving(); serving != nil && len(f.evidence()) > 0 && serving.Task != f.task() {
		findings = append(findings, Finding{
			Code: "wrong_task", Level: Failing, Headline: "The model is one for another task",
			what:   fmt.Sprintf("version %d is for task %v, and the config has %v, so its predictions have other columns", serving.Version, serving.Task, f.task()),
			remedy: "serve another model, or change task",
		})
	}
	if unconverged != "" {
		findings = append(findings, Finding{Code: "not_converged", Level: Warning, Headline: "The solver did not converge", what: unconverged})
	}
	if members != "" {
		findings = append(findings, Finding{Code: "member", Level: Warning, Headline: "A member of the pool needs attention", what: members})
	}
	if undecided {
		findings = append(findings, Finding{
			Code: "vote_decides", Level: Warning, Headline: "The vote decides for now",
			what:   "decision.costs and decision.threshold need probabilities, which this model does not have",
			remedy: "a trainer has them once it has tested 30 rows, with 3 of each class; give `hinge fit` the same config",
		})
	}
	return findings
}

func (f Facts) notes() (notes []Finding) {
	serving := f.Head.Serving()
	if newest, pinned := f.Head.Versions(); pinned != 0 {
		notes = append(notes, Finding{Level: OK, Headline: fmt.Sprintf("Version %d is pinned", pinned),
			what: fmt.Sprintf("It scores until `hinge model unpin`, and the verdict is about it. The newest is %d.", newest)})
	} else if serving != nil && f.Now.Sub(serving.At) >= oldModel {
		notes = append(notes, Finding{Level: OK, Headline: "The model was last updated " + humanize.RelTime(serving.At, f.Now, "ago", ""),
			what: f.byTask("It changes only when labelled rows arrive.", "It changes only when rows arrive.")})
	}
	if pins := f.Head.KeyPins; len(pins) > 0 {
		notes = append(notes, Finding{Level: OK, Headline: english.Plural(len(pins), "key is", "keys are") + " pinned",
			what: fmt.Sprintf("%q keeps its model of version %d until `hinge model unpin --key`.", pins[0].Key, pins[0].Version)})
	}
	var better []string
	for _, m := range cmp.Or(f.trainer(), new(roster.Trainer)).Learner.Members {
		if m.Shadow && m.Comparison.Verdict == "better" {
			better = append(better, m.Name)
		}
	}
	if better != nil {
		notes = append(notes, Finding{Level: OK, Headline: "A shadow does better than the served model", what: "See " + english.WordSeries(better, "and") + " under Shadows."})
	}
	return notes
}
