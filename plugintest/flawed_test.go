package plugintest_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// The plugins named flawed are sound but for the one flaw that their option names.
type flawed struct {
	Flaw string `yaml:"flaw" doc:"what it gets wrong"`
}

func init() {
	solver.RegisterKernel("flawed", "linear", flawed{}, func(f flawed, _ solver.Shape) (solver.Kernel, error) {
		return flawedKernel{f, rand.Float64()}, nil
	})
	solver.RegisterKernel("undocumented", "linear", struct{ Width int }{}, func(struct{ Width int }, solver.Shape) (solver.Kernel, error) {
		return solver.Linear{}, nil
	})
	solver.RegisterSolver("flawed", "simple_smo", flawed{}, func(f flawed) (solver.Solver, error) {
		sound, err := solver.NewSolver("simple_smo")
		return flawedSolver{f, sound}, err
	})
	model.RegisterWindow("flawed", "the last 50", flawed{}, func(f flawed, _ model.Limits) (model.Window, error) {
		return &flawedWindow{flawed: f}, nil
	})
	model.RegisterScaler("flawed", "centres", flawed{}, func(f flawed) (model.Scaler, error) {
		if strings.HasPrefix(f.Flaw, "compression") {
			return &flawedCompressor{flawedScaler: flawedScaler{flawed: f}}, nil
		}
		return &flawedScaler{flawed: f}, nil
	})
}

type flawedKernel struct {
	flawed
	chance float64
}

func (k flawedKernel) Gram(dst []float64, a, b solver.Rows) {
	before := slices.Clone(dst)
	solver.Linear{}.Gram(dst, a, b)
	switch {
	case len(dst) == 0:
	case k.Flaw == "adds":
		floats.Add(dst, before)
	case k.Flaw == "transposed":
		solver.Linear{}.Gram(dst, b, a)
	case k.Flaw == "lopsided":
		floats.AddConst(a[0][0], dst)
	case k.Flaw == "writes":
		a[0][0], b[0][0] = 0, 0
		clear(dst)
	case k.Flaw == "unrepeatable":
		floats.AddConst(k.chance, dst)
	case k.Flaw == "panics":
		_ = a[1]
	}
}

type flawedSolver struct {
	flawed
	sound solver.Solver
}

func (s flawedSolver) Check(solver.Kernel, int) error {
	if s.Flaw == "choosy" {
		return errors.New("no")
	}
	return nil
}

func (s flawedSolver) Solve(ctx context.Context, p solver.Problem) (solver.Result, error) {
	switch s.Flaw {
	case "deaf":
		ctx = context.WithoutCancel(ctx)
	case "unweighted":
		p.Weights = nil
	case "writes":
		p.X.(solver.Rows)[0][1] = 0
	}
	r, err := s.sound.Solve(ctx, p)
	switch s.Flaw {
	case "no stop":
		r.Stop = 0
	case "backwards":
		r.Bias, r.Margins = 100, nil
	case "fails when cancelled":
		err = ctx.Err()
	case "false margins":
		floats.Scale(2, r.Margins)
	case "false gap":
		r.Alpha = nil
	case "unrepeatable":
		r.Bias += rand.Float64() / 1000
	}
	return r, err
}

func (s flawedSolver) Warm() solver.Solver {
	if s.Flaw == "stale" {
		return &staleSolver{sound: s.sound}
	}
	return s
}

// staleSolver keeps its first plane for ever.
type staleSolver struct {
	sound solver.Solver
	first *solver.Result
}

func (s *staleSolver) Solve(ctx context.Context, p solver.Problem) (solver.Result, error) {
	if s.first != nil {
		return *s.first, nil
	}
	p.Keys = nil
	r, err := s.sound.Solve(ctx, p)
	r.Margins, s.first = nil, &r
	if r.W != nil {
		r.Alpha, r.Objective, r.Gap, r.DualityGap = nil, math.NaN(), math.NaN(), math.NaN()
	}
	return r, err
}

type flawedWindow struct {
	flawed
	keys []uint64
}

func (w *flawedWindow) Capacity() int { return 50 }

func (w *flawedWindow) Add(entries []model.Entry) (leaving []uint64) {
	for _, entry := range entries {
		w.keys = append(w.keys, entry.Key)
	}
	size := w.Capacity()
	switch w.Flaw {
	case "overfull":
		size++
	case "keeps nothing":
		size = 0
	}
	cut := max(0, len(w.keys)-size)
	leaving = w.keys[:cut]
	if w.Flaw != "evicts twice" {
		w.keys = w.keys[cut:]
	}
	return leaving
}

func (w *flawedWindow) MarshalBinary() ([]byte, error) { return json.Marshal(w.keys) }

func (w *flawedWindow) UnmarshalBinary(state []byte) error {
	switch w.Flaw {
	case "forgets":
		return nil
	case "trusting":
		_ = state[0]
	}
	return json.Unmarshal(state, &w.keys)
}

type flawedCompressor struct {
	flawedScaler
	calls float64
}

func (s *flawedCompressor) Compress(feature model.Sample) model.Compression {
	c := model.Compression{Min: feature.Min, Max: feature.Max, Centre: feature.Min, Spread: 1}
	s.calls++
	switch s.Flaw {
	case "compression without spread":
		c.Spread = feature.Deviation
	case "compression off centre":
		c.Centre--
	case "compression to a point":
		c.Max = c.Min
	case "compression remembers":
		c.Spread = s.calls
	}
	return c
}

type flawedScaler struct {
	flawed
	total float64
}

func (s *flawedScaler) Fit(feature model.Sample) model.Scaling {
	scaling := model.Scaling{Centre: feature.Mean, Factor: 1}
	switch s.total += feature.Mean; s.Flaw {
	case "divides by zero":
		scaling.Factor /= feature.Deviation
	case "mutes":
		scaling.Factor = 0
	case "remembers":
		scaling.Centre = s.total
	}
	return scaling
}
