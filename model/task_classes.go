package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/solver"
)

// ErrTooFewClasses is wrapped by the error of an Update or a Fit that has rows of fewer than two classes.
var ErrTooFewClasses = errors.New("a model needs rows of two classes")

var errNoRows = fmt.Errorf("%w, and there are no labelled rows yet", ErrTooFewClasses)

// classifier has a problem for each pair of classes.
type classifier struct {
	*task
	positive string   // columns.positive
	weighted []string // the labels that the solver's options name
	pairs    []*pair
}

func (t *classifier) blankFor(other *task) problems {
	return &classifier{task: other, positive: t.positive, weighted: t.weighted}
}

func (t *classifier) dropProblems() {
	for i := 0; t.forKey && i < len(t.pairs); i++ {
		scratch.Put(t.pairs[i])
	}
	t.pairs = nil
}

// newPair gives a key's pair, which lasts for one update, the memory of an earlier one.
func (t *classifier) newPair(a, b *class) *pair {
	if !t.forKey {
		return &pair{a: a, b: b}
	}
	p := scratch.Get[pair]()
	*p = pair{a: a, b: b, rows: p.rows[:0], x: p.x[:0], y: p.y[:0], keys: p.keys[:0], start: p.start, pairResult: pairResult{support: p.support, bins: p.bins}}
	return p
}

// restartProblems forgets the solvers' work on two classes, between which a row is to move.
// A warm solver takes a key that it knows for the same row, with the same label.
func (t *classifier) restartProblems(labels ...string) {
	for _, p := range t.pairs {
		if slices.Contains(labels, p.a.label) || slices.Contains(labels, p.b.label) {
			*p = pair{a: p.a, b: p.b}
		}
	}
}

// unfinished says whether training again would get further. A solver that
// starts afresh would only run out of time again.
func (t *classifier) unfinished() bool {
	return t.warm && slices.ContainsFunc(t.pairs, func(p *pair) bool { return p.stop == solver.Interrupted })
}

// chooseClasses returns the classes whose weight is above 0, and those weights,
// or says why there are too few for a Model.
func (t *classifier) chooseClasses(rows *rowStore) (classes []*class, weights []float64, err error) {
	weighter, weighs := t.solver.(solver.ClassWeighter)
	for _, c := range rows.classes {
		weight := 1.0
		if weighs {
			weight = weighter.ClassWeight(c.label, c.rows.len(), rows.len(), len(rows.classes))
		}
		if weight > 0 {
			classes, weights = append(classes, c), append(weights, weight)
		}
	}
	switch {
	case len(rows.classes) == 0:
		err = errNoRows
	case len(rows.classes) == 1:
		err = fmt.Errorf("%w, but all %d have the label %s", ErrTooFewClasses, rows.len(), quote(rows.classes[0].label))
	case len(classes) < 2:
		err = fmt.Errorf("%w, but solver.class_weights leaves %d above 0", ErrTooFewClasses, len(classes))
	}
	return classes, weights, err
}

func (t *classifier) check(rows *rowStore) error {
	_, _, err := t.chooseClasses(rows)
	return err
}

// train solves the pairs that have changed.
func (t *classifier) train(ctx context.Context, set trainingSet) (*Model, error) {
	classes, classWeights, _ := t.chooseClasses(set.rows) // they have been checked
	for _, c := range classes {
		c.rows.all() // closes the holes, so that the pairs can read the rows side by side
	}
	t.matchPairs(classes)
	var unsolved []*pair
	for i, at := range classPairs(len(classes)) {
		p, weights := t.pairs[i], [2]float64{classWeights[at.a], classWeights[at.b]}
		if p.solved(weights) {
			p.summary.Iterations, p.summary.FitSeconds = 0, 0
		} else {
			p.weights, unsolved = weights, append(unsolved, p)
		}
	}
	errs := make([]error, len(unsolved))
	cores.Each(len(unsolved), cores.Background(), func(i int) {
		if err := t.solve(ctx, unsolved[i], set); err != nil {
			errs[i] = fmt.Errorf("classes %s and %s: %w", quote(unsolved[i].a.label), quote(unsolved[i].b.label), err)
		}
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return t.assemble(classes, set), nil
}

// matchPairs makes t.pairs those of the classes, and keeps the ones it has.
func (t *classifier) matchPairs(classes []*class) {
	k := len(classes)
	same := len(t.pairs) == k*(k-1)/2
	for i := 1; same && i < k; i++ {
		same = t.pairs[i-1].a == classes[0] && t.pairs[i-1].b == classes[i]
	}
	if same {
		return
	}
	old := make(map[[2]*class]*pair, len(t.pairs))
	for _, p := range t.pairs {
		old[[2]*class{p.a, p.b}] = p
	}
	t.pairs = make([]*pair, k*(k-1)/2)
	for i, at := range classPairs(k) {
		a, b := classes[at.a], classes[at.b]
		t.pairs[i] = old[[2]*class{a, b}]
		if t.pairs[i] == nil {
			t.pairs[i] = t.newPair(a, b)
		}
	}
}
