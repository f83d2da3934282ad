package plots

import (
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// example is a row to draw, as a model's features.
type example struct {
	features []float64
	class    int     // an index into the model's classes, or −1
	label    float64 // of a regression; else NaN
}

func featuresOf(examples []example) [][]float64 {
	rows := make([][]float64, len(examples))
	for i, e := range examples {
		rows[i] = e.features
	}
	return rows
}

// supportVectors returns up to limit of a model's support vectors, each once.
func supportVectors(m *model.Model, limit int) ([]example, error) {
	vectors := m.Vectors(limit)
	if len(vectors.List) == 0 {
		return nil, nil
	}
	x, err := m.Matrix(vectors.Features)
	if err != nil {
		return nil, err
	}
	classes, seen := m.Summary().Classes, map[int64]bool{}
	var examples []example
	for i, v := range vectors.List {
		if row := x.RawRowView(i); !seen[v.Row] && !floats.HasNaN(row) {
			seen[v.Row] = true
			examples = append(examples, example{row, max(slices.Index(classes, v.Label), 0), numberOf(&model.Column{Kind: model.Text, Texts: []string{v.Label}}, 0, vectors.Task)})
		}
	}
	return examples, nil
}

// sample draws up to limit usable rows evenly from data, the same ones each
// time, and counts how many there were.
func sample(m *model.Model, data iter.Seq2[model.Rows, error], limit int) (examples []example, usable int, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	summary, label := m.Summary(), labelColumn(m)
	for rows, err := range data {
		if err != nil {
			return nil, 0, err
		}
		if rows.Len == 0 {
			continue
		}
		x, err := m.Matrix(rows)
		if err != nil {
			return nil, 0, err
		}
		labels := rows.Column(label)
		for i := range rows.Len {
			if floats.HasNaN(x.RawRowView(i)) {
				continue
			}
			slot := usable
			if usable++; slot < limit {
				examples = append(examples, example{})
			} else if slot = random.IntN(usable); slot >= limit {
				continue
			}
			examples[slot] = example{slices.Clone(x.RawRowView(i)), classOf(labels, i, &summary), numberOf(labels, i, summary.Task)}
		}
	}
	if usable == 0 {
		return nil, 0, errors.New("the data has no row that the model can use; `hinge predict` gives the reason for each")
	}
	return examples, usable, nil
}

func labelColumn(m *model.Model) string {
	for _, c := range m.Columns() {
		if c.Use == "label" {
			return c.Name
		}
	}
	return model.DefaultSpec().Columns.Label
}

func classOf(labels *model.Column, row int, summary *model.Summary) int {
	if labels == nil {
		return -1
	}
	label, err := labels.Label(row, summary.LabelKind)
	if err != nil {
		return -1
	}
	return slices.Index(summary.Classes, label)
}

func numberOf(labels *model.Column, row int, task solver.Task) float64 {
	if labels != nil && task == solver.Regress {
		if number, err := labels.Number(row); err == nil {
			return number
		}
	}
	return math.NaN()
}
