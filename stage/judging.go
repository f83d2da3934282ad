package stage

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
)

const (
	// askEvery is how often a worker asks the others how they are. All of them answer, so in a larger stage than
	// fewWorkers it is less often.
	askEvery, fewWorkers = 2 * time.Second, 4
	// glanceEvery is how often a trainer's own findings are looked at, so that a last good version is soon safe.
	glanceEvery = 100 * time.Millisecond
)

// peers is what a worker last heard of its stage, and of its own verdicts.
type peers struct {
	workers   atomic.Pointer[[]roster.Worker] // nil until they have been asked
	sawScorer atomic.Bool
	firstSeen atomic.Pointer[map[string]time.Time]
	nudges    chan struct{}
}

// nudge has the others asked again at once.
func (p *peers) nudge() {
	select {
	case p.nudges <- struct{}{}:
	default:
	}
}

// facts returns the worker's own state as it is now, and the others' as it last heard of them.
func (m *monitor) facts() verdict.Stage {
	f := verdict.Stage{Workers: []roster.Worker{m.status()}, Now: time.Now()}
	if r := m.running.Load(); r != nil {
		f.Heads = r.currentHeads()
	}
	if heard := m.peers.workers.Load(); heard != nil {
		for _, w := range *heard {
			if w.ID != m.id {
				f.Workers = append(f.Workers, w)
			}
		}
	}
	return f
}

// verdict is the stage's, unless this worker cannot know that.
func (m *monitor) verdict() verdict.Verdict {
	f := m.facts()
	if own := f.Workers[0]; own.NotReady != "" || m.peers.workers.Load() == nil && own.Trainer == nil {
		return verdict.OfBlindWorker(own, f.Now)
	}
	return f.Judge()
}

// judging keeps a worker's verdict current, logs its changes and, on the trainer, stores the incidents.
type judging struct {
	stage   string
	monitor *monitor
	backend backend

	logged []verdict.Finding
	level  verdict.Level
}

func (j *judging) run(ctx context.Context) error {
	heard := make(chan struct{}, 1)
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() { j.askOthers(ctx, heard) })
	glances := time.NewTicker(glanceEvery)
	defer glances.Stop()
	var seen []model.Finding
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-heard:
		case <-glances.C:
			if slices.EqualFunc(seen, j.ownFindings(), isSameEvent) {
				continue
			}
		}
		seen = j.ownFindings()
		j.keepIncidents(ctx)
		if v := j.monitor.verdict(); ctx.Err() == nil {
			j.log(v)
		}
	}
}

func isSameEvent(a, b model.Finding) bool {
	return a.Code == b.Code && a.Failing == b.Failing && a.Noticed.Equal(b.Noticed) && a.Until.Equal(b.Until)
}

func (j *judging) ownFindings() (findings []model.Finding) {
	for _, t := range j.monitor.trainers() {
		findings = append(findings, t.Learner.Serving.Findings...)
	}
	return findings
}

func (j *judging) askOthers(ctx context.Context, heard chan<- struct{}) {
	for {
		workers, err := roster.Ask(ctx, j.backend.conn, j.stage, nil)
		if err == nil && len(workers) > 0 { // it would at least hear itself
			j.monitor.peers.workers.Store(&workers)
			if r := j.monitor.running.Load(); r.standby != nil {
				r.standby.share.rebalance()
			}
		}
		if slices.ContainsFunc(workers, func(w roster.Worker) bool { return w.Scorer != nil }) {
			j.monitor.peers.sawScorer.Store(true)
		}
		select {
		case heard <- struct{}{}:
		default:
		}
		select {
		case <-time.After(askEvery * time.Duration(max(len(workers)/fewWorkers, 1))):
		case <-j.monitor.peers.nudges:
		case <-ctx.Done():
			return
		}
	}
}

// keepIncidents leaves what fails for the next round. The ledger's own retries tell the guard of it.
func (j *judging) keepIncidents(ctx context.Context) {
	facts := j.monitor.facts()
	for _, t := range j.monitor.trainers() {
		f := facts.Of(t.Partition)
		if f.Workers[0].Trainer == nil || j.monitor.peers.workers.Load() == nil || f.Head.HasIncidents(f.Incidents()) {
			continue
		}
		head, err := j.backend.ledgers[t.Partition].KeepIncidents(ctx, func(h ledger.Head) []ledger.Incident {
			f.Head = h
			return f.Incidents()
		})
		if err == nil {
			j.backend.heads[t.Partition].see(head)
		}
	}
}

// log tells of each finding as it comes or changes its level, and of the verdict's level as that changes.
func (j *judging) log(v verdict.Verdict) {
	log, firstSeen := j.backend.conn.Log, map[string]time.Time{}
	for _, found := range v.Findings {
		firstSeen[found.Code] = found.Since
		isKnown := func(old verdict.Finding) bool { return old.Code == found.Code && old.Level == found.Level }
		level := map[verdict.Level]slog.Level{verdict.Failing: slog.LevelError, verdict.Warning: slog.LevelWarn}[found.Level]
		if found.Level != verdict.Unknown && !slices.ContainsFunc(j.logged, isKnown) {
			log.Log(context.Background(), level, found.Text, "finding", found.Code, "verdict", v.Level)
		}
	}
	if v.Level != j.level {
		log.Info("verdict", "verdict", v.Level, "last_good_version", v.LastGoodVersion)
	}
	j.logged, j.level = v.Findings, v.Level
	j.monitor.peers.firstSeen.Store(&firstSeen)
}
