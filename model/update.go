package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/solver"
)

// ErrTooFewClasses is wrapped by the error of an Update or a Fit that has rows of fewer than two classes.
var ErrTooFewClasses = errors.New("a model needs rows of two classes")

var errNoRows = fmt.Errorf("%w, and there are no labelled rows yet", ErrTooFewClasses)

// The default of retrain.budget.
const (
	updateBudget = 10 * time.Second
	fitBudget    = 10 * time.Minute
)

// Update moves the Model to the optimum of the window as it is now. If
// retrain.budget or the context's deadline comes first, the Model says that it
// has not converged, and the next Update carries on. After an error, which
// includes a cancelled context, the last Model stays.
func (l *Learner) Update(ctx context.Context) (*Model, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(l.spec.Retrain.Budget, updateBudget))
	defer cancel()
	m, err := l.train(ctx)
	if errors.Is(err, context.Canceled) {
		l.overdue = true
		return nil, err
	}
	if l.fresh, l.overdue = 0, false; err != nil {
		l.problem = err.Error()
		return nil, err
	}
	// A solver that starts afresh would only run out of time again.
	l.overdue = l.warm() && slices.ContainsFunc(l.pairs, func(p *pair) bool { return p.stop == solver.Interrupted })
	l.model, l.problem = m, ""
	return m, nil
}

func (l *Learner) train(ctx context.Context) (*Model, error) {
	began := time.Now()
	classes, weights := l.weighClasses()
	if err := l.trainable(classes); err != nil {
		l.pairs = nil // they would keep the rows that have left
		return nil, err
	}
	l.placeRows()
	l.matchPairs(classes)
	var unsolved []*pair
	for i, at := range classPairs(len(classes)) {
		p, pairWeights := l.pairs[i], [2]float64{weights[at.a], weights[at.b]}
		if p.solved(pairWeights) {
			p.summary.Iterations, p.summary.FitSeconds = 0, 0
		} else {
			p.weights, unsolved = pairWeights, append(unsolved, p)
		}
	}
	errs := make([]error, len(unsolved))
	cores.Each(len(unsolved), cores.Background(), func(i int) {
		if err := l.solve(ctx, unsolved[i], len(l.pairs)-1); err != nil {
			errs[i] = fmt.Errorf("classes %s and %s: %w", quote(unsolved[i].a.label), quote(unsolved[i].b.label), err)
		}
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	m := l.assemble(classes)
	l.calibration.refresh(m.question(), l.record.outcomes)
	m.curve = l.calibration.curve
	if err := m.prepare(); err != nil {
		return nil, err
	}
	m.summary.FitSeconds = time.Since(began).Seconds()
	return m, nil
}

// weighClasses returns the classes whose weight is above 0, and those weights.
func (l *Learner) weighClasses() (classes []*class, weights []float64) {
	weighter, weighs := l.solver.(solver.ClassWeighter)
	for _, c := range l.store.classes {
		rows, weight := c.rows.all(), 1.0
		if weighs {
			weight = weighter.ClassWeight(c.label, len(rows), l.store.rows.len(), len(l.store.classes))
		}
		if weight > 0 {
			classes, weights = append(classes, c), append(weights, weight)
		}
	}
	return classes, weights
}

// trainable says why there can be no Model of these classes, or returns nil.
func (l *Learner) trainable(classes []*class) (err error) {
	switch {
	case len(l.store.classes) == 0:
		return errNoRows
	case len(l.store.classes) == 1:
		return fmt.Errorf("%w, but all %d have the label %s", ErrTooFewClasses, l.store.rows.len(), quote(l.store.classes[0].label))
	case len(classes) < 2:
		return fmt.Errorf("%w, but solver.class_weights leaves %d above 0", ErrTooFewClasses, len(classes))
	case l.frozen.width == 0:
		return errors.New("no column can be a feature: each is empty, or is text whose values nearly all differ")
	case l.kernel == nil:
		l.kernel, err = solver.NewKernel(string(l.spec.Kernel), l.frozen.shape())
	}
	return err
}

// placeRows gives a point to the newest rows, which have none, or to all if theirs are stale.
func (l *Learner) placeRows() {
	const cellsATask = 1 << 16
	t, rows := l.frozen, l.store.rows.all()
	if !l.stale {
		first := len(rows)
		for first > 0 && rows[first-1].x == nil {
			first--
		}
		rows = rows[first:]
	}
	l.stale = false
	cores.Chunks(len(rows), cellsATask/t.width+1, func(lo, hi int) {
		var slab []float64
		for i, r := range rows[lo:hi] {
			if t.plain() && !r.gaps {
				r.x = r.numbers
				continue
			}
			if len(slab) == 0 {
				slab = make([]float64, min(slabRows(t.width), hi-lo-i)*t.width)
			}
			r.x, slab = slab[:t.width:t.width], slab[t.width:]
			t.point(r.x, r.example)
		}
	})
}

// matchPairs makes l.pairs those of the classes, and keeps the ones it has.
func (l *Learner) matchPairs(classes []*class) {
	k := len(classes)
	same := len(l.pairs) == k*(k-1)/2
	for i := 1; same && i < k; i++ {
		same = l.pairs[i-1].a == classes[0] && l.pairs[i-1].b == classes[i]
	}
	if same {
		return
	}
	old := make(map[[2]*class]*pair, len(l.pairs))
	for _, p := range l.pairs {
		old[[2]*class{p.a, p.b}] = p
	}
	l.pairs = make([]*pair, k*(k-1)/2)
	for i, at := range classPairs(k) {
		a, b := classes[at.a], classes[at.b]
		if l.pairs[i] = old[[2]*class{a, b}]; l.pairs[i] == nil {
			l.pairs[i] = &pair{a: a, b: b}
		}
	}
}

// assemble gathers the pairs' answers into a Model that is yet to be prepared.
func (l *Learner) assemble(classes []*class) *Model {
	m := &Model{
		frozen: l.frozen, kernel: l.kernel, positive: l.asClass(l.spec.Columns.Positive), reject: l.spec.Columns.Missing == "reject",
		idName: l.spec.Columns.ID, idKind: l.idKind,
		functions: make([]solver.Function, len(l.pairs)), margins: make([]pairMargins, len(l.pairs)),
		summary: Summary{
			RowsSeen: l.totals.seen, Rows: l.store.rows.len(), LabelKind: l.labelKind,
			Scaler: l.spec.Scaler, Kernel: l.spec.Kernel, Solver: l.spec.Solver,
			Margins: Histogram{From: marginsFrom, Width: marginsWidth},
			Metrics: l.record.metrics(l.labelKind), Pairs: make([]PairSummary, len(l.pairs)),
		},
	}
	s := &m.summary
	for _, c := range classes {
		s.Classes = append(s.Classes, c.label)
	}
	for i, p := range l.pairs {
		m.functions[i], m.margins[i], s.Pairs[i] = p.function, p.margins, p.summary
		if s.Margins.Counts == nil && p.histogram != nil {
			s.Margins.Counts = make([]int, marginBins)
		}
		for bin, count := range p.histogram {
			s.Margins.Counts[bin] += count
		}
		if p.stop != solver.Converged {
			s.Advice = l.advice(p)
		}
	}
	l.listVectors(m, classes)
	return m
}

// listVectors gives m each support vector once, and each of its functions their places.
func (l *Learner) listVectors(m *Model, classes []*class) {
	support := l.pairs[0].support
	if len(l.pairs) > 1 {
		support = l.mergeSupport(m, classes)
	} else {
		m.functions[0].Vectors = make([]int, len(support))
		for j := range support {
			m.functions[0].Vectors[j] = j
		}
	}
	m.vectors, m.points = make([]*example, len(support)), make(solver.Rows, len(support))
	for j, r := range support {
		m.vectors[j], m.points[j] = r.example, r.x
	}
	end := 0
	for _, c := range classes {
		end += sort.Search(len(support)-end, func(j int) bool { return support[end+j].class != c })
		m.ends = append(m.ends, end)
	}
}

// mergeSupport returns the rows that support any pair, by class and then by key.
func (l *Learner) mergeSupport(m *Model, classes []*class) (support []*row) {
	uses := 0
	for _, p := range l.pairs {
		uses += len(p.support)
		for _, r := range p.support {
			r.slot = 1
		}
	}
	support = make([]*row, 0, min(uses, l.store.rows.len()))
	for _, c := range classes {
		for _, r := range c.rows.items {
			if r.slot != 0 {
				support = append(support, r)
				r.slot = len(support)
			}
		}
	}
	places := make([]int, uses)
	for i, p := range l.pairs {
		for j, r := range p.support {
			places[j] = r.slot - 1
		}
		m.functions[i].Vectors, places = places[:len(p.support):len(p.support)], places[len(p.support):]
	}
	for _, r := range support {
		r.slot = 0
	}
	return support
}

func (l *Learner) advice(p *pair) string {
	// Without a dual there may be no c to lower, and no optimum to reach.
	if math.IsNaN(p.summary.Objective) {
		if p.stop == solver.Interrupted {
			return "the solver ran out of time: raise retrain.budget, or use the solver smo"
		}
		return "the solver reached its limit of steps: if the classes overlap, use the solver smo"
	}
	advice := "the solver could get no closer to the optimum: "
	if p.stop == solver.Interrupted {
		advice = "the solver ran out of time: raise retrain.budget, or "
	}
	if l.frozen.identity {
		return advice + "scale the features (scaler: standard), or lower solver.c"
	}
	return advice + "lower solver.c"
}
