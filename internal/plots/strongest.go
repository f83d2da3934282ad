package plots

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Strongest names the two features that move a model's decisions most, from
// one deviation below their means to one above. Categories make poor axes and
// are passed over, and numbers with few values count for little. The features
// in keep count double, so that a live picture does not flit between near
// equals. It returns nil when there is no choice to make, or too many numbers
// for any two to stand for them.
func Strongest(m *model.Model, keep []string) []string {
	const mostNumbers = 64
	m = m.Member("")
	features := m.Features()
	var numbers []int
	for j, f := range features {
		if !f.OneHot {
			numbers = append(numbers, j)
		}
	}
	if len(features) <= 2 || len(numbers) < 2 || len(numbers) > mostNumbers {
		return nil
	}

	vectors, _ := supportVectors(m, 100) // without them, no feature is found coarse
	strength := map[int]float64{}
	for _, j := range numbers {
		strength[j] = influence(m, features, j)
		if coarse(vectors, j) {
			strength[j] /= 50
		}
		if slices.Contains(keep, features[j].Name) {
			strength[j] *= 2
		}
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	first, second := features[numbers[0]].Name, features[numbers[1]].Name
	if slices.Equal(keep, []string{second, first}) {
		return keep
	}
	return []string{first, second}
}

func influence(m *model.Model, features []model.Feature, j int) float64 {
	probe := solver.Rows{means(features), means(features), means(features)}
	step := cmp.Or(features[j].Deviation, inverse(features[j].Scaling.Factor))
	probe[1][j] -= step
	probe[2][j] += step
	_, g := m.Decide(probe)
	return floats.Distance(g.RawRowView(0), g.RawRowView(1), 1) + floats.Distance(g.RawRowView(0), g.RawRowView(2), 1)
}

// coarse reports whether feature j would line the rows up in a few stripes.
func coarse(rows []example, j int) bool {
	values := map[float64]bool{}
	for _, row := range rows {
		values[row.features[j]] = true
	}
	return len(values) < min(len(rows)/2, 8)
}

// inverse undoes a scaling factor. A muted feature stays where it is.
func inverse(factor float64) float64 {
	if factor == 0 {
		return 0
	}
	return 1 / factor
}
