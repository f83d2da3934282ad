package model

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hinge/hinge/internal/stored"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

var checkpointFormat = codec.Format{Name: "hinge checkpoint", Version: sparseVersion}

// Of a checkpoint and of a model file, keyedVersion is written only with Columns.Key, taskVersion only for
// Detect and Regress, and sparseVersion only with words or a list that is kept sparse.
const keyedVersion, taskVersion, sparseVersion = 3, 4, 5

// checkpointFormat is the oldest that can hold the Learner.
func (l *Learner) checkpointFormat() codec.Format {
	format := checkpointFormat
	switch s := l.columns.schema; {
	case s != nil && s.isSparse():
	case l.spec.Task == solver.Classify:
		format.Version = keyedVersion - byte(oneIf(l.spec.Columns.Key == ""))
	default:
		format.Version = taskVersion
	}
	return format
}

// ErrNeedsReset is wrapped by the error of RestoreLearner when the kept rows have
// another label or task than the Spec asks for, or it leaves them no feature.
var ErrNeedsReset = errors.New("change it back, or run `hinge reset` to forget the rows learned so far")

// checkpoint is a Learner, and what can be taken up only once its old Spec is known.
type checkpoint struct {
	*Learner
	was       Spec // what it was saved under, as far as that shapes all its members
	saved     []*savedMember
	modelFile []byte
	otherTask error // why it was not read
}

// Checkpoint returns the Learner's state, for RestoreLearner.
func (l *Learner) Checkpoint() ([]byte, error) {
	s, err := l.toSave()
	if err != nil {
		return nil, err
	}
	return l.checkpointFormat().Encode(s.size(), s.code), nil
}

// toSave returns a checkpoint that is ready to be written.
func (l *Learner) toSave() (*checkpoint, error) {
	s := &checkpoint{Learner: l, was: *l.spec}
	for _, m := range l.members {
		policyState, err := m.data.window.policy.MarshalBinary()
		if err != nil {
			return nil, fmt.Errorf("saving the window: %w", err)
		}
		s.saved = append(s.saved, &savedMember{was: *m.memberSpec, own: m.data.own, data: m.data, policyState: policyState})
	}
	return s, nil
}

func (s *checkpoint) size() int {
	size, rows := 1<<12+32*s.judge.record.len()+int(s.join.texts+s.widest().rows.texts), s.join.queue.len()+len(s.delayed.rows)+s.widest().rows.len()
	for _, m := range s.saved {
		size += len(m.policyState) + 4*m.data.rows.len()
	}
	if s.model != nil {
		size += s.model.fileBytes()
	}
	if layout := s.columns.schema; layout != nil {
		size += rows * (40 + 8*layout.numbers + 8*layout.texts)
	}
	return size
}

// RestoreLearner returns a Learner that carries on where the one that made the
// checkpoint stood. If the Spec has other features, or another scaler, window, kernel,
// solver or pool, an Update is due, which refits the kept rows. They are missing
// a feature that was added. Another label is an error that wraps ErrNeedsReset.
// It reads the checkpoints of every earlier release, and refuses those of a later one.
func RestoreLearner(spec Spec, data []byte) (*Learner, error) {
	l, err := NewLearner(spec)
	if err != nil {
		return nil, err
	}
	if err := l.restore(data); err != nil {
		return nil, err
	}
	return l, nil
}

// restore takes a checkpoint into a Learner that has no rows.
func (l *Learner) restore(data []byte) error {
	s := checkpoint{Learner: l}
	if err := checkpointFormat.Decode(data, s.code); err != nil {
		return cmp.Or(s.otherTask, err)
	}
	var errModel error
	if len(s.modelFile) > 0 {
		l.model, errModel = decode(s.modelFile, l.members[0].task.expects())
	}
	if stored.IsNewer(errModel) {
		return fmt.Errorf("the checkpoint's model: %w", errModel)
	}
	if l.model != nil && l.model.summary.Task != l.spec.Task {
		return errNotItsModel
	}
	// A kernel that was replaced may be a plugin that this program no longer has.
	if errModel != nil && s.keepsEveryKernel() {
		return fmt.Errorf("the checkpoint is damaged: %w", errModel)
	}
	refilled := s.refillNewWindows()
	newColumns, err := l.reconfigure()
	if l.spec.Task == solver.Detect { // which has learned no label
		s.was.Columns.Label = l.spec.Columns.Label
	}
	if err = cmp.Or(l.columns.checkLabel(s.was.Columns.Label), err); err != nil {
		return fmt.Errorf("%w; %w", err, ErrNeedsReset)
	}
	if err := s.resume(newColumns, refilled); err != nil {
		return fmt.Errorf("the checkpoint is damaged: %w", err)
	}
	return nil
}

// resume rebuilds what is not stored, and follows the changes to the Spec.
func (s *checkpoint) resume(newColumns bool, refilled map[*trainingData]bool) error {
	was, now := s.was, s.spec
	newFeatures := newColumns || was.Limits.Categories != now.Limits.Categories || was.Limits.Features != now.Limits.Features
	newPositive := was.Columns.Positive != now.Columns.Positive
	if newPositive {
		s.join.forgetScores()
		s.judge.forgetScores()
		s.model.changePositive(asClass(now.Columns.Positive, s.columns.labelKind))
	}
	newMembers := s.resumeMembers()
	if (newFeatures || newPositive || newMembers || s.judge.outdates(s.model) || len(refilled) > 0 || was.Columns.Missing != now.Columns.Missing) && s.widest().rows.len() > 0 {
		s.schedule.makeDue()
	}
	for _, d := range s.data {
		if err := s.resumeData(d, refilled[d], newFeatures); err != nil {
			return err
		}
	}
	return nil
}

// code gives each part a section. The columns come early, since the others' rows are laid out by them.
func (s *checkpoint) code(c *codec.Coder) {
	if c.Version() >= taskVersion {
		codeTask(c, &s.was.Task)
	}
	if c.OK() && !c.Check(s.was.Task == s.spec.Task, "task") {
		s.otherTask = fmt.Errorf("task is %v, but the rows so far were learned for %v; %w", s.spec.Task, s.was.Task, ErrNeedsReset)
		return
	}
	if c.Version() == 1 {
		s.readVersion1(c)
		return
	}
	c.Section("config", s.codeSpec)
	c.Section("columns", s.columns.code)
	layout, labelKind := s.columns.schema, s.columns.labelKind
	c.Section("label join", func(c *codec.Coder) { s.join.code(c, layout, labelKind, len(s.saved)) })
	if s.spec.Task == solver.Detect {
		c.Section("delayed rows", func(c *codec.Coder) { s.delayed.code(c, layout, len(s.saved)) })
	}
	c.Section("members", s.codeMembers)
	c.Section("model", s.codeModel)
	c.Section("judge", s.judge.code)
	c.Section("schedule", s.schedule.code)
	c.Section("reports", s.history.code)
}

func (s *checkpoint) codeSpec(c *codec.Coder) {
	was := &s.was
	codeStrings(c, &was.Columns.Label, &was.Columns.Positive, &was.Columns.Missing)
	codeInts(c, &was.Limits.WindowRows, &was.Limits.Categories, &was.Limits.Features)
	codec.Slice(c, &s.saved, 15, func(c *codec.Coder, m **savedMember) {
		if c.Reading() {
			*m = new(savedMember)
		}
		(*m).codeSpec(c)
	})
	c.Check(len(s.saved) > 0 && len(s.saved) <= maxMembers, "number of members")
}

// codeModel writes the last Model, as a model file. It reads only the file, since this program may be unable to run it.
func (s *checkpoint) codeModel(c *codec.Coder) {
	if c.Reading() {
		s.modelFile = c.Rest()
	} else if s.model != nil {
		s.model.format().Append(c, s.model.code)
	}
}
