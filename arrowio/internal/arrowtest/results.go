package arrowtest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hinge/hinge/model"
)

// Predictions returns n predictions, all of the one class.
func Predictions(n int, kind model.Kind, class string) model.Predictions {
	return model.Predictions{
		Version: 7, LabelKind: kind, Classes: []string{class},
		Class: make([]int, n), Score: make([]float64, n), Probability: make([]float64, n), Status: make([]model.RowStatus, n),
	}
}

// LongestPredictions fills every cell of n predictions to its limit.
func LongestPredictions(n int) model.Predictions {
	p := Predictions(n, model.Text, strings.Repeat("c", model.MaxLabelBytes))
	p.Reasons = map[int]string{}
	for i := range n {
		p.Status[i], p.Reasons[i] = model.Imputed, strings.Repeat("é", model.MaxReasonBytes)
	}
	return p
}

// Summary returns so many pairs, with a different value in each field.
func Summary(pairs int) model.Summary {
	return model.Summary{LabelKind: model.Int, Pairs: slices.Repeat([]model.PairSummary{{
		Version: 1, TrainedAt: time.Unix(2, 0), RowsSeen: 3, Rows: 4, ClassA: "5", ClassB: "6",
		SupportVectors: 7, OnMargin: 8, InsideMargin: 9, OnBoundary: 10, Misclassified: 11, AtBound: -1, VectorsAdded: 13, VectorsRemoved: 14,
		Margin: 15, Bias: -16, Objective: 17, KKTGap: 18, DualityGap: math.NaN(), Converged: true, Iterations: 21, FitSeconds: 22,
		Accuracy: 23, Kappa: 24, MajorityAccuracy: 25, RepeatAccuracy: 26,
	}}, pairs)}
}

// Vectors returns n vectors of so many features.
func Vectors(n, features int) model.Vectors {
	v := model.Vectors{
		Version: 9, LabelKind: model.Bool,
		List:     slices.Repeat([]model.Vector{{Label: "true", ClassA: "false", ClassB: "true", Alpha: 1, Slack: 0.5, Distance: math.NaN(), Region: model.InsideMargin}}, n),
		IDs:      model.Column{Name: "trip", Kind: model.Text, Texts: slices.Repeat([]string{"t"}, n)},
		Features: model.Rows{Len: n},
	}
	for i := range features {
		v.Features.Columns = append(v.Features.Columns, model.Column{Name: fmt.Sprint("x", i), Kind: model.Float, Floats: slices.Repeat([]float64{float64(i)}, n)})
	}
	return v
}

// Notes returns rows of an id and a note, whose texts have these lengths.
func Notes(lengths ...int) model.Rows {
	ids, texts := make([]int64, len(lengths)), make([]string, len(lengths))
	for i, n := range lengths {
		ids[i], texts[i] = int64(i), strings.Repeat("n", n)
	}
	return model.Rows{Len: len(lengths), Columns: []model.Column{
		{Name: "id", Kind: model.Int, Ints: ids}, {Name: "note", Kind: model.Text, Texts: texts},
	}}
}
