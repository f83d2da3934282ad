package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// onEachPath runs a test on every path at both precisions, with the error that each may make.
func onEachPath(t *testing.T, single func(*rig[float32]), double func(*rig[float64])) {
	for _, name := range Paths() {
		t.Run(name, func(t *testing.T) {
			defer Use(name)()
			single(&rig[float32]{t, For[float32](), rand.New(rand.NewPCG(1, 2)), 1e-6})
			double(&rig[float64]{t, For[float64](), rand.New(rand.NewPCG(3, 4)), 1e-14})
		})
	}
}

type rig[T Float] struct {
	*testing.T
	*Ops[T]
	random *rand.Rand
	within float64
}

// fenced returns n values in [−1, 1) between two runs of NaN, which spoil the
// result of a stray read. It fails the test if they are written to.
func fenced[E, T Float](r *rig[T], n int) []E {
	const fence = 129 // odd, so that nothing is aligned
	all := slices.Repeat([]E{E(math.NaN())}, n+2*fence)
	for i := range n {
		all[fence+i] = E(2*r.random.Float64() - 1)
	}
	r.Cleanup(func() {
		if slices.ContainsFunc(slices.Concat(all[:fence], all[fence+n:]), func(v E) bool { return !math.IsNaN(float64(v)) }) {
			r.Error("a write outside the slice")
		}
	})
	return all[fence : fence+n : fence+n]
}

func (r *rig[T]) expect(what string, got, want, scale float64) {
	r.Helper()
	if !(math.Abs(got-want) <= r.within*scale) {
		r.Fatalf("%s at %T: got %v, want %v", what, T(0), got, want)
	}
}

func TestCurves(t *testing.T) { onEachPath(t, checkCurves[float32], checkCurves[float64]) }

func checkCurves[T Float](r *rig[T]) {
	for _, curve := range []struct {
		name        string
		reach, base float64
		apply       func([]T)
		want        func(float64) float64
	}{
		{"Exp2", 60, 0, r.Exp2, math.Exp2},
		{"Tanh", 5, 1, r.Tanh, func(x float64) float64 { return math.Tanh(x * math.Ln2 / 2) }},
		{"Tanh", 1e9, 1, r.Tanh, func(x float64) float64 { return math.Copysign(1, x) }},
		{"Power 1", 3, 0, func(x []T) { r.Power(x, 1) }, func(x float64) float64 { return x }},
		{"Power 5", 3, 0, func(x []T) { r.Power(x, 5) }, func(x float64) float64 { return math.Pow(x, 5) }},
	} {
		x := fenced[T](r, 20*r.Lanes)
		for i := range x {
			x[i] *= T(curve.reach)
		}
		before := slices.Clone(x)
		curve.apply(x)
		for i, v := range before {
			want := curve.want(float64(v))
			r.expect(curve.name, float64(x[i]), want, (curve.base+math.Abs(want))/2)
		}
	}
	x := slices.Repeat([]T{T(math.NaN()), T(math.Inf(-1)), -1e30, -2000}, r.Lanes)
	r.Exp2(x)
	for _, v := range x {
		r.expect("Exp2 far below zero", float64(v), 0, 1e-4)
	}
}

func TestSums(t *testing.T) { onEachPath(t, checkSums[float32], checkSums[float64]) }

func checkSums[T Float](r *rig[T]) {
	tile := fenced[T](r, 7*r.Lanes)
	for count := range 11 {
		sums, coef, at := fenced[float64](r, r.Lanes), fenced[T](r, count), make([]int32, count)
		want := slices.Clone(sums)
		for j := range at {
			at[j] = int32(r.random.IntN(7) * r.Lanes)
			for lane := range want {
				want[lane] += float64(coef[j]) * float64(tile[int(at[j])+lane])
			}
		}
		r.Accumulate(sums, tile, at, coef)
		for lane := range want {
			r.expect("Accumulate", sums[lane], want[lane], 1)
		}
	}
	sums := fenced[float64](r, len(tile))
	before := slices.Clone(sums)
	r.AddScaled(sums, tile, 1.0/3)
	for i := range sums {
		r.expect("AddScaled", sums[i], before[i]+float64(tile[i])/3, 1e-15/r.within)
	}
	checkAdder(r, tile)
	products := fenced[float64](r, r.Lanes)
	want := slices.Clone(products)
	r.AddProducts(products, tile, before)
	for i, v := range tile {
		want[i%r.Lanes] += before[i] * float64(v)
	}
	for lane := range want {
		r.expect("AddProducts", products[lane], want[lane], 1e-14/r.within)
	}
}

func TestSearches(t *testing.T) { onEachPath(t, checkSearches[float32], checkSearches[float64]) }

func checkSearches[T Float](r *rig[T]) {
	for _, lines := range []int{1, 2, 9, MaxSearch / r.Lanes} {
		for range 20 {
			n := lines * r.Lanes
			v, a, b, penalty := fenced[T](r, n), fenced[T](r, n), fenced[T](r, n), make([]T, n)
			want := make([]float64, n)
			for i := range v {
				penalty[i] = T(r.random.IntN(2)) * 1e30
				want[i] = float64(v[i]) - 0.5*(float64(a[i])-float64(b[i]))
			}
			penalty[r.random.IntN(n)] = 0
			top := r.Step(v, a, b, penalty, 0.5)
			for i := range v {
				r.expect("Step", float64(v[i]), want[i], 1)
				if penalty[top] != 0 || penalty[i] == 0 && want[i] > want[top]+2e-3 {
					r.Fatalf("Step chose %v over %v", v[top]-penalty[top], v[i])
				}
			}

			drop := func(i int) float64 { return max(3-float64(v[i])-float64(penalty[i]), 0) }
			gain := func(i int) float64 { return drop(i) * drop(i) / max(2+float64(b[i])-2*float64(a[i]), 0.25) }
			best, got := r.Partner(v, a, b, penalty, 3, 2, 0.25)
			largest := 0.0
			for i := range v {
				largest = max(largest, drop(i))
				if gain(i) > 1.003*gain(best) {
					r.Fatalf("Partner chose a gain of %v over %v", gain(best), gain(i))
				}
			}
			r.expect("Partner's drop", float64(got), largest, 1)
		}
	}
}

func TestEnvironmentForcesPath(t *testing.T) {
	if os.Getenv("HINGE_SIMD_CHILD") != "" {
		fmt.Println("path:", Path(), Err())
		return
	}
	wants := map[string]string{"sse9": `path: ` + Paths()[0] + ` HINGE_SIMD is "sse9"`}
	for _, name := range Paths() {
		wants[strings.ToUpper(name)] = "path: " + name + " <nil>"
	}
	for value, want := range wants {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestEnvironmentForcesPath$")
		child.Env = append(os.Environ(), "HINGE_SIMD_CHILD=1", "HINGE_SIMD="+value)
		if out, err := child.Output(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("HINGE_SIMD=%s gave %q, %v; want %q", value, out, err, want)
		}
	}
}

// checkAdder takes its rows from a tile of seven lines, so that they overlap and differ.
func checkAdder[T Float](r *rig[T], tile []T) {
	sums := fenced[float64](r, 2*r.Lanes)
	want, adder := slices.Clone(sums), r.Adder(sums)
	for _, line := range []int{1, 3, 0, 5, 4, 2} {
		row, coef := tile[line*r.Lanes:][:len(sums)], r.random.NormFloat64()
		adder.Add(row, coef)
		addScaled(want, row, coef)
	}
	adder.Finish()
	for i := range sums {
		r.expect("Adder", sums[i], want[i], 1e-14/r.within)
	}
}
