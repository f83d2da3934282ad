package results

import (
	"slices"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// answerFields are those that keys add to predictions. A key is always text, so that one stream has one type.
var answerFields = []columnar.Field{
	{Name: "key", Form: columnar.TextForm, MaxCellBytes: 5 + model.MaxKeyBytes},
	{Name: "partition", Form: columnar.IntForm, MaxCellBytes: 9},
	{Name: "own_model", Form: columnar.BoolForm, MaxCellBytes: 1},
}

func answerColumns(answers []model.Answer) []columnar.Column {
	return []columnar.Column{
		keyColumn(mapSlice(answers, func(a *model.Answer) string { return a.Key })),
		columnar.NumberColumn(columnar.IntForm, mapSlice(answers, func(a *model.Answer) int64 { return int64(a.Partition) }), nil),
		columnar.BoolColumn(len(answers), func(i int) bool { return answers[i].Own }, nil),
	}
}

func keyColumn(keys []string) columnar.Column {
	return columnar.TextColumn(keys, func(i int) bool { return keys[i] == "" })
}

func versionColumn(p model.Predictions) columnar.Column {
	versions := slices.Repeat([]int64{int64(p.Version)}, len(p.Class))
	for i := range p.Answers {
		versions[i] = int64(p.Answers[i].Version)
	}
	return columnar.NumberColumn(columnar.IntForm, versions, nil)
}

// ByKey returns a report with the columns key and partition.
func ByKey(report columnar.Table, keys []string, partition int) columnar.Table {
	if len(keys) != report.Len {
		panic("arrowio: the report does not have a key for each row")
	}
	var b columnar.Builder
	for i, field := range report.Fields {
		b.Add(field, report.Column(i))
	}
	b.Add(columnar.Field{Name: "key"}, keyColumn(keys))
	b.Add(columnar.Field{Name: "partition"}, columnar.NumberColumn(columnar.IntForm, slices.Repeat([]int64{int64(partition)}, report.Len), nil))
	return b.Table(report.Len)
}
