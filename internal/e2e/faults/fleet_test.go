//go:build unix

package faults

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

const (
	keyCount, keyWindow = 300, 30
	partitions          = 6
)

var keyed = []string{"columns.key=key", fmt.Sprintf("keys={partitions: %d, min_rows: 8}", partitions), fmt.Sprint("window.size=", keyWindow)}

// keyOf gives one row in seven to a hot key, and deals the others out.
func keyOf(id int64) string {
	if id%7 == 0 {
		return "k0"
	}
	return fmt.Sprint("k", id%keyCount)
}

func (s *site) hasKeys() bool { return s.config.Columns.Key != "" }

// joinAndLeave adds a worker for as long as a fault lasts.
func (s *site) joinAndLeave(*node) (leave func()) {
	w := s.addWorker()
	s.workers = s.workers[:len(s.workers)-1]
	return w.stop
}

// keyModels is an archive's models of keys, by key and version. The shared ones have the key "".
type keyModels struct {
	byKey   map[string]map[uint64][]svm
	shelves [partitions]*ledger.Shelf
}

func (k *keyModels) copyNew(ctx context.Context, l *ledger.Ledger, manifest ledger.Manifest) error {
	shelf, err := l.OpenShelf(ctx, manifest.Object, manifest.Version, k.shelves[l.Partition()])
	if err != nil {
		return err
	}
	k.shelves[l.Partition()] = shelf
	unseen := slices.DeleteFunc(shelf.Files(), func(f ledger.File) bool { return k.byKey[f.Key][f.Version] != nil })
	return l.Read(ctx, unseen, func(f ledger.File, data []byte) error {
		m, err := model.Decode(data)
		if err != nil {
			return err
		}
		if k.byKey[f.Key] == nil {
			k.byKey[f.Key] = map[uint64][]svm{}
		}
		k.byKey[f.Key][f.Version] = svmsOf(m)
		return nil
	})
}

// fleetEvidence has that of each key, as if it were a stage, and what is left: the shared models and their predictions.
type fleetEvidence struct {
	whole, shared evidence
	keys          map[string]*evidence
}

// finishFleet is finish for a stage with keys.
func (s *site) finishFleet() fleetEvidence {
	s.t.Helper()
	e := fleetEvidence{keys: map[string]*evidence{}, shared: evidence{scored: map[int64]row{}}}
	e.whole.learned, e.whole.scored = s.inputs()
	for i := range keyCount {
		e.keys[fmt.Sprint("k", i)] = &evidence{scored: map[int64]row{}, expected: s.expectedSVMs()}
	}
	for _, r := range e.whole.learned {
		own := e.keys[keyOf(r.ID)]
		own.learned = append(own.learned, r)
	}
	for id, r := range e.whole.scored {
		e.keys[keyOf(id)].scored[id] = r
	}
	s.awaitKeys(e.keys)
	s.gatherOutputs(&e.whole)
	s.splitOutputs(&e)
	ctx, cancel := context.WithTimeout(s.t.Context(), *patience)
	defer cancel()
	must(s.t, s.archive.update(ctx))
	s.archive.mu.Lock()
	defer s.archive.mu.Unlock()
	e.whole.announced, e.shared.models = s.archive.announced, s.archive.keys.byKey[""]
	fleets := s.refitFleets(ctx)
	for key, own := range e.keys {
		own.models = s.archive.keys.byKey[key]
		own.announced = slices.Sorted(maps.Keys(own.models))
		own.windows = windowsOf(fleets[model.PartitionOf(key, partitions)].Model(key))
	}
	return e
}

// awaitKeys waits until each key has a model that has learned all its rows.
func (s *site) awaitKeys(keys map[string]*evidence) {
	eventually(s.t, "each key's model has learned its rows", func() bool {
		if s.archive.update(s.t.Context()) != nil {
			return false
		}
		s.archive.mu.Lock()
		defer s.archive.mu.Unlock()
		for key, own := range keys {
			models := s.archive.keys.byKey[key]
			if len(models) == 0 || models[slices.Max(slices.Collect(maps.Keys(models)))][0].seen < len(own.learned) {
				return false
			}
		}
		return true
	})
}

// splitOutputs gives each prediction and summary to its model's key.
func (s *site) splitOutputs(e *fleetEvidence) {
	for _, p := range e.whole.predictions {
		own := e.keys[keyOf(p.ID)]
		if p.Key != keyOf(p.ID) {
			s.t.Errorf("%+v should have the key %s", p, keyOf(p.ID))
		}
		if r, sent := own.scored[p.ID]; !p.OwnModel {
			if delete(own.scored, p.ID); sent {
				e.shared.scored[p.ID] = r
			}
			own = &e.shared
		}
		own.predictions = append(own.predictions, p)
	}
	type keySummary struct {
		summary
		Key string
	}
	for _, m := range s.read("hinge_reports", "hinge.summaries") {
		for _, one := range decode[keySummary](s.t, m.Data) {
			own := cmp.Or(e.keys[one.Key], &e.shared)
			own.summaries = append(own.summaries, one.summary)
		}
	}
}

// refitFleets returns each partition's last checkpoint, with every row made a support vector.
func (s *site) refitFleets(ctx context.Context) (fleets []*model.Fleet) {
	for p, l := range s.archive.ledgers {
		head, err := l.Head(ctx)
		must(s.t, err)
		shelf, err := l.OpenShelf(ctx, head.Checkpoint.Object, 0, nil)
		must(s.t, err)
		states := map[string][]byte{}
		must(s.t, l.Read(ctx, shelf.Files(), func(f ledger.File, state []byte) error {
			states[f.Key] = bytes.Clone(state)
			return nil
		}))
		fleet, err := model.NewFleet(s.refitSpec(), model.Partition{Number: p, Of: partitions})
		must(s.t, err)
		must(s.t, fleet.Restore(states))
		for fleet.Due() {
			_, err = fleet.Update(ctx)
			must(s.t, err)
		}
		fleets = append(fleets, fleet)
	}
	return fleets
}

// auditFleet audits each key as a stage, and compares it with an undisturbed run's.
func auditFleet(e, calm fleetEvidence) findings {
	f := findings{}
	f.checkAlerts(e.whole)
	f.checkRejects(e.whole)
	f.checkPredictions(e.shared)
	svms := 0
	for _, members := range e.shared.models {
		svms += len(members)
	}
	if len(e.shared.summaries) != svms {
		f.add(certified, "%d shared SVMs have %d summaries", svms, len(e.shared.summaries))
	}
	var last [partitions]uint64
	for _, version := range e.whole.announced {
		if version <= last[version%partitions] {
			f.add(rising, "version %d was announced after %d", version, last[version%partitions])
		}
		last[version%partitions] = version
	}
	for key, own := range e.keys {
		for promise, instance := range audit(*own).compare(*own, *calm.keys[key]) {
			f.add(promise, "key %s: %s", key, instance)
		}
	}
	return f
}

// fleetStorm is storm for a stage with keys. Learning has the settings that shape its models.
func fleetStorm(t *testing.T, settings, learning []string) {
	s := newSite(t, startCluster(t), slices.Concat(settings, learning)...)
	s.weather("hinge")
	for data, n := newSource(*seed, 3), 0; n < 30; n++ { // so that each key has a model, however little was sent
		s.sendRows("train", data.rows(200))
	}
	e, calm := s.finishFleet(), smallSite(s.t, learning...)
	s.replayOn(calm)
	auditFleet(e, calm.finishFleet()).expectNone(s.t)
	models := 0
	for _, own := range e.keys {
		models += len(own.models)
	}
	s.t.Logf("%v; those hold %d models of %d keys, and shared ones predicted %d rows", e.whole, models, len(e.keys), len(e.shared.predictions))
	if n := len(e.shared.predictions); n == 0 || n == len(e.whole.predictions) {
		s.t.Errorf("shared models made %d of %d predictions; both kinds should have made some", n, len(e.whole.predictions))
	}
}
