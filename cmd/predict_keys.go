package cmd

import (
	"fmt"
	"os"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

// keyJudge sets the predictions of a model by key beside those of its shared model.
type keyJudge struct {
	column string
	shared *model.Model
	tally  backtest.KeyTally

	uncalibrated string // the first key whose own model votes, where the shared one decides by costs or a threshold
}

// newKeyJudge returns nil for a model with no keys.
func newKeyJudge(m *model.Model) (*keyJudge, error) {
	column, keys := m.Keys()
	if column == "" {
		return nil, nil
	}
	shared, _, err := m.ForKey("")
	j := &keyJudge{column: column, shared: shared}
	if err != nil || shared.Summary().Decides == "vote" {
		return j, err
	}
	for _, key := range keys {
		if own, _, err := m.ForKey(key); err == nil && own.Summary().Decides == "vote" {
			j.uncalibrated = key
			break
		}
	}
	return j, nil
}

// check stops a file in which no row could have a key. A JSON file may leave a field out of some batches.
func (j *keyJudge) check(rows model.Rows) error {
	if rows.Column(j.column) != nil || rows.AbsentIsMissing {
		return nil
	}
	return fmt.Errorf("the model goes by the key column %q, but the file has %s; add it", j.column, columnNames(rows))
}

// add takes a batch, whose labels may be nil.
func (j *keyJudge) add(rows model.Rows, labels *model.Column, p model.Predictions) {
	if labels == nil {
		return
	}
	shared := j.shared.Predict(rows)
	for i, class := range p.Class {
		if _, err := labels.Label(i, model.Empty); err != nil || class < 0 {
			continue
		}
		label, _ := labels.Label(i, p.LabelKind)
		j.tally.Add(p.Answers[i], p.Classes[class] == label, shared.Class[i] >= 0 && shared.Classes[shared.Class[i]] == label)
	}
}

func (j *keyJudge) report() error {
	if j.uncalibrated != "" {
		warn(fmt.Sprintf("the models of some keys, such as %q, lack the probabilities that decision.costs and decision.threshold need, so their vote decides; give `hinge fit` the same config", j.uncalibrated))
	}
	total := j.tally.Total()
	if total.Rows == 0 {
		return nil
	}
	var page present.Page
	page.Line("the shared model alone gets %s%%; a key's own model answered %s of those rows",
		present.Number(100*total.OneModelAccuracy, 5), present.Percent(total.OwnModelShare))
	addKeyFigures(&page, j.tally.ByKey(), "shared model")
	return page.Print(os.Stderr)
}
