package cmd

import (
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// explanationRows lays explanations out as a row for each contribution. A row
// with none, such as a bad one, still gets one row, with nulls. Only a classifier has a rival, and a detector's vectors have no label.
func explanationRows(explanations []model.Explanation, p model.Predictions, ids *model.Column, firstRow int, withWords bool) model.Rows {
	var (
		row          = model.Column{Name: "row", Kind: model.Int}
		prediction   = model.Column{Name: "prediction", Kind: model.Text}
		rival        = model.Column{Name: "rival", Kind: model.Text}
		bias         = model.Column{Name: "bias", Kind: model.Float}
		rank         = model.Column{Name: "rank", Kind: model.Int}
		vector       = model.Column{Name: "vector_id", Kind: model.Text}
		label        = model.Column{Name: "vector_label", Kind: model.Text}
		contribution = model.Column{Name: "contribution", Kind: model.Float}
		shared       = model.Column{Name: "shared_words", Kind: model.Text}

		sources            []int
		badRows, noVectors []bool
	)
	for i, e := range explanations {
		vectors := e.Vectors
		if len(vectors) == 0 {
			vectors = []model.Contribution{{}}
		}
		for k, v := range vectors {
			sources, badRows, noVectors = append(sources, i), append(badRows, e.Class == ""), append(noVectors, len(e.Vectors) == 0)
			row.Ints = append(row.Ints, int64(firstRow+i))
			prediction.Texts = append(prediction.Texts, e.Class)
			rival.Texts = append(rival.Texts, e.Rival)
			bias.Floats = append(bias.Floats, e.Bias)
			rank.Ints = append(rank.Ints, int64(k+1))
			vector.Texts = append(vector.Texts, v.ID)
			label.Texts = append(label.Texts, v.Label)
			contribution.Floats = append(contribution.Floats, v.Value)
			shared.Texts = append(shared.Texts, v.Words)
		}
	}
	prediction.Null, rival.Null, bias.Null = badRows, badRows, badRows
	rank.Null, vector.Null, label.Null, contribution.Null = noVectors, noVectors, noVectors, noVectors

	columns := []model.Column{row}
	if ids != nil && ids.Kind != model.List && ids.Kind != model.SparseList && ids.Kind != model.Other {
		columns = append(columns, model.Column{
			Name: ids.Name, Kind: ids.Kind,
			Ints: pick(ids.Ints, sources), Floats: pick(ids.Floats, sources), Texts: pick(ids.Texts, sources), Null: pick(ids.Null, sources),
		})
	}
	switch p.Task {
	case solver.Classify:
		columns = append(columns, prediction, rival, bias, rank, vector, label, contribution)
	case solver.Detect:
		score := model.Column{Name: "score", Kind: model.Float, Floats: pick(p.Score, sources)}
		columns = append(columns, asKind(prediction, model.Bool), score, bias, rank, vector, contribution)
	case solver.Regress:
		columns = append(columns, asKind(prediction, model.Float), bias, rank, vector, asKind(label, model.Float), contribution)
	}
	if shared.Null = noVectors; withWords {
		columns = append(columns, shared)
	}
	if p.Answers != nil {
		columns = append(columns, answerColumns(pick(p.Answers, sources))...)
	}
	return model.Rows{Len: len(sources), Columns: columns}
}

// asKind reads a column of text as booleans or as numbers. What is neither is null.
func asKind(texts model.Column, kind model.Kind) model.Column {
	c := model.Column{Name: texts.Name, Kind: kind, Null: make([]bool, len(texts.Texts))}
	for i, text := range texts.Texts {
		number, _ := texts.Number(i)
		switch c.Null[i] = text == ""; {
		case kind == model.Float:
			c.Floats = append(c.Floats, number)
		case text == "true":
			c.Ints = append(c.Ints, 1)
		default:
			c.Ints = append(c.Ints, 0)
		}
	}
	return c
}

// answerColumns say whose vectors they are.
func answerColumns(answers []model.Answer) []model.Column {
	key, own := model.Column{Name: "key", Kind: model.Text}, model.Column{Name: "own_model", Kind: model.Bool, Ints: make([]int64, len(answers))}
	for i, answer := range answers {
		key.Texts, key.Null = append(key.Texts, answer.Key), append(key.Null, answer.Key == "")
		if answer.Own {
			own.Ints[i] = 1
		}
	}
	return []model.Column{key, own}
}

func pick[T any](cells []T, at []int) []T {
	if len(cells) == 0 {
		return nil
	}
	picked := make([]T, len(at))
	for i, source := range at {
		picked[i] = cells[source]
	}
	return picked
}
