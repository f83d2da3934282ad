package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// gate keeps a burst of strange scored rows out of a detector's window, so that a fault does not come to look
// normal. Once the burst has lasted detect.adapt_after rows it is taken for a change, and learned.
//
// It goes by a row's kernel values with a few of the window's, and never by a solved model, so that a replay agrees.
type gate struct {
	adaptAfter int

	// These describe the window as it was some rows ago.
	off        bool        // adaptAfter was 0, which a restart may have changed
	references [][]float64 // points; none while there are too few rows
	fence      float64     // the distance from which a row is far
	fresh      int         // rows learned since

	burst, trickle episode
	suspects       []uint64 // the far rows that were learned since the burst was last cold
	wild           float64  // a fading count of the wild rows
	keptOut        int64
}

const (
	gateReferences, gateSample, leastGateRows = 32, 512, 100

	// The fence lies so many times the way from the window's median distance to its 90th percentile past
	// the median, and beyond its 99th. Rows that are merely among the strangest stay inside, or the window would shrink.
	fenceSpreads = 3
	maxSuspects  = 64

	// A wild row is like no other: the mean of its kernel values is below e⁻¹². It would set the scale of its
	// column for a whole window, so it is kept out even if it comes alone, unless over 1% of the rows are such.
	wildDistance, wildFading, mostWild = 12, 0.999, 10
)

// episode is a time in which more than some share of the rows are far.
type episode struct {
	heat     float64 // rises with each far row, and falls by that share with each other
	rows     int     // since it began, or 0
	patience int     // for how many of them rows are kept out
}

// An episode begins when its share is passed by so many rows. Its heat stops at twice that, so that it ends in good time.
type episodeRule struct{ share, excess float64 }

var (
	burstRule   = episodeRule{share: 0.1, excess: 4}  // keeps every row out
	trickleRule = episodeRule{share: 0.03, excess: 8} // keeps the far ones out
)

// follow takes note of a row. If an episode begins with it, that gets the patience.
func (e *episode) follow(rule episodeRule, far bool, patience int) {
	if far {
		e.heat = min(e.heat+1, 2*rule.excess)
	} else {
		e.heat = max(e.heat-rule.share, 0)
	}
	switch {
	case e.heat == 0:
		e.rows = 0
	case e.rows > 0:
		e.rows++
	case e.heat >= rule.excess:
		e.rows, e.patience = 1, patience
	}
}

func (e *episode) holds(adaptAfter int) bool {
	return e.rows > 0 && e.rows <= min(e.patience, adaptAfter)
}

func (e *episode) code(c *codec.Coder) {
	codeFloats(c, &e.heat)
	codeInts(c, &e.rows, &e.patience)
	c.Check(e.heat >= 0 && finite(e.heat) && e.rows >= 0, "record of strange rows")
}

// paused says whether all scored rows are being kept out. g may be nil.
func (g *gate) paused() bool { return g != nil && g.burst.holds(g.adaptAfter) }

// screen returns the arrivals that the window is to learn. When a burst begins, it takes the first rows of that out again.
func (d *trainingData) screen(arrivals []arrival) []arrival {
	g, f := d.gate, d.features
	if g == nil || g.references == nil || f.frozen == nil {
		return arrivals
	}
	admitted, meter := make([]arrival, 0, len(arrivals)), f.newMeter(g.references)
	for i, a := range arrivals {
		if !a.scored || g.admits(a.key, meter.distance(a.example), d.rows.seen+int64(i)) {
			admitted = append(admitted, a)
		} else if g.keptOut++; g.burst.rows == 1 {
			admitted = d.retract(admitted)
		}
	}
	d.rows.seen += int64(len(arrivals) - len(admitted))
	return admitted
}

// admits takes note of a scored row at some distance, which follows so many others.
func (g *gate) admits(key uint64, distance float64, seen int64) bool {
	far, wild := distance > g.fence, distance > max(g.fence, wildDistance)
	g.wild = g.wild*wildFading + float64(oneIf(wild))
	// A young window has yet to see much that is normal, so it holds out for at most half its age.
	patience := int(min(int64(g.adaptAfter), seen/2))
	g.burst.follow(burstRule, far, patience)
	g.trickle.follow(trickleRule, far, patience)
	switch {
	case g.burst.rows > 0:
		return !g.paused()
	case far && g.trickle.holds(g.adaptAfter):
		return false
	case g.burst.heat == 0:
		g.suspects = nil
	}
	if far && len(g.suspects) < maxSuspects {
		g.suspects = append(g.suspects, key)
	}
	return !wild || g.wild > mostWild
}

// retract takes the suspects out of the window, and out of the rows that are about to enter it.
func (d *trainingData) retract(admitted []arrival) []arrival {
	g, before := d.gate, len(admitted)+d.rows.len()
	admitted = slices.DeleteFunc(admitted, func(a arrival) bool { return slices.Contains(g.suspects, a.key) })
	for _, key := range g.suspects {
		if d.rows.len() > 1 {
			if r := d.rows.remove(key); r != nil {
				d.features.leave(r)
				g.fresh = math.MaxInt32 // it may have set the scale, or be a reference
			}
		}
	}
	g.keptOut, g.suspects = g.keptOut+int64(before-len(admitted)-d.rows.len()), nil
	return admitted
}

// enter takes note of rows that have entered a window of so many, and says whether to freeze the features anew.
// That is once a quarter is new, since a detector is only as good as its scaling. g may be nil.
func (g *gate) enter(entered, rows int) (due bool) {
	if g == nil {
		return false
	}
	g.fresh += entered
	return 4*g.fresh >= rows
}

// describe picks the references, and sets the fence. g may be nil.
func (g *gate) describe(rows []*row, f *featureSpace) {
	if g == nil {
		return
	}
	g.references, g.fresh, g.off = nil, 0, g.adaptAfter == 0
	if g.off || len(rows) < leastGateRows || f.kernel == nil || !f.frozen.hasFeatures() {
		g.burst, g.trickle, g.suspects = episode{}, episode{}, nil
		return
	}
	width, sample := f.width(), scatter(len(rows), gateReferences+gateSample)
	if len(sample) == len(rows) { // which is in order, and references must not all be old
		rand.New(rand.NewPCG(0, 0)).Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	}
	values := make([]float64, gateReferences*width)
	for i := range gateReferences {
		g.references = append(g.references, f.frozen.point(values[i*width:][:width], rows[sample[i]].example))
	}
	meter, distances := f.newMeter(g.references), make([]float64, 0, len(sample))
	for _, i := range sample[gateReferences:] {
		distances = append(distances, meter.distance(rows[i].example))
	}
	slices.Sort(distances)
	median := quantile(distances, 0.5)
	g.fence = max(median+fenceSpreads*(quantile(distances, 0.9)-median), quantile(distances, 0.99)) + tieRoom
}

// meter measures how far rows lie from some references.
type meter struct {
	frozen         *transform
	gamma          float64
	references     [][]float64
	point, kernels []float64
}

func (f *featureSpace) newMeter(references [][]float64) *meter {
	return &meter{frozen: f.frozen, gamma: gammaOf(f.kernel), references: references, point: make([]float64, f.width())}
}

// distance is minus the logarithm of a row's mean kernel value.
func (m *meter) distance(e *example) float64 {
	const least = 1e-300
	if x := m.frozen.point(m.point, e); m.frozen.isSparse() {
		m.kernels = scratch.Resized(m.kernels, len(m.references))
		m.frozen.kernelValues(m.kernels, solver.RBF{Gamma: m.gamma}, x, m.references)
	} else {
		m.kernels = gram.RBFRow(m.kernels, m.gamma, x, m.references)
	}
	mean := floats.Sum(m.kernels) / float64(len(m.kernels))
	if !(mean > least) {
		mean = least
	}
	return m.gamma*m.frozen.novelSquares(func(at int) string { return e.texts[m.frozen.inputs[at].at] }) - math.Log(mean)
}

// code takes the transform of its points, which is nil if there are none.
func (g *gate) code(c *codec.Coder, frozen *transform) {
	codec.Slice(c, &g.references, 2, func(c *codec.Coder, x *[]float64) {
		c.Floats(x)
		c.Check(frozen != nil && frozen.isPoint(*x), "number of features")
	})
	c.Bool(&g.off)
	codeFloats(c, &g.fence, &g.wild)
	codeInts(c, &g.fresh)
	g.burst.code(c)
	g.trickle.code(c)
	codec.Slice(c, &g.suspects, 1, codec.Int)
	codec.Int(c, &g.keptOut)
	c.Check(g.wild >= 0 && g.fresh >= 0, "record of strange rows")
}
