package release

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

// tight makes the optimum the same, to many digits, by whatever path a solver reaches it.
const tight = "solver.tolerance=1e-8"

func (r release) recordCheckpoints(t *testing.T) {
	// Rows arrive a second apart, and a batch with its last.
	call := func(name string, from, to int) step { return step{name, mixed(from, to), to} }
	update := step{Call: "update"}
	slide := func(from, to int) []step { return []step{call("learn", from, to), update} }

	// The saved model is behind its window. Afterwards the window first slides a
	// little, which keeps the saved scaling, and then meets the drift.
	before := slices.Concat(slide(100, 200), slide(200, 260), slide(260, 320), []step{call("learn", 320, 335)})
	after := slices.Concat(slide(335, 345), slide(345, 390), slide(390, 480))
	const features = "columns.features=[x, y, colour, flag, embedding]"
	for name, sets := range map[string][]string{
		"count":     {features, "window={type: count, size: 120}", "columns.weight=weight"},
		"per-class": {features, "window={type: per_class, size: 40}", "columns.label=alarm", "scaler=minmax"},
		"time":      {features, "window={type: time, span: 2m}", "columns.label=level", "columns.time=at"},
		"arrival":   {features, "window={type: time, span: 2m}", "columns.label=level", "kernel=linear"},
		"tumbling":  {"columns.ignore=[label, alarm, weight]", "window={type: tumbling, size: 150}", "columns.label=level", "retrain.rows=30"},
	} {
		r.saveCheckpoint(t, name, before, plan{sets, after, mixed(400, 412)})
	}
	r.saveCheckpoint(t, "empty", nil, plan{[]string{features}, slide(0, 60), mixed(60, 72)})
	r.saveCheckpoint(t, "no-model", []step{call("learn", 0, 1)}, plan{[]string{features}, slide(1, 60), mixed(60, 72)})
	r.saveCheckpoint(t, "sparse", []step{{Call: "learn", Rows: span{sparseRows, 0, 60}}, update}, plan{
		[]string{"window.size=70"}, []step{{Call: "learn", Rows: span{widerRows, 0, 30}}, update}, span{sparseRows, 60, 72},
	})

	// Saved with rows 160 to 200 waiting for labels, and the labels of 220 to 240 for rows.
	waiting := slices.Concat(slide(0, 80), []step{
		call("await", 80, 150), call("label", 80, 150), update,
		call("await", 150, 180), call("await", 180, 200), {"label", mixed(150, 160), 210}, call("label", 220, 240), update,
	})
	r.saveCheckpoint(t, "waiting", waiting, plan{
		[]string{features, "window.size=150", "labels.wait=100s", "columns.weight=weight"},
		[]step{
			{"await", mixed(195, 230), 250}, // five repeat, and ten meet their labels
			{"label", mixed(170, 190), 260},
			update,
			{Call: "expire", Second: 290}, // the rows up to 170, and no others
			{Call: "expire", Second: 345}, // the rows up to 200, and the last ten labels
			{"label", mixed(200, 220), 346},
			update,
		},
		mixed(240, 252),
	})
}

func (r release) saveCheckpoint(t *testing.T, name string, before []step, p plan) {
	p.Sets = append(p.Sets, tight)
	l, err := model.NewLearner(specOf(t, p.Sets))
	must(t, err)
	for _, s := range before {
		s.apply(t, r, l)
	}
	checkpoint, err := l.Checkpoint()
	must(t, err)
	r.write(t, "checkpoints/"+name+"/checkpoint", checkpoint)
	r.write(t, "checkpoints/"+name+"/plan.json", toJSON(t, p))
}
