package model

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hinge/hinge/internal/stored"
	"github.com/hinge/hinge/model/internal/codec"
)

var checkpointFormat = codec.Format{Name: "hinge checkpoint", Version: 2}

// ErrNeedsReset is wrapped by the error of RestoreLearner when the kept rows have
// another label than the Spec asks for, or it leaves them no feature.
var ErrNeedsReset = errors.New("change it back, or run `hinge reset` to forget the rows learned so far")

// checkpoint is a Learner, and what can be taken up only once its old Spec is known.
type checkpoint struct {
	*Learner
	was                    Spec // what it was saved under, as far as that shapes its state
	policyState, modelFile []byte
}

// Checkpoint returns the Learner's state, for RestoreLearner.
func (l *Learner) Checkpoint() ([]byte, error) {
	policyState, err := l.window.policy.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("saving the window: %w", err)
	}
	saved := checkpoint{Learner: l, was: l.spec, policyState: policyState}
	return checkpointFormat.Encode(saved.size(), saved.code), nil
}

func (s *checkpoint) size() int {
	size := 1<<15 + len(s.policyState)
	if m := s.Model(); m != nil {
		size += m.fileBytes()
	}
	size += int(s.join.texts)
	if layout := s.columns.schema; layout != nil {
		size += (s.window.len() + s.join.queue.len()) * (40 + 8*layout.numbers + 8*layout.texts)
	}
	return size
}

// RestoreLearner returns a Learner that carries on where the one that made the
// checkpoint stood. If the Spec has other features, or another scaler, window,
// kernel or solver, an Update is due, which refits the kept rows. They are missing
// a feature that was added. Another label is an error that wraps ErrNeedsReset.
// It reads the checkpoints of every earlier release, and refuses those of a later one.
func RestoreLearner(spec Spec, data []byte) (*Learner, error) {
	l, err := NewLearner(spec)
	if err != nil {
		return nil, err
	}
	saved := checkpoint{Learner: l}
	if err := checkpointFormat.Decode(data, saved.code); err != nil {
		return nil, err
	}
	errModel := l.task.restore(saved.modelFile)
	if stored.IsNewer(errModel) {
		return nil, fmt.Errorf("the checkpoint's model: %w", errModel)
	}
	newColumns, err := l.reconfigure()
	if err = cmp.Or(l.columns.checkLabel(saved.was.Columns.Label), err); err != nil {
		return nil, fmt.Errorf("%w; %w", err, ErrNeedsReset)
	}
	// A kernel that was replaced may be a plugin that this program no longer has.
	if errModel != nil && saved.was.Kernel == l.spec.Kernel {
		return nil, fmt.Errorf("the checkpoint is damaged: %w", errModel)
	}
	if err := saved.resume(newColumns); err != nil {
		return nil, fmt.Errorf("the checkpoint is damaged: %w", err)
	}
	return l, nil
}

// resume rebuilds what is not stored, and follows the changes to the Spec.
func (s *checkpoint) resume(newColumns bool) error {
	was, now := s.was, s.spec
	newWindow := was.Window != now.Window || was.Limits.WindowRows != now.Limits.WindowRows
	newFeatures := newColumns || was.Scaler != now.Scaler || was.Limits.Categories != now.Limits.Categories || was.Limits.Features != now.Limits.Features
	newPositive := was.Columns.Positive != now.Columns.Positive
	newTask := was.Kernel != now.Kernel || was.Solver != now.Solver || was.Columns.Missing != now.Columns.Missing

	newRelevance := was.Relevance != now.Relevance || was.Scaler != now.Scaler
	if newRelevance {
		s.features.relevance.forget(s.window.len())
		newFeatures = true
	}
	if (newWindow || newFeatures || newPositive || newTask) && s.window.len() > 0 {
		s.schedule.makeDue()
	}
	if newPositive {
		s.join.forgetScores()
		s.judge.forgetScores()
		s.task.changePositive(s.columns.labelKind)
	}
	unheard := s.history.begin()
	if newWindow {
		s.window.refill(&unheard)
		s.features.thaw()
	} else if err := s.window.policy.UnmarshalBinary(s.policyState); err != nil {
		return fmt.Errorf("its window: %w", err)
	}
	if newFeatures || s.features.frozen == nil {
		s.refreeze(s.window.rowStore, &unheard)
	}
	s.features.resume()
	if newRelevance {
		s.reweigh(s.window.rowStore, &unheard)
	}
	return nil
}

// code gives each part a section. The columns come first, since the others' rows are laid out by them.
func (s *checkpoint) code(c *codec.Coder) {
	if c.Version() == 1 {
		s.readVersion1(c)
		return
	}
	c.Section("config", s.codeSpec)
	c.Section("columns", s.columns.code)
	layout, labelKind := s.columns.schema, s.columns.labelKind
	c.Section("label join", func(c *codec.Coder) { s.join.code(c, layout, labelKind) })
	c.Section("window", func(c *codec.Coder) { s.window.code(c, layout, labelKind, &s.policyState) })
	c.Section("features", func(c *codec.Coder) { s.features.code(c, layout) })
	c.Section("task", func(c *codec.Coder) { s.task.code(c, &s.modelFile) })
	c.Section("judge", s.judge.code)
	c.Section("schedule", s.schedule.code)
	c.Section("reports", s.history.code)
}

func (s *checkpoint) codeSpec(c *codec.Coder) {
	was := &s.was
	codeStrings(c, &was.Columns.Label, &was.Columns.Positive, &was.Columns.Missing)
	codeStrings(c, &was.Scaler, &was.Window, &was.Kernel, &was.Solver)
	codeInts(c, &was.Limits.WindowRows, &was.Limits.Categories, &was.Limits.Features)
	c.Float((*float64)(&was.Relevance))
}
