package model

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/solver"
)

// task is the part that turns a window into solver problems, and their answers into a Model.
type task struct {
	problems

	solver solver.Solver
	warm   bool // each problem keeps a solver that carries on from the last
	forKey bool // it is one of many, whose Models each score few rows

	bench *workbench // while its key is awake; else nil
	model *Model     // the last that was served, from which a new solver starts; may be nil
}

// problems are what a task solves: one for each pair of classes, or one for the whole window.
type problems interface {
	// check says why the rows can give no Model.
	check(rows *rowStore) error
	// train returns a Model that is yet to be prepared.
	train(ctx context.Context, set trainingSet) (*Model, error)
	// unfinished says whether training again would get further.
	unfinished() bool
	// dropProblems forgets the solvers' work, and lets go of the rows that they hold.
	dropProblems()
	// restartProblems forgets the work on some classes, in which a row's label is to change.
	restartProblems(classes ...string)
	warnOfSettings(rows *rowStore, labelKind Kind, report *reporter)
	// blankFor returns problems with the same settings, for another task.
	blankFor(t *task) problems
}

// trainingSet is what the other parts give the task to train on.
type trainingSet struct {
	rows      *rowStore // which have their points
	labelKind Kind
	labels    Scaling // of a regression
	frozen    *transform
	kernel    solver.Kernel
}

// newTask keeps its solvers warm if it is to train again and again.
func newTask(spec Spec, retrains bool) (*task, error) {
	s, err := solver.NewSolver(string(spec.Solver))
	if err != nil {
		return nil, err
	}
	_, canWarm := s.(solver.Warmer)
	t := &task{solver: s, warm: retrains && canWarm}
	if spec.Task == solver.Classify {
		t.problems = &classifier{task: t, positive: spec.Columns.Positive, weighted: weightedClasses(spec.Resolved().Solver)}
	} else {
		t.problems = &wholeWindow{task: t, kind: spec.Task, alertRate: spec.Decision.AlertRate, epsilon: spec.Solver.number("solver", "epsilon")}
	}
	return t, nil
}

// blank returns a task with the same settings, which has not trained.
func (t *task) blank() *task {
	b := &task{solver: t.solver, warm: t.warm, forKey: t.forKey}
	b.problems = t.blankFor(b)
	return b
}

// expects says how many rows its Models will score.
func (t *task) expects() expected {
	if t.forKey {
		return someRows
	}
	return perhapsNoRows
}

// keep makes m the last Model.
func (t *task) keep(m *Model) { t.model = m }

// solverFor returns the solver of a problem that had the given one, or nil, and whether it needs a start.
func (t *task) solverFor(last solver.Solver) (s solver.Solver, cold bool) {
	switch {
	case !t.warm:
		return t.solver, true
	case last == nil:
		return t.solver.(solver.Warmer).Warm(), true
	}
	return last, false
}

// peers returns Problem.Peers for one of so many problems. Other keys have the other cores.
func (t *task) peers(problems int) int { return problems - 1 + oneIf(t.forKey)*cores.Count() }

// giveBack lets a warm smo write its next Result over one that has been read.
func giveBack(s solver.Solver, result solver.Result) {
	if reuser, ok := s.(interface{ Reuse(solver.Result) }); ok {
		reuser.Reuse(result)
	}
}

// giveVectors makes the rows at some places the support vectors of m.
func giveVectors[Place int | int32](t *task, m *Model, rows []*row, support []Place) {
	if t.bench != nil {
		m.vectors, m.points = t.bench.vectors.take(len(support)), t.bench.points.take(len(support))
	} else {
		m.vectors, m.points = make([]*example, len(support)), make(solver.Rows, len(support))
	}
	vectors, points := m.vectors[:len(support)], m.points[:len(support)]
	for j, i := range support {
		vectors[j], points[j] = rows[i].example, rows[i].x
	}
}

// checkResult returns an error unless a Result, perhaps a plugin's, fits its problem.
func checkResult(result solver.Result, x solver.Rows) error {
	n := len(x)
	switch {
	case (result.Alpha == nil && result.W == nil) || (result.Alpha != nil && len(result.Alpha) != n) ||
		(result.Margins != nil && len(result.Margins) != n) || (result.W != nil && len(result.W) != len(x[0])):
		return errors.New("the solver's result does not have a value for each row or feature")
	case !finite(result.Bias) || !allFinite(result.W) || !finite(floats.Sum(result.Alpha)):
		return errors.New("the solver's result is not finite; scale the features, or lower C")
	}
	return nil
}

// summarise gives the figures of a Result on so many rows, but for those of its support vectors.
func summarise(result solver.Result, rows int) PairSummary {
	s := unknownPair()
	s.Rows, s.Converged, s.Iterations = rows, result.Stop == solver.Converged, result.Iterations
	s.Objective, s.KKTGap, s.DualityGap = result.Objective, result.Gap, result.DualityGap
	return s
}

// adviceFor says what to try for a problem that did not converge.
func adviceFor(stop solver.Stop, objective float64, frozen *transform) string {
	// Without a dual there may be no c to lower, and no optimum to reach.
	if math.IsNaN(objective) {
		if stop == solver.Interrupted {
			return "the solver ran out of time: raise retrain.budget, or use the solver smo"
		}
		return "the solver reached its limit of steps: if the classes overlap, use the solver smo"
	}
	advice := "the solver could get no closer to the optimum: "
	if stop == solver.Interrupted {
		advice = "the solver ran out of time: raise retrain.budget, or "
	}
	if frozen.identity {
		return advice + "scale the features (scaler: standard), or lower solver.c"
	}
	return advice + "lower solver.c"
}
