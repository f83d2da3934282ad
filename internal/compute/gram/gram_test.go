package gram

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/testkit/kkt"
)

func form(f Form, k func(x, z []float64) float64) Form {
	f.Exact = func(dst []float64, a, b [][]float64) {
		for i := range dst[:len(a)*len(b)] {
			dst[i] = k(a[i/len(b)], b[i%len(b)])
		}
	}
	return f
}

var rbf = kkt.RBF(0.3)

var forms = map[string]Form{
	"rbf":        form(Form{Family: RBF, Gamma: 0.3}, rbf),
	"custom":     form(Form{}, func(x, z []float64) float64 { return 1 / (1 + SquaredDistance(x, z)) }),
	"polynomial": form(Form{Family: Polynomial, Gamma: 0.1, Coef0: 0.5, Degree: 3}, func(x, z []float64) float64 { return math.Pow(0.1*floats.Dot(x, z)+0.5, 3) }),
	"sigmoid":    form(Form{Family: Sigmoid, Gamma: 0.2, Coef0: -0.4}, func(x, z []float64) float64 { return math.Tanh(0.2*floats.Dot(x, z) - 0.4) }),
}

// shape fills in row i of 300.
type shape struct {
	features int
	rbfOnly  bool
	fill     func(x []float64, i int, random *rand.Rand)
}

func cloud(around func(i int) float64) func([]float64, int, *rand.Rand) {
	return func(x []float64, i int, random *rand.Rand) {
		for f := range x {
			x[f] = around(i) + random.NormFloat64()/math.Sqrt(float64(len(x)))
		}
	}
}

var shapes = map[string]shape{
	"narrow":               {3, false, cloud(func(int) float64 { return 0 })},
	"wide":                 {90, false, cloud(func(int) float64 { return 0 })},
	"far from the origin":  {3, true, cloud(func(int) float64 { return 1.7e9 })},
	"two distant clusters": {3, true, cloud(func(i int) float64 { return float64(i%7/6) * 1e5 })},
	"beyond float32":       {3, true, cloud(func(i int) float64 { return float64(i%50/48) * 1e200 })},
	"numbers, one-hots and a constant": {24, false, func(x []float64, i int, random *rand.Rand) {
		x[3+min(random.IntN(30), 10)], x[14+random.IntN(8)] = 1, 1
		x[1], x[22], x[23] = random.NormFloat64(), random.Float64(), 0.5+float64(i/280)
	}},
	"very sparse, but for one row": {400, false, func(x []float64, i int, random *rand.Rand) {
		x[0] = random.NormFloat64()
		for range 3 + i/299*2000 {
			x[random.IntN(len(x))] = random.Float64() / float64(1+i/299*10)
		}
	}},
	"all alike": {5, false, func(x []float64, _ int, _ *rand.Rand) { x[2] = 1 }},
	"sparse, then fuller": {60, false, func(x []float64, i int, random *rand.Rand) {
		for range 2 + i/200*6 + i/290*80 {
			x[random.IntN(len(x))] = random.Float64()
		}
	}},
}

func TestEveryRouteGivesTheKernel(t *testing.T) {
	for name, s := range shapes {
		random, rows := rand.New(rand.NewPCG(5, 6)), make([][]float64, 300)
		for i := range rows {
			rows[i] = make([]float64, s.features)
			s.fill(rows[i], i, random)
		}
		for kernel, f := range forms {
			if s.rbfOnly && f.Family != RBF {
				continue
			}
			exact := make([]float64, len(rows)*len(rows))
			f.Exact(exact, rows, rows)
			for _, path := range simd.Paths() {
				t.Run(path+"/"+kernel+"/"+name, func(t *testing.T) {
					defer simd.Use(path)()
					checkRoutes[float32](t, f, rows, exact, 3e-6)
					checkRoutes[float64](t, f, rows, exact, 1e-12)
				})
			}
		}
	}
}

// checkRoutes grows the rows in steps, as a window does, and compares Row, Fill and Sum with the exact kernel values after each.
func checkRoutes[T simd.Float](t *testing.T, f Form, rows [][]float64, exact []float64, within float64) {
	var (
		panels  Panels[T]
		records Records[T]
		index   []int32
		coef    []float64
	)
	for _, n := range []int{150, 250, 300} {
		known := len(index)
		for i := known; i < n; i++ {
			index, coef = append(index, int32(i)), append(coef, math.Sin(float64(i)))
		}
		if known == 0 {
			codec := NewCodec[T](f, rows[:n])
			panels.Reset(codec, rows[:n], 2)
			records.Reset(codec, rows[:n], 2)
		} else {
			panels.Update(rows[:n], index[known:])
			records.Update(rows[:n], index[known:], 2)
		}
		filled, row := make([][]T, n), make([]T, panels.Padded())
		for j := range filled {
			filled[j] = make([]T, panels.Padded())
		}
		Fill(filled, &panels, &records, index, 2)
		sums := make([]float64, panels.Padded())
		var sum Sum[T]
		sum.Reset(&records, index, coef)
		sum.AddTo(sums, &panels, 2)
		once := make([]float64, panels.Padded())
		AddSum(once, &panels, &records, index, coef, 2)
		for j := range n {
			Row(row, &panels, &records, &[1]int32{int32(j)})
			for i, want := range exact[j*len(rows):][:n] {
				if limit := within * (1 + math.Abs(want)); !(math.Abs(float64(row[i])-want) <= limit && math.Abs(float64(filled[j][i])-want) <= limit) {
					t.Fatalf("%T, %d rows: K(%d, %d) is %v by Row and %v by Fill; want %v", row, n, j, i, row[i], filled[j][i], want)
				}
			}
			if want := floats.Dot(exact[j*len(rows):][:n], coef); !(math.Abs(sums[j]-want) <= 10*within && math.Abs(once[j]-want) <= 10*within) {
				t.Fatalf("%T, %d rows: the sum at row %d is %v by a Sum and %v by AddSum; want %v", row, n, j, sums[j], once[j], want)
			}
		}
	}
}

// The rows lie nearly as far apart as rows that are not far can, so each sum is the one term of its own row.
func TestSumKeepsCoefficientsOfAnySize(t *testing.T) {
	f := forms["rbf"]
	distance := math.Sqrt(56 / (2 * f.Gamma * math.Log2E))
	rows, index := [][]float64{{distance, 0}, {-distance, 0}}, []int32{0, 1}
	for _, path := range simd.Paths() {
		t.Run(path, func(t *testing.T) {
			defer simd.Use(path)()
			var (
				panels  Panels[float32]
				records Records[float32]
				sum     Sum[float32]
			)
			codec := NewCodec[float32](f, rows)
			panels.Reset(codec, rows, 1)
			records.Reset(codec, rows, 1)
			for _, coef := range [][]float64{{1, -1}, {1e30, 1e25}, {-1e-30, 1e-25}, {1, 1e-21}, {1, -1e-22}, {1, 0}, {0, 0}} {
				sums := make([]float64, panels.Padded())
				sum.Reset(&records, index, coef)
				sum.AddTo(sums, &panels, 1)
				for i, want := range coef {
					if !(math.Abs(sums[i]-want) <= 1e-5*math.Abs(want)+1e-30*math.Abs(coef[1-i])) {
						t.Errorf("coefficients %v: the sum at row %d is %v", coef, i, sums[i])
					}
				}
			}
		})
	}
}

func TestTooManyEntriesWhenSparseColumnsFillUp(t *testing.T) {
	rows := make([][]float64, 100)
	for i := range rows {
		rows[i] = []float64{float64(i) / 100, 0, 0, 0, 0, 0}
	}
	var records Records[float32]
	codec := NewCodec[float32](forms["rbf"], rows)
	records.Reset(codec, rows, 1)
	if records.TooManyEntries() {
		t.Error("the rows that chose the codec do not fit it")
	}
	for _, x := range rows {
		x[3] = x[0]
	}
	records.Reset(codec, rows, 1)
	if !records.TooManyEntries() {
		t.Error("a column that is no longer constant went unnoticed")
	}
}

func TestASweepIsWithinItsOwnEstimate(t *testing.T) {
	for _, path := range simd.Paths() {
		defer simd.Use(path)()
		for name, s := range shapes {
			random, rows, coef := rand.New(rand.NewPCG(1, 1)), make([][]float64, 300), make([]float64, 163)
			for i := range rows {
				rows[i] = make([]float64, s.features)
				s.fill(rows[i], i, random)
			}
			for j := range coef {
				coef[j] = 10 * random.NormFloat64()
			}
			vectors, tested, got := rows[:len(coef)], rows[150:], make([]float64, 150)
			noise := Sweep(got, 0.3, tested, vectors, coef)
			for i, want := range forms["rbf"].Sums(tested, vectors, coef, 1) {
				if !(math.Abs(got[i]-want) <= SignSafetyFactor*noise && noise < 1e-3) {
					t.Fatalf("%s, %s: row %d has %v, want %v within %v", path, name, i, got[i], want, noise)
				}
			}
		}
	}
}
