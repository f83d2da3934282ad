package results

import (
	"strconv"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

func labelForm(kind model.Kind) *columnar.Form {
	switch kind {
	case model.Int:
		return columnar.IntForm
	case model.Bool:
		return columnar.BoolForm
	}
	return columnar.TextForm
}

// labelColumn holds the class that each of indices points to, in the label's own type; −1 is null.
func labelColumn(kind model.Kind, classes []string, indices []int) columnar.Column {
	null := func(i int) bool { return indices[i] < 0 }
	switch kind {
	case model.Bool:
		return columnar.BoolColumn(len(indices), func(i int) bool { return !null(i) && classes[indices[i]] == "true" }, null)
	case model.Int:
		numbers := make([]int64, len(classes)+len(indices))
		byClass, values := numbers[:len(classes)], numbers[len(classes):]
		for i, name := range classes {
			byClass[i], _ = strconv.ParseInt(name, 10, 64) // the model wrote them
		}
		for i, index := range indices {
			if index >= 0 {
				values[i] = byClass[index]
			}
		}
		return columnar.NumberColumn(columnar.IntForm, values, null)
	}
	return columnar.IndexedTextColumn(classes, indices)
}
