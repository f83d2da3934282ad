package stage

import (
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
)

// predictor is all that a score message and a predict request have in common. It is safe for concurrent use.
type predictor struct {
	models  *models
	columns model.Columns
	reasons int
	metrics *metrics
	log     *slog.Logger
	guard   *guard.Guard

	scored  verdict.Scored
	rows    atomic.Uint64
	logging rate.Sometimes
}

func newPredictor(spec model.Spec, b backend, metrics *metrics) *predictor {
	return &predictor{
		models: b.models, columns: spec.Columns, reasons: spec.Decision.Reasons, metrics: metrics, log: b.conn.Log, guard: b.conn.Guard,
		logging: rate.Sometimes{Interval: time.Minute},
	}
}

// predict returns the predictions for a message's rows.
func (p *predictor) predict(m *model.Model, in *arrowio.Table) (*arrowio.Table, error) {
	return arrowio.Predictions(in, p.classify(m, in.Rows()), p.columns, 0)
}

func (p *predictor) classify(m *model.Model, rows model.Rows) model.Predictions {
	predictions := m.PredictWithEffects(rows, p.reasons)
	p.rows.Add(uint64(rows.Len))
	p.scored.Add(m, rows, predictions, time.Now)
	p.metrics.countPredictions(predictions)
	p.metrics.unseen.add(predictions.Unseen, p.log)
	if bad := slices.Index(predictions.Status, model.BadRow); bad >= 0 {
		text := "rows got the status bad_row, and no prediction: " + predictions.Reasons[bad]
		p.guard.Warn("bad rows", text)
		p.logging.Do(func() { p.log.Warn(text) })
	}
	return predictions
}
