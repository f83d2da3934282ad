package gram

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hinge/hinge/internal/compute/simd"
)

const smallGamma = 0.2

func smallRows(random *rand.Rand, n, features int) (rows [][]float64) {
	for range n {
		x := make([]float64, features)
		for f := range x {
			x[f] = 100 + random.NormFloat64()
		}
		rows = append(rows, x)
	}
	return rows
}

func plainRBF(x, z []float64) float64 { return math.Exp(-smallGamma * SquaredDistance(x, z)) }

// onSmallRows gives a test rows of several shapes, on each path, with a sum over every other row and its plain value.
func onSmallRows(t *testing.T, test func(t *testing.T, rows [][]float64, terms Terms, sum func(x []float64) float64)) {
	for _, path := range simd.Paths() {
		t.Run(path, func(t *testing.T) {
			defer simd.Use(path)()
			random := rand.New(rand.NewPCG(1, 2))
			for _, shape := range [][2]int{{200, 8}, {2, 1}, {48, 13}, {65, 3}} {
				rows, terms := smallRows(random, shape[0], shape[1]), Terms{}
				for i := 0; i < len(rows); i += 2 {
					terms.Vectors, terms.Coef = append(terms.Vectors, i), append(terms.Coef, random.NormFloat64())
				}
				test(t, rows, terms, func(x []float64) (sum float64) {
					for j, i := range terms.Vectors {
						sum += terms.Coef[j] * plainRBF(x, rows[i])
					}
					return sum
				})
			}
		})
	}
}

func TestAReusedSquareEqualsThePlainValues(t *testing.T) {
	var s Square
	onSmallRows(t, func(t *testing.T, rows [][]float64, terms Terms, sum func([]float64) float64) {
		rows[0][0] += 1000 // a far row
		s.Reset(Form{Family: RBF, Gamma: smallGamma}, rows)
		var index []int32
		for _, i := range terms.Vectors {
			index = append(index, int32(i))
		}
		for _, how := range []string{"by tiles", "from kept rows"} {
			sums := make([]float64, s.Padded())
			s.AddSum(sums, index, terms.Coef)
			for i, x := range rows {
				if !(math.Abs(sums[i]-sum(x)) < 1e-4) {
					t.Errorf("%s, the sum at row %d of %d is %v, want %v", how, i, len(rows), sums[i], sum(x))
				}
				if got, want := s.Row(i)[1], plainRBF(x, rows[1]); !(math.Abs(float64(got)-want) < 1e-5) {
					t.Errorf("the value of row %d of %d is %v, want %v", i, len(rows), got, want)
				}
			}
		}
	})
}

func TestACompactEqualsThePlainSumOrSaysItIsUnsure(t *testing.T) {
	var space CompactSpace
	onSmallRows(t, func(t *testing.T, rows [][]float64, terms Terms, sum func([]float64) float64) {
		bias, got := -sum(rows[0]), make([]float64, 2)
		c, ok := NewCompact(smallGamma, rows, []Terms{terms, terms}, []float64{1000, bias})
		if !ok || c.Evaluate(got, rows[0], &space) || c.Evaluate(got, make([]float64, len(rows[0])), &space) {
			t.Fatalf("made: %v; it must be unsure at a value of zero, and at a far row", ok)
		}
		for _, x := range rows[1:] {
			if !c.Evaluate(got, x, &space) || !(math.Abs(got[0]-1000-sum(x))+math.Abs(got[1]-bias-sum(x)) < 1e-4) {
				t.Errorf("got %v, want %v more than the biases", got, sum(x))
			}
		}
	})
}

func TestRBFRowIsAsExactAsFloat64(t *testing.T) {
	onSmallRows(t, func(t *testing.T, rows [][]float64, _ Terms, _ func([]float64) float64) {
		rows[0][0] = 1e150
		for j, got := range RBFRow(nil, smallGamma, rows[1], rows) {
			if want := plainRBF(rows[1], rows[j]); !(math.Abs(got-want) < 1e-13) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}
