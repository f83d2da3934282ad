package dashboard

import (
	"slices"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// poolState is the trainer's pool or, if no trainer has one, the serving model's.
type poolState struct {
	Members []memberState `json:"members,omitempty"`
	Shadows []memberState `json:"shadows,omitempty"`
	Weights *weightChart  `json:"weights"` // null if one member has always served alone
	Hints   []hint        `json:"hints,omitempty"`
}

type memberState struct {
	Name       string            `json:"name"`
	Colour     string            `json:"colour"`
	Settings   string            `json:"settings"` // those that set it apart
	Weight     figure            `json:"weight"`
	Rows       int               `json:"rows"`
	Problem    string            `json:"problem"`
	Comparison *model.Comparison `json:"comparison"` // null without a trainer
}

type weightChart struct {
	Bands  []band        `json:"bands"` // today's members, and then those that have left
	Points []weightPoint `json:"points"`
}

type band struct {
	Name   string `json:"name"`
	Colour string `json:"colour"`
}

type weightPoint struct {
	At      int64    `json:"at"` // milliseconds since 1970
	Version uint64   `json:"version"`
	Weights []figure `json:"weights"` // one for each band
}

// newPoolState returns nil without a pool. The serving model's summary may be nil.
func newPoolState(s Snapshot, serving *model.Summary) *poolState {
	var members []model.MemberState
	if s.Trainer != nil {
		members = s.Trainer.Members
	}
	live := len(members) > 0
	if !live && serving != nil {
		for _, m := range serving.Members {
			members = append(members, model.MemberState{
				Name: m.Name, Shadow: m.Shadow, Weight: m.Weight, WindowRows: m.Rows, Scaler: m.Scaler, Kernel: m.Kernel, Solver: m.Solver,
			})
		}
	}
	if len(members) == 0 {
		return nil
	}
	p, settings := new(poolState), distinctSettings(members)
	var bands []band
	for i, m := range members {
		shown := memberState{Name: m.Name, Settings: settings[i], Weight: figure(m.Weight), Rows: m.WindowRows}
		if live {
			shown.Comparison = &m.Comparison
		}
		if m.Problem != "" {
			shown.Problem = "No new model: " + m.Problem + "."
		}
		if m.Shadow {
			p.Shadows = append(p.Shadows, shown)
			continue
		}
		shown.Colour = memberColour(len(bands))
		p.Members, bands = append(p.Members, shown), append(bands, band{m.Name, shown.Colour})
	}
	history := pooledTail(s.History)
	if s.Task != solver.Detect { // whose weights never move
		p.Weights, p.Hints = newWeightChart(bands, history), hintsOf(history)
	}
	return p
}

// pooledTail returns the history since the last model that was no pool.
func pooledTail(history []Point) []Point {
	return streak(history, func(p Point) bool { return len(p.Members) > 0 })
}

func newWeightChart(bands []band, history []Point) *weightChart {
	placeOf := func(name string) int { return slices.IndexFunc(bands, func(b band) bool { return b.Name == name }) }
	for _, p := range slices.Backward(history) {
		for _, m := range p.Members {
			if placeOf(m.Name) < 0 {
				bands = append(bands, band{m.Name, memberColour(len(bands))})
			}
		}
	}
	if len(bands) < 2 {
		return nil
	}
	chart := &weightChart{Bands: bands, Points: make([]weightPoint, len(history))}
	for i, p := range history {
		chart.Points[i] = weightPoint{p.At.UnixMilli(), p.Version, make([]figure, len(bands))}
		for _, m := range p.Members {
			chart.Points[i].Weights[placeOf(m.Name)] = figure(m.Weight)
		}
	}
	return chart
}

// leadOf returns a pool's member of most weight, or the zero value for another model.
func leadOf(m *model.Model) model.MemberSummary {
	for _, member := range m.Summary().Members {
		if m.Member(member.Name) == m.Member("") {
			return member
		}
	}
	return model.MemberSummary{}
}

// memberColour passes over the colours of the first two classes, which the boundary has just above.
func memberColour(place int) string { return colour(place + 2) }
