package partitions

import (
	"slices"

	"github.com/hinge/hinge/model"
)

// Fallback returns the shared model that answers in a partition that has none. Its Model is nil if none has one.
func Fallback(fleets []*model.Fleet) model.Answerer {
	for p, fleet := range fleets {
		if shared := fleet.Model(""); shared != nil {
			return model.Answerer{Model: shared, Partition: p}
		}
	}
	return model.Answerer{}
}

// Predict gives each key its own model, or else the shared one of its partition, or else the Fallback, which must exist.
func Predict(fleets []*model.Fleet, rows *model.KeyedRows, reasons int) model.Predictions {
	fallback := Fallback(fleets)
	answerers := slices.Repeat([]model.Answerer{fallback}, len(rows.Keys))
	for i, key := range rows.Keys {
		p := model.PartitionOf(key, len(fleets))
		if own := fleets[p].Model(key); own != nil {
			answerers[i] = model.Answerer{Model: own, Partition: p, Own: true}
		} else if shared := fleets[p].Model(""); shared != nil {
			answerers[i] = model.Answerer{Model: shared, Partition: p}
		}
	}
	return rows.Predict(answerers, fallback, reasons)
}
