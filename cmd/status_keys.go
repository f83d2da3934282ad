package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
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
		page.Heading("The worst keys, by their last rows")
		addKeyStates(page, fleet.Worst.Keys)
	}
}

func addKeyStates(page *present.Page, keys []model.KeyState) {
	titles, _ := keyFigures(keys[0])
	page.Keys(append([]string{"model", rowsSeen(keys[0].Task), "tested"}, titles...), len(keys), func(i int) (string, []string) {
		k := keys[i]
		_, figures := keyFigures(k)
		return k.Key, append([]string{whoseModel(k), present.Count(k.RowsSeen), present.Count(k.Tested)}, figures...)
	})
	for _, k := range keys {
		if k.Problem != "" {
			page.Line("  %s: %s", present.Key(k.Key), k.Problem)
		}
	}
}

// keyFigures returns those of a key's task, with their titles.
func keyFigures(k model.KeyState) (titles, figures []string) {
	titles, write := present.Figure(k.Task)
	for _, figure := range [...][]float64{solver.Classify: {k.Accuracy, k.MajorityAccuracy}, solver.Detect: {k.AlertRate}, solver.Regress: {k.MAE, k.MeanMAE}}[k.Task] {
		figures = append(figures, write(figure))
	}
	return titles[:len(figures)], figures
}

func whoseModel(k model.KeyState) string {
	if k.OwnModel {
		return "own"
	}
	return "shared"
}

// keyStatus is what `status --key` prints.
type keyStatus struct {
	Serving  client.KeyModel `json:"serving"`
	Training *model.KeyState `json:"training"` // nil if no trainer has the key
}

func showKeyStatus(ctx context.Context, stage *client.Client, status client.Status, key string, asJSON bool) (err error) {
	var s keyStatus
	if s.Serving, err = stage.ForKey(key).KeyModel(ctx); err != nil {
		return err
	}
	if found := status.Fleet.Worst.Keys; len(found) > 0 && found[0].Key == key {
		s.Training = &found[0]
	}
	switch {
	case s.Training == nil && s.Serving.Version == 0:
		return whyUnknown(status, key)
	case asJSON:
		return printJSON(s)
	}
	return printKeyStatus(key, s)
}

func whyUnknown(status client.Status, key string) error {
	fleet := status.Fleet
	partition := model.PartitionOf(key, fleet.Partitions)
	var trainer *roster.Trainer
	for _, w := range status.Workers {
		trainer = cmp.Or(w.Partition(partition), trainer)
	}
	if trainer == nil {
		return fmt.Errorf("a shared model answers for the key %q, and no worker trains its partition; `hinge status` says more", key)
	}
	text := fmt.Sprintf("no row of the key %q is kept, so a shared model answers for it", key)
	if keys := trainer.Learner.Keys; keys != nil && keys.Full != "" {
		text += "; " + keys.Full
	}
	var alike []string
	for _, k := range fleet.Worst.Keys {
		alike = append(alike, present.Key(k.Key))
	}
	if alike != nil {
		text += "; these have that text: " + present.List(alike, 5)
	}
	return errors.New(text)
}

func printKeyStatus(key string, s keyStatus) error {
	var page present.Page
	page.Heading("Key %s", present.Key(key))
	answers := "a shared model"
	if s.Serving.Version != 0 {
		answers = fmt.Sprint("its own model, of version ", s.Serving.Version)
	}
	if s.Serving.Pinned {
		answers += ", pinned"
	}
	page.Row("answered by", answers)
	k := s.Training
	if k == nil {
		page.Line("  No trainer has rows of it.")
		return page.Print(os.Stdout)
	}
	page.Row("partition", fmt.Sprint(k.Partition))
	page.Row(rowsSeen(k.Task), present.Count(k.RowsSeen))
	page.Row("in the window", present.Count(k.WindowRows))
	page.Row("last row", k.LastRow.Local().Format(time.DateTime))
	if titles, figures := keyFigures(*k); k.Tested > 0 && k.Task != solver.Classify {
		for i, title := range titles {
			page.Row(fmt.Sprintf("%s, on the last %d", title, k.Tested), figures[i])
		}
	} else if k.Tested > 0 {
		page.Row(fmt.Sprintf("right on the last %d", k.Tested), present.Percent(k.Accuracy))
		page.Row("the commonest class gets", present.Percent(k.MajorityAccuracy))
	}
	switch {
	case k.Problem != "":
		page.Line("  Problem: %s", k.Problem)
	case !k.OwnModel && k.Task != solver.Classify:
		page.Line("  %s", whenOwnModel(k.Task, "keys.min_rows rows"))
	case !k.OwnModel:
		page.Line("  It gets a model of its own once it has learned keys.min_rows rows, while its window has two classes, and with costs or a threshold once 30 rows have tested that.")
	}
	return page.Print(os.Stdout)
}
