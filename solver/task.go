package solver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/setting"
)

// Task is what a decision function is for. All three have one dual, and differ only in its constants.
type Task uint8

// The tasks. They are LIBSVM's c_svc, one_class and epsilon_svr.
const (
	// Classify tells two classes apart: g is above 0 for the rows whose Y is +1.
	Classify Task = iota
	// Detect encloses the rows, which have no Y: g is below 0 for the strangest share ν of them.
	Detect
	// Regress follows a number: g is within ε of each row's Y, or pays for the rest.
	Regress
)

var taskNames = []string{Classify: "classify", Detect: "detect", Regress: "regress"}

// String returns the task's name in a config.
func (t Task) String() string {
	if int(t) < len(taskNames) {
		return taskNames[t]
	}
	return fmt.Sprintf("task %d", t)
}

// MarshalText writes what String returns.
func (t Task) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a task's name, in any letter case.
func (t *Task) UnmarshalText(text []byte) error {
	at := slices.Index(taskNames, strings.ToLower(strings.TrimSpace(string(text))))
	if at < 0 {
		return fmt.Errorf("there is no task %q; %s", text, setting.Suggest(string(text), taskNames))
	}
	*t = Task(at)
	return nil
}

// Tasker is a Solver that takes other tasks than Classify. No other Solver is given one.
type Tasker interface {
	// CheckTask says why it cannot do a task with its options and a kernel, or returns nil.
	CheckTask(t Task, k Kernel) error
}

// CheckTask implements Tasker.
func (s SMO) CheckTask(t Task, k Kernel) error {
	_, rbf := k.(RBF)
	switch s = s.withDefaults(); {
	case t > Regress:
		return fmt.Errorf("there is no %v", t)
	case t == Detect && !rbf:
		return errors.New("task detect needs the kernel rbf, since with any other a row far from all the rest need not look strange")
	case t != Classify && s.hardMargin():
		return errors.New("a hard margin is only for task classify; give c a finite value")
	case t != Classify && s.Loss != hingeLoss:
		return fmt.Errorf("the loss %s is only for task classify", s.Loss)
	}
	return nil
}
