package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/simd"
)

// measurePrimitive times Σ coef·K on one core, on dense random rows. It counts
// the dot products alone as work, though the time includes the exponentials.
func (b *bench) measurePrimitive() {
	const rows, vectors = 1536, 1024
	header("Path", "Features", "GFLOP/s", "FMA peak", "Share of the peak")
	for _, path := range simd.Paths() {
		if path == "portable" {
			continue
		}
		restore := simd.Use(path)
		for _, features := range []int{8, 123, 784} {
			sum := randomSum(rows, vectors, features)
			var got, peak series
			for range 10 * b.runs {
				var flops int
				seconds := timed(func() { flops = simd.Spin(2_000_000) })
				peak.add(float64(flops) / seconds)
				got.add(2 * rows * vectors * float64(features) / timed(sum))
			}
			row(path, fmt.Sprint(features), digits(got.median()/1e9), digits(peak.median()/1e9), got.over(peak).percent())
		}
		restore()
	}
}

func randomSum(rows, vectors, features int) (evaluate func()) {
	random := rand.New(rand.NewPCG(1, 1))
	x := make([][]float64, rows)
	for i := range x {
		for range features {
			x[i] = append(x[i], random.NormFloat64())
		}
	}
	index, coef := make([]int32, vectors), make([]float64, vectors)
	for j := range index {
		index[j], coef[j] = int32(j), random.NormFloat64()
	}
	codec := gram.NewCodec[float32](gram.Form{Family: gram.RBF, Gamma: 1 / float64(features)}, x)
	var (
		panels  gram.Panels[float32]
		records gram.Records[float32]
	)
	panels.Reset(codec, x, 1)
	records.Reset(codec, x, 1)
	sum, sums := new(gram.Sum[float32]), make([]float64, panels.Padded())
	sum.Reset(&records, index, coef)
	return func() { sum.AddTo(sums, &panels, 1) }
}
