package model

import (
	"fmt"
	"slices"
)

// checkRestored says how the label or the features that are configured now differ
// from those of the kept rows, whose label column was oldLabel.
func (cr *columnReader) checkRestored(oldLabel string) error {
	now := cr.config
	switch {
	case cr.schema == nil && cr.labelKind == Empty:
		return nil
	case !sameName(oldLabel, now.Label):
		return fmt.Errorf("columns.label was %q and is now %q", oldLabel, now.Label)
	case cr.schema == nil:
		return nil
	case len(now.Features) > 0 || cr.schema.named:
		var kept, wanted []string
		for _, in := range cr.schema.inputs {
			kept = append(kept, foldName(in.name))
		}
		for _, name := range now.Features {
			wanted = append(wanted, foldName(name))
		}
		slices.Sort(kept)
		if !slices.Equal(kept, slices.Sorted(slices.Values(wanted))) {
			return fmt.Errorf("columns.features is now %q, but the rows were learned with %q", now.Features, kept)
		}
		return nil
	}
	for _, in := range cr.schema.inputs {
		if now.ignores(in.name) {
			return fmt.Errorf("columns.ignore now has %q, which is a feature of the rows learned", in.name)
		}
		for _, role := range now.roles() {
			if sameName(role.Name, in.name) {
				return fmt.Errorf("columns.%s is now %q, which is a feature of the rows learned", role.Use, in.name)
			}
		}
	}
	for _, other := range cr.schema.others {
		if other.Note == ignoredNote && !now.ignores(other.Name) {
			return fmt.Errorf("columns.ignore no longer has %q, but the rows were learned without it", other.Name)
		}
	}
	return nil
}
