package model

import (
	"cmp"
	"time"

	"github.com/hinge/hinge/internal/setting"
)

// Keys governs the models of the values of Columns.Key. A field left zero takes its default.
type Keys struct {
	Partitions int           `yaml:"partitions"` // the keys hash into so many, which a stage's workers share out; default 16
	Limit      int           `yaml:"limit"`      // keys with a window of their own; default 100000
	MinRows    int           `yaml:"min_rows"`   // labelled rows before a key's own model answers; default 50
	Idle       time.Duration `yaml:"idle"`       // without a row, after which a key is dropped; default 0, never
	Cache      Bytes         `yaml:"cache"`      // of the keys' models in a scorer; default 256 MiB
}

var defaultKeys = Keys{Partitions: 16, Limit: 100_000, MinRows: 50, Cache: 256 << 20}

// maxPartitions is as many as one worker can keep leases and records for.
const maxPartitions = 256

// WithDefaults fills in the fields that are zero.
func (k Keys) WithDefaults() Keys {
	d := defaultKeys
	return Keys{cmp.Or(k.Partitions, d.Partitions), cmp.Or(k.Limit, d.Limit), cmp.Or(k.MinRows, d.MinRows), k.Idle, cmp.Or(k.Cache, d.Cache)}
}

func (k Keys) check(columns Columns) error {
	if k == (Keys{}) {
		return nil
	}
	switch k = k.WithDefaults(); {
	case k.Partitions < 1 || k.Partitions > maxPartitions:
		return setting.Errorf("keys.partitions", "must be from 1 to %d, not %d", maxPartitions, k.Partitions)
	case k.Limit < 1:
		return setting.Errorf("keys.limit", "must be at least 1, not %d", k.Limit)
	case k.MinRows < 1:
		return setting.Errorf("keys.min_rows", "must be at least 1, not %d", k.MinRows)
	case k.Idle < 0:
		return setting.Errorf("keys.idle", "must not be negative")
	case k.Cache < 1<<20: // as when its unit is forgotten
		return setting.Errorf("keys.cache", "must be at least 1MiB, not %v", k.Cache)
	case columns.Key == "" && k != defaultKeys:
		return setting.Errorf("keys", "these settings do nothing without columns.key; name the column whose values each get a model")
	}
	return nil
}
