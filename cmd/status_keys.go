package cmd

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

// addFleet sums up the keys, and lists the worst.
func addFleet(page *present.Page, fleet *client.Fleet) {
	page.Heading("Keys of %s, in %s", fleet.Column, present.Of(fleet.Partitions, "partition"))
	if fleet.Trainer != nil {
		keys := fleet.Trainer.Learner.Keys
		page.Row("keys", present.Count(keys.Keys))
		page.Row("with a model of their own", present.Count(keys.OwnModels))
		if keys.TurnedAway > 0 {
			page.Row("rows of keys past the limit", present.Count(keys.TurnedAway))
		}
	}
	var pins []string
	for _, pin := range fleet.Pins {
		pins = append(pins, fmt.Sprintf("%s to %d", present.Key(pin.Key), pin.Version))
	}
	if pins != nil {
		page.Line("  pinned: %s", present.List(pins, 10))
	}
	if len(fleet.Worst.Keys) > 0 {
		page.Heading("The worst keys, by their last labelled rows")
		addKeyStates(page, fleet.Worst.Keys)
	}
}

func addKeyStates(page *present.Page, keys []model.KeyState) {
	page.Keys([]string{"model", "rows learned", "tested", "accuracy", "commonest"}, len(keys), func(i int) (string, []string) {
		k := keys[i]
		return k.Key, []string{whoseModel(k), present.Count(k.RowsSeen), present.Count(k.Tested), present.Percent(k.Accuracy), present.Percent(k.MajorityAccuracy)}
	})
	for _, k := range keys {
		if k.Problem != "" {
			page.Line("  %s: %s", present.Key(k.Key), k.Problem)
		}
	}
}

func whoseModel(k model.KeyState) string {
	if k.OwnModel {
		return "own"
	}
	return "shared"
}

// keyStatus is what `status --key` prints.
type keyStatus struct {
	State  model.KeyState `json:"key"`
	Pinned uint64         `json:"pinned_version"` // for this key alone; 0 if none is
}

func showKeyStatus(status client.Status, key string, asJSON bool) error {
	s, err := findKeyStatus(status, key)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(s)
	}
	return printKeyStatus(s)
}

func findKeyStatus(status client.Status, key string) (keyStatus, error) {
	fleet := status.Fleet
	found := fleet.Worst.Keys
	if len(found) > 0 && found[0].Key == key {
		s := keyStatus{State: found[0]}
		if at := slices.IndexFunc(fleet.Pins, func(p ledger.KeyPin) bool { return p.Key == key }); at >= 0 {
			s.Pinned = fleet.Pins[at].Version
		}
		return s, nil
	}
	partition := model.PartitionOf(key, fleet.Partitions)
	if !slices.ContainsFunc(status.Workers, func(w client.Worker) bool {
		return slices.ContainsFunc(w.Partitions, func(t roster.Trainer) bool { return t.Partition == partition })
	}) {
		return keyStatus{}, fmt.Errorf("no worker trains partition %d, which has the key %q; `hinge status` says more", partition, key)
	}
	text := fmt.Sprintf("no labelled row of the key %q is kept, so a shared model answers for it", key)
	var alike []string
	for _, k := range found {
		alike = append(alike, present.Key(k.Key))
	}
	if alike != nil {
		text += "; these have that text: " + present.List(alike, 5)
	}
	return keyStatus{}, errors.New(text)
}

func printKeyStatus(s keyStatus) error {
	var page present.Page
	k := s.State
	page.Heading("Key %s, in partition %d", present.Key(k.Key), k.Partition)
	page.Row("model", whoseModel(k))
	if s.Pinned != 0 {
		page.Row("pinned to version", fmt.Sprint(s.Pinned))
	}
	page.Row("rows learned", present.Count(k.RowsSeen))
	page.Row("in the window", present.Count(k.WindowRows))
	page.Row("last row", k.LastRow.Local().Format(time.DateTime))
	if k.Tested > 0 {
		page.Row(fmt.Sprintf("right on the last %d", k.Tested), present.Percent(k.Accuracy))
		page.Row("the commonest class gets", present.Percent(k.MajorityAccuracy))
	}
	if k.Problem != "" {
		page.Line("  Problem: %s", k.Problem)
	} else if !k.OwnModel {
		page.Line("  It gets a model of its own once its window has keys.min_rows rows, of two classes or more.")
	}
	return page.Print(os.Stdout)
}
