//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// evidence is all that a run left behind.
type evidence struct {
	task        solver.Task
	learned     []row         // the input's labelled rows, in the order in which their labels were stored
	scored      map[int64]row // the input's rows to score
	predictions []prediction
	split       int  // messages whose predictions came in parts
	routes      bool // routing was on
	alerts      []alert
	rejects     []reject
	cuts        int // times that the input stream lost its end
	summaries   []summary
	announced   []uint64 // versions, in the order of the control stream
	expected    []expected
	models      map[uint64][]svm
	windows     [][]row // of the last checkpoint, one for each SVM
}

// archive copies each model as it appears, since the stage thins its history after a minute.
type archive struct {
	ledgers ledger.Stage

	mu        sync.Mutex
	seen      map[ledger.Object]bool
	announced []uint64
	models    map[uint64][]svm
	keys      keyModels // in place of those
}

func keepArchive(t *testing.T, nc *conn.Conn, layout ledger.Layout) *archive {
	a := &archive{ledgers: ledger.Open(nc, "hinge", layout), seen: map[ledger.Object]bool{}, models: map[uint64][]svm{}}
	a.keys.byKey = map[string]map[uint64][]svm{}
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for conn.Sleep(t.Context(), 5*time.Second) {
			_ = a.update(t.Context()) // a model that is never copied fails the audit
		}
	})
	t.Cleanup(keeper.Wait)
	return a
}

func (a *archive) update(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, l := range a.ledgers {
		history, err := l.List(ctx)
		if err != nil {
			return err
		}
		for _, manifest := range history {
			if a.seen[manifest.Object] {
				continue
			}
			if err := a.copyNew(ctx, l, manifest); err != nil {
				return err
			}
			a.seen[manifest.Object], a.announced = true, append(a.announced, manifest.Version)
		}
	}
	return nil
}

func (a *archive) copyNew(ctx context.Context, l *ledger.Ledger, manifest ledger.Manifest) error {
	if a.ledgers.Layout().Keyed() {
		return a.keys.copyNew(ctx, l, manifest)
	}
	m, err := l.Load(ctx, manifest)
	if err == nil {
		a.models[manifest.Version] = svmsOf(m)
	}
	return err
}

// finish lets the stage catch up, stops its workers, and gathers the evidence.
func (s *site) finish() evidence {
	s.t.Helper()
	e := evidence{task: s.config.Task}
	e.learned, e.scored = s.inputs()
	if e.task == solver.Detect {
		s.awaitModel(len(e.learned) + len(e.scored) - s.config.Detect.Delay)
	} else {
		s.awaitModel(len(e.learned))
	}
	s.gatherOutputs(&e)
	for _, m := range s.read("hinge_reports", "hinge.summaries") {
		e.summaries = append(e.summaries, decode[summary](s.t, m.Data)...)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), *patience)
	defer cancel()
	must(s.t, s.archive.update(ctx))
	e.windows, e.expected = s.windows(ctx), s.expectedSVMs()
	s.archive.mu.Lock()
	defer s.archive.mu.Unlock()
	e.announced, e.models = s.archive.announced, s.archive.models
	return e
}

// gatherOutputs waits until all is scored and routed, stops the workers, and notes the predictions, alerts and rejects.
func (s *site) gatherOutputs(e *evidence) {
	s.t.Helper()
	s.awaitScored()
	if e.routes = s.config.Route.Subject != ""; e.routes {
		s.awaitRouted()
	}
	for _, w := range s.workers {
		if w.alive() {
			w.stop()
		}
	}
	if s.host != nil {
		s.host.stop()
		startServerOn(s.t, "nats-server", "last", s.nodes[0].store, s.nodes[0].address, "", "")
	}
	for _, m := range s.read("hinge_outputs", "hinge.predictions") {
		e.predictions = append(e.predictions, decode[prediction](s.t, m.Data)...)
		if part := m.Header("Hinge-Part"); part != "1/1" && part[:2] == "1/" {
			e.split++
		}
	}
	if e.routes {
		for _, m := range s.read("hinge_routed", "alerts.>") {
			for _, p := range decode[prediction](s.t, m.Data) {
				e.alerts = append(e.alerts, alert{p, m.Subject})
			}
		}
	}
	e.rejects, e.cuts = s.rejects(), s.cuts
}

// awaitRouted waits until a router has noted that it is past the last prediction.
func (s *site) awaitRouted() {
	last := s.newest("predictions").Seq
	eventually(s.t, "all is routed", func() bool {
		var progress struct{ Position struct{ Seq uint64 } }
		note, _ := s.conn.Last(s.t.Context(), "KV_hinge_progress", "$KV.hinge_progress.router")
		return note != nil && json.Unmarshal(note.Data, &progress) == nil && progress.Position.Seq >= last
	})
}

// inputs works out from the input stream what should have been learned and scored.
func (s *site) inputs() (learned []row, scored map[int64]row) {
	for _, m := range s.readAfter("inputs", "hinge.*", s.inputsRead) {
		s.input, s.inputsRead = append(s.input, m), m.Seq
	}
	scored = map[int64]row{}
	for _, m := range s.input {
		for _, r := range decode[row](s.t, m.Data) {
			switch m.Subject {
			case "hinge.train":
				learned = append(learned, r)
			case "hinge.score":
				scored[r.ID] = r
			default:
				learned = append(learned, row{r.ID, scored[r.ID].X, scored[r.ID].Y, r.Label})
			}
		}
	}
	return learned, scored
}

func (s *site) rejects() (rejects []reject) {
	for _, m := range s.read("hinge_outputs", "hinge.rejected") {
		rejects = append(rejects, decode[reject](s.t, m.Data)...)
	}
	return rejects
}

// refitSpec has a solver that makes every row a support vector.
func (s *site) refitSpec() model.Spec {
	spec := s.config.Spec
	spec.Solver = map[solver.Task]model.Choice{
		solver.Classify: "{c: 0.0001, class_weights: balanced}", solver.Detect: "{nu: 0.999999}", solver.Regress: "{c: 0.0001, epsilon: 1e-9, tolerance: 1e-7}",
	}[spec.Task]
	return spec
}

// windows returns the rows of the last checkpoint.
func (s *site) windows(ctx context.Context) [][]row {
	head, err := s.archive.ledgers[0].Head(ctx)
	must(s.t, err)
	state, err := s.archive.ledgers[0].Fetch(ctx, head.Checkpoint.Object)
	must(s.t, err)
	learner, err := model.RestoreLearner(s.refitSpec(), state)
	must(s.t, err)
	m, err := learner.Update(ctx)
	must(s.t, err)
	return windowsOf(m)
}

// windowsOf returns the rows of a model that was refitted by refitSpec.
func windowsOf(m *model.Model) (windows [][]row) {
	for _, refit := range svmsOf(m) {
		slices.SortFunc(refit.vectors, func(a, b vector) int { return a.position - b.position })
		rows := make([]row, len(refit.vectors))
		for i, v := range refit.vectors {
			rows[i] = v.row
		}
		windows = append(windows, rows)
	}
	return windows
}

// undisturbed returns the evidence of one worker that is given this site's input, and no faults.
func (s *site) undisturbed() evidence {
	settings := taskSettings[s.config.Task]
	if slices.Contains(s.settings, pooled) {
		settings = append(settings, pooled)
	}
	calm := smallSite(s.t, settings...)
	s.replayOn(calm)
	return calm.finish()
}

func (s *site) replayOn(calm *site) {
	calm.addWorker()
	for _, m := range s.input {
		calm.send(m.Subject[len("hinge."):], m.Data)
	}
}

func (e evidence) String() string {
	return fmt.Sprintf("%d rows learned, %d predicted (%d messages in parts), %d alerts, %d models", len(e.learned), len(e.predictions), e.split, len(e.alerts), len(e.announced))
}
