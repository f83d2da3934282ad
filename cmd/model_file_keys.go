package cmd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/model"
)

// chosenModel is a model file, or the part of it that --key names.
type chosenModel struct {
	*model.Model
	column string // of the file's keys; empty if it has none
	key    string // empty without --key, and for the shared model
	own    bool
}

func addFileKeyFlag(command *cobra.Command) {
	command.Flags().String("key", "", "of a model by key, take the one that answers for `KEY`; '' is the shared one")
}

// readChosenModel is for a command that has addFileKeyFlag.
func readChosenModel(c *cobra.Command, path string) (chosenModel, error) {
	m, err := readModel(path)
	if err != nil {
		return chosenModel{}, err
	}
	chosen, flag := chosenModel{Model: m}, c.Flags().Lookup("key")
	chosen.column, _ = m.Keys()
	switch {
	case !flag.Changed:
		return chosen, nil
	case chosen.column == "":
		return chosen, usagef("%s holds one model, with no keys to choose from; leave out --key, or fit it with columns.key", path)
	}
	chosen.key = flag.Value.String()
	if chosen.Model, chosen.own, err = m.ForKey(chosen.key); err != nil {
		return chosen, fmt.Errorf("%s: %w", path, err)
	}
	if chosen.key != "" && !chosen.own {
		warn(fmt.Sprintf("the key %q has no model of its own, so this is the shared one, which answers for it", chosen.key))
	}
	return chosen, nil
}

// keysDescription is the part of a description that only a model by key has.
type keysDescription struct {
	Column         string           `json:"column"`
	OwnModels      int              `json:"own_models"`
	SharedAccuracy *float64         `json:"shared_accuracy"`
	ByKey          []keyDescription `json:"by_key"` // the least accurate first, and then the largest
}

type keyDescription struct {
	Key            string   `json:"key"`
	Rows           int      `json:"rows"`
	SupportVectors *int     `json:"support_vectors"`
	Accuracy       *float64 `json:"accuracy"` // cross-validated
}

// describeKeys returns nil for a model with no keys.
func describeKeys(m *model.Model) (*keysDescription, error) {
	column, keys := m.Keys()
	if column == "" {
		return nil, nil
	}
	d := &keysDescription{Column: column, OwnModels: len(keys), SharedAccuracy: accuracyOf(m.Summary()), ByKey: make([]keyDescription, len(keys))}
	for i, key := range keys {
		own, _, err := m.ForKey(key)
		if err != nil {
			return nil, err
		}
		s := own.Summary()
		d.ByKey[i] = keyDescription{key, s.Rows, counted(s.SupportVectors), accuracyOf(s)}
	}
	unknownLast := new(2.0)
	slices.SortStableFunc(d.ByKey, func(a, b keyDescription) int {
		return cmp.Or(cmp.Compare(*cmp.Or(a.Accuracy, unknownLast), *cmp.Or(b.Accuracy, unknownLast)), cmp.Compare(b.Rows, a.Rows))
	})
	return d, nil
}

func accuracyOf(s model.Summary) *float64 {
	if s.Metrics.Rows <= 0 {
		return nil
	}
	return finite(s.Metrics.Accuracy)
}

// addKeyModels lists the keys' own models, under the summary of the shared one.
func addKeyModels(page *present.Page, d *keysDescription, shared model.Summary) {
	page.Heading("Keys of %s with a model of their own: %s", d.Column, present.Count(d.OwnModels))
	cells := func(rows int, vectors *int, accuracy *float64) []string {
		all := []string{present.Count(rows), present.Count(*cmp.Or(vectors, new(-1)))}
		if d.SharedAccuracy != nil {
			all = append(all, present.Percent(orNaN(accuracy)))
		}
		return all
	}
	titles := []string{"rows", "vectors"}
	if d.SharedAccuracy != nil {
		titles = append(titles, "cross-validated accuracy")
	}
	page.Keys(titles, 1+len(d.ByKey), func(i int) (string, []string) {
		if i == 0 {
			return "(shared)", cells(shared.Rows, counted(shared.SupportVectors), d.SharedAccuracy)
		}
		k := d.ByKey[i-1]
		return k.Key, cells(k.Rows, k.SupportVectors, k.Accuracy)
	})
	page.Heading("`hinge model show --key KEY` gives one key's summary, and `hinge backtest` says whether keys help.")
}
