package model

import (
	"cmp"
	"slices"

	"github.com/hinge/hinge/internal/setting"
)

// Validate returns an error that names the first config key with a fault.
func (s Spec) Validate() error {
	_, err := newLearner(s)
	return err
}

// checkValues checks all but the plugins.
func (s Spec) checkValues() error {
	for _, count := range []struct {
		key          string
		value, least int64
	}{
		{"retrain.rows", int64(s.Retrain.Rows), 1},
		{"retrain.min_rows", int64(s.Retrain.MinRows), 0},
		{"limits.classes", int64(s.Limits.Classes), 2},
		{"limits.categories", int64(s.Limits.Categories), 1},
		{"limits.features", int64(s.Limits.Features), 1},
		{"limits.window_rows", int64(s.Limits.WindowRows), 2},
		{"limits.waiting_rows", int64(s.Limits.WaitingRows), 1},
		{"limits.message_rows", int64(s.Limits.MessageRows), 1},
		{"limits.decoded_bytes", int64(s.Limits.DecodedBytes), 1},
	} {
		if count.value < count.least {
			return setting.Errorf(count.key, "must be at least %d, not %d", count.least, count.value)
		}
	}
	switch {
	case s.Limits.StateBytes != 0 && s.Limits.StateBytes < 1<<20: // as when its unit is forgotten
		return setting.Errorf("limits.state_bytes", "must be at least 1MiB, not %v", s.Limits.StateBytes)
	case s.Retrain.Budget < 0:
		return setting.Errorf("retrain.budget", "must not be negative")
	case s.Labels.Wait < 0:
		return setting.Errorf("labels.wait", "must not be negative")
	case s.Labels.Wait > 0 && s.Columns.ID == "":
		return setting.Errorf("columns.id", "must name a column, because labels.wait joins labels to rows by it")
	case s.Labels.Revise && s.Columns.ID == "":
		return setting.Errorf("columns.id", "must name a column, because labels.revise finds rows by it")
	}
	return cmp.Or(s.checkTask(), s.Columns.check(), s.Decision.check(s.Columns), s.Keys.check(s.Columns))
}

func (c Columns) check() error {
	switch {
	case c.Label == "":
		return setting.Errorf("columns.label", "must name a column")
	case c.Missing != "mean" && c.Missing != "reject":
		return setting.Errorf("columns.missing", "%q is not mean or reject", c.Missing)
	}
	for _, role := range c.roles()[1:] {
		if sameName(role.Name, c.Label) {
			return setting.Errorf("columns."+role.Use, "%q is the label column", role.Name)
		}
	}
	seen := map[string]bool{}
	for _, name := range c.Features {
		switch {
		case sameName(name, c.Label):
			return setting.Errorf("columns.features", "%q is the label column", name)
		case seen[name]:
			return setting.Errorf("columns.features", "%q is named twice", name)
		case c.ignores(name):
			return setting.Errorf("columns.features", "%q is also in columns.ignore", name)
		}
		seen[name] = true
	}
	return c.checkWords()
}

// roles lists the columns that have a part other than that of a feature, the label first.
func (c Columns) roles() []ColumnUse {
	all := []ColumnUse{{Name: c.Label, Use: "label"}, {Name: c.ID, Use: "id"}, {Name: c.Weight, Use: "weight"}, {Name: c.Time, Use: "time"}, {Name: c.Key, Use: "key"}}
	return slices.DeleteFunc(all, func(u ColumnUse) bool { return u.Name == "" })
}

func (c Columns) ignores(name string) bool {
	return hasName(c.Ignore, name)
}
