package cmd

import (
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

func (a *app) modelShow() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "show MODEL",
		Short:   "Print a model file's summary, and a linear model's weights",
		Example: "  hinge model show model.hinge\n  hinge model show fleet.hinge --key pump7",
		Args:    takes("MODEL"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			m, err := readChosenModel(c, args[0])
			if err != nil {
				return err
			}
			return printModel(m, asJSON)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	addFileKeyFlag(command)
	return command
}

func printModel(m chosenModel, asJSON bool) error {
	keys, err := describeKeys(m.Model)
	if err != nil {
		return err
	}
	if asJSON {
		d := describe(m.Model)
		if d.Keys = keys; m.key != "" {
			d.Key, d.OwnModel = m.key, &m.own
		}
		return printJSON(d)
	}
	var page present.Page
	if m.own {
		page.Line("The key %s has a model of its own.", present.Key(m.key))
	} else if keys != nil {
		page.Line("A model for each %s. The shared one comes first; it answers for small and new keys.", keys.Column)
	}
	summary := m.Summary()
	page.Summary(summary)
	page.ModelMetrics(summary)
	page.Columns(m.Columns())
	page.Relevance(summary.Relevance)
	page.Words(m.Words(mostWords))
	page.Weights(present.Lead(summary), m.Features(), m.Weights())
	if keys != nil {
		addKeyModels(&page, keys, summary)
	}
	return page.Print(os.Stdout)
}

// description is what fit --json and model show --json print. Nil is unknown.
type description struct {
	Task           solver.Task         `json:"task"`
	Rows           *int                `json:"rows"`
	Features       int                 `json:"features"`
	Classes        int                 `json:"classes" only:"classify"`
	SupportVectors *int                `json:"support_vectors"`
	Converged      bool                `json:"converged"`
	Objective      *float64            `json:"objective"`
	KKTGap         *float64            `json:"kkt_gap"`
	FitSeconds     *float64            `json:"fit_seconds"`
	Pairs          []model.PairSummary `json:"pairs" only:"classify"`

	Version    uint64              `json:"model_version"`
	ClassNames []string            `json:"class_names" only:"classify"`
	Scaler     model.Choice        `json:"scaler"`
	Kernel     model.Choice        `json:"kernel"`
	Solver     model.Choice        `json:"solver"`
	Gamma      *float64            `json:"gamma"`
	Calibrated bool                `json:"calibrated" only:"classify"`
	Columns    []model.ColumnUse   `json:"columns"`
	Relevance  []model.ColumnShare `json:"relevance,omitempty"`
	Weights    []weights           `json:"weights,omitempty"`
	Words      []wordEffects       `json:"words,omitempty"`

	Threshold float64       `json:"threshold" only:"detect"`
	AlertRate float64       `json:"alert_rate" only:"detect"`
	Epsilon   float64       `json:"epsilon" only:"regress"`
	Low       float64       `json:"low" only:"regress"`
	High      float64       `json:"high" only:"regress"`
	Metrics   model.Metrics `json:"metrics" only:"regress"`

	Members []model.MemberSummary `json:"members,omitempty"`

	Keys     *keysDescription `json:"keys,omitempty"` // of a model by key, whose shared model the fields above describe
	Key      string           `json:"key,omitempty"`  // with --key
	OwnModel *bool            `json:"own_model,omitempty"`
}

func (d description) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(d, d.Task) }

type weights struct {
	Member  string              `json:"member,omitempty"` // of a pool
	For     string              `json:"for,omitempty"`
	Against string              `json:"against,omitempty"`
	Bias    *float64            `json:"bias"`
	Values  map[string]*float64 `json:"values"`
}

// mostWords are listed for each class.
const mostWords = 15

type wordEffects struct {
	For   string       `json:"for"`
	Words []wordEffect `json:"words"`
}

type wordEffect struct {
	Column string  `json:"column"`
	Word   string  `json:"word"`
	Effect float64 `json:"effect"`
}

func describe(m *model.Model) description {
	s, features := m.Summary(), m.Features()
	d := description{
		Rows: counted(s.Rows), Features: s.Features, Classes: len(s.Classes), SupportVectors: counted(s.SupportVectors),
		Converged: s.Converged, Objective: finite(s.Objective), KKTGap: finite(s.KKTGap), FitSeconds: finite(s.FitSeconds), Pairs: s.Pairs,
		Version: s.Version, ClassNames: s.Classes, Scaler: s.Scaler, Kernel: s.Kernel, Solver: s.Solver, Gamma: finite(s.Gamma),
		Calibrated: s.Calibrated, Columns: m.Columns(), Relevance: s.Relevance, Members: s.Members,
		Task: s.Task, Threshold: s.Threshold, AlertRate: s.AlertRate, Epsilon: s.Epsilon, Low: s.Low, High: s.High, Metrics: s.Metrics,
	}
	for _, f := range m.Weights() {
		named := weights{Member: present.Lead(s), For: f.For, Against: f.Against, Bias: finite(f.Bias), Values: map[string]*float64{}}
		for j, value := range f.Values {
			named.Values[features[j].Name] = finite(value)
		}
		d.Weights = append(d.Weights, named)
	}
	for _, effects := range m.Words(mostWords) {
		list := wordEffects{For: effects.For, Words: []wordEffect{}}
		for _, e := range effects.Words {
			list.Words = append(list.Words, wordEffect{e.Feature, e.Value, e.Size})
		}
		d.Words = append(d.Words, list)
	}
	return d
}

func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func counted(n int) *int {
	if n < 0 {
		return nil
	}
	return &n
}
