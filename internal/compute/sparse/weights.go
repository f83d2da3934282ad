package sparse

import (
	"gonum.org/v1/gonum/floats"
)

// Weights are a weighted sum of points, which is all that the linear kernel needs of them.
type Weights struct {
	Point []float64 // its entries are in no order
	Total float64   // of the coefficients, which is how many times another point's offset counts
}

// Sum returns Σ coef[j]·points[j].
func (h Head) Sum(points [][]float64, coef []float64) Weights {
	w := Weights{Point: make([]float64, h+1), Total: floats.Sum(coef)}
	var ids Table
	for j, point := range points {
		floats.AddScaled(w.Point[:h+1], coef[j], point[:h+1])
		entries := h.Entries(point)
		for k := 1; k < len(entries); k += 2 {
			at := int(h) + 1 + 2*ids.Add(int64(entries[k-1]))
			if at == len(w.Point) {
				w.Point = append(w.Point, entries[k-1], 0)
			}
			w.Point[at+1] += coef[j] * entries[k]
		}
	}
	return w
}

// Products returns the dot product of the weights with each point of a linear kernel's Index.
func (x *Index) Products(w Weights) []float64 {
	products := make([]float64, x.padded)
	if x.padded > 0 {
		x.addProducts(products, w.Point, 1, w.Total, w.Point[x.head])
	}
	return products
}
