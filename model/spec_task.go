package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
)

// Detect governs how task detect learns from the rows that it scores.
type Detect struct {
	LearnScored bool `yaml:"learn_scored"` // default on; if off, only Learn teaches it
	Delay       int  `yaml:"delay"`        // later rows that a scored row waits for before it is learned; default 100
	// AdaptAfter is how many rows a burst of strange ones must last to be learned as the new normal. The default is 2000, and 0 learns every row.
	AdaptAfter int `yaml:"adapt_after"`
}

var defaultDetect = Detect{LearnScored: true, Delay: 100, AdaptAfter: 2000}

const (
	defaultAlertRate = 0.01
	// detectRows is a detector's default window. A fault fills a short one sooner, and a rare score takes many rows to know.
	detectRows = 4000
)

// LearnsScored says whether Await has any use for scored rows.
func (s Spec) LearnsScored() bool {
	return s.Labels.Wait > 0 || s.Task == solver.Detect && s.Detect.LearnScored
}

// taskSet is a set of tasks.
type taskSet []solver.Task

var (
	classifying = taskSet{solver.Classify}
	detecting   = taskSet{solver.Detect}
	regressing  = taskSet{solver.Regress}
	labelled    = taskSet{solver.Classify, solver.Regress}
)

func (set taskSet) String() string {
	if len(set) == 1 {
		return "task " + set[0].String()
	}
	return fmt.Sprintf("tasks %v and %v", set[0], set[1])
}

// smoOptions are those that only some tasks use.
var smoOptions = map[string]taskSet{"c": labelled, "loss": classifying, "class_weights": classifying, "nu": detecting, "epsilon": regressing}

// checkTask refuses the settings that the task would ignore.
func (s Spec) checkTask() error {
	if s.Task > solver.Regress {
		return setting.Errorf("task", "there is no %v", s.Task)
	}
	window, _ := plugin.Resolve("window", string(s.Window)) // making it reports any error
	for _, key := range []struct {
		name  string
		isSet bool
		tasks taskSet
	}{
		{"columns.positive", s.Columns.Positive != "", classifying},
		{"decision.costs", len(s.Decision.Costs) > 0, classifying},
		{"decision.threshold", s.Decision.Threshold != 0, classifying},
		{"window", window.Name == "per_class", classifying},
		{"labels.wait", s.Labels.Wait != 0, labelled},
		{"labels.revise", s.Labels.Revise, labelled},
		{"relevance", s.Relevance != 0, labelled},
		{"decision.alert_rate", s.Decision.AlertRate != 0 && s.Decision.AlertRate != defaultAlertRate, detecting},
		{"detect", s.Detect != Detect{} && s.Detect != defaultDetect, detecting},
	} {
		if key.isSet && !slices.Contains(key.tasks, s.Task) {
			return setting.Errorf(key.name, "as it is set, this is for %v, and the config's task is %v; remove it, or change task", key.tasks, s.Task)
		}
	}
	return cmp.Or(s.checkSolverOptions(), s.checkDetect())
}

func (s Spec) checkSolverOptions() error {
	given, err := plugin.Resolve("solver", string(s.Solver))
	defaults, _ := plugin.Resolve("solver", "smo")
	for i := 0; err == nil && given.Name == defaults.Name && i < len(given.Options); i++ {
		option := given.Options[i]
		if tasks := smoOptions[option.Name]; tasks != nil && option != defaults.Options[i] && !slices.Contains(tasks, s.Task) {
			return setting.Errorf("solver."+option.Name, "is for %v, and the config's task is %v; remove it, or change task", tasks, s.Task)
		}
	}
	return nil // making the solver reports any error
}

func (s Spec) checkDetect() error {
	switch d, rate := s.Detect, s.Decision.AlertRate; {
	case s.Task != solver.Detect:
	case !(rate > 0 && rate <= 0.5):
		return setting.Errorf("decision.alert_rate", "must be a share above 0 and up to 0.5, such as 0.01 for 1%% of the rows, not %g", rate)
	case d.Delay < 0 || d.Delay > s.Limits.WaitingRows:
		return setting.Errorf("detect.delay", "must be from 0 to limits.waiting_rows, which is %d, not %d", s.Limits.WaitingRows, d.Delay)
	case d.AdaptAfter < 0:
		return setting.Errorf("detect.adapt_after", "must not be negative")
	}
	return nil
}

// checkSolver asks a solver whether it can take the task, the kernel and that many rows.
func (s Spec) checkSolver(chosen solver.Solver, rows int) error {
	k, err := solver.NewKernel(string(s.Kernel), solver.Shape{Features: 1, Variance: 1})
	if err != nil {
		return err
	}
	if _, rbf := k.(solver.RBF); s.Task == solver.Detect && !rbf {
		return setting.Errorf("kernel", "task detect needs rbf, since with any other a row far from all the rest need not look strange")
	}
	if s.Task == solver.Detect && rows > 0 && rows < leastAlertRows {
		return setting.Errorf("window", "holds %d rows, and task detect flags nothing with fewer than %d", rows, leastAlertRows)
	}
	switch tasker, ok := chosen.(solver.Tasker); {
	case ok:
		err = tasker.CheckTask(s.Task, k)
	case s.Task != solver.Classify:
		info, _ := plugin.Resolve("solver", string(s.Solver)) // it was just made
		err = fmt.Errorf("%s can only classify; task %v can use %s", info.Name, s.Task, strings.Join(SolversFor(s.Task), ", "))
	}
	if checker, ok := chosen.(solver.Checker); ok && err == nil {
		err = checker.Check(k, rows)
	}
	if err != nil {
		return setting.Errorf("solver", "%v", err)
	}
	return nil
}

// SolversFor names the registered solvers that a task can use.
func SolversFor(t solver.Task) (names []string) {
	for _, info := range plugin.List() {
		if info.Kind != "solver" {
			continue
		}
		s, _ := solver.NewSolver(info.Name) // nil if it needs options
		if tasker, ok := s.(solver.Tasker); t == solver.Classify || ok && tasker.CheckTask(t, solver.RBF{Gamma: 1}) == nil {
			names = append(names, info.Name)
		}
	}
	return names
}

// withTaskDefaults gives a detector its own scaler, window size and gamma, where the Spec sets none.
// docs/performance.md says how they were chosen.
func (s Spec) withTaskDefaults() Spec {
	if s.Task != solver.Detect {
		return s
	}
	s.Scaler = cmp.Or(s.Scaler, "tails")
	if window, _ := plugin.Resolve("window", string(s.Window)); window.Name == "count" && !plugin.Sets(string(s.Window), "size") {
		s.Window = s.Window.with("window", Choice(fmt.Sprintf("{size: %d}", min(detectRows, s.Limits.WindowRows))))
	}
	if !plugin.Sets(string(s.Kernel), "gamma") && !plugin.Sets(string(s.Kernel), "sigma") && s.Kernel.isRBF() {
		s.Kernel = s.Kernel.with("kernel", "{gamma: auto*3}")
	}
	return s
}

func (c Choice) isRBF() bool {
	kernel, _ := plugin.Resolve("kernel", string(c)) // making it reports any error
	return kernel.Name == "rbf"
}

// resolvedSolver leaves out the options that the task has no use for.
func (s Spec) resolvedSolver() Choice {
	info, err := plugin.Resolve("solver", string(s.Solver))
	if err != nil {
		return s.Solver
	}
	info.Options = slices.DeleteFunc(info.Options, func(o plugin.Option) bool {
		return info.Name == "smo" && smoOptions[o.Name] != nil && !slices.Contains(smoOptions[o.Name], s.Task)
	})
	return Choice(info.Choice())
}

// number returns one of a valid choice's options, or 0 if it has none such.
func (c Choice) number(kind, option string) float64 {
	info, _ := plugin.Resolve(kind, string(c))
	text, _ := info.Option(option)
	value, _ := strconv.ParseFloat(text, 64)
	return value
}
