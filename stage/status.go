package stage

import (
	"cmp"
	"strings"

	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/nats/roster"
)

// status is this worker's account of itself. It never waits for the broker or for a fit.
func (w *worker) status() roster.Worker {
	status := roster.Worker{
		ID: w.id, Version: buildinfo.Version(), SIMD: simd.Path(), Started: w.started.UTC(), HTTP: w.httpURL,
		Activity: "starting", NotReady: w.notReady(),
	}
	if !w.running.Load() {
		return status
	}
	var doing []string
	if status.Trainer = w.training.Load(); status.Trainer != nil {
		doing = append(doing, "training")
	} else if w.config.HasRole("train") {
		doing = append(doing, "standing by")
	}
	if w.scorer != nil {
		doing = append(doing, "scoring")
		status.Scorer = &roster.Scorer{Rows: w.scorer.rows.Load(), Lag: w.scorer.inbox.Lag()}
		if m := w.models.serving.Load(); m != nil {
			status.Scorer.Model = m.Version()
		}
	}
	status.Activity = strings.Join(doing, " and ")
	return status
}

// notReady says why the worker cannot work, or nothing. One that only lacks a
// first model is ready: it needs input to get one.
func (w *worker) notReady() string {
	switch {
	case !w.running.Load():
		return "starting: waiting for the broker"
	case w.stopping.Load():
		return "stopping"
	}
	return cmp.Or(w.conn.Trouble(), w.models.trouble())
}
