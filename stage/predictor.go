package stage

import (
	"context"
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
	models  serving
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
		models: b.serving, columns: spec.Columns, reasons: spec.Decision.Reasons, metrics: metrics, log: b.conn.Log, guard: b.conn.Guard,
		logging: rate.Sometimes{Interval: time.Minute},
	}
}

// answer is a message's predictions, or why it has none.
type answer struct {
	table   *arrowio.Table
	version uint64 // 0 if several answered
	err     error
}

// predict answers a message. If ctx has ended, the answer must not be used.
func (p *predictor) predict(ctx context.Context, m *model.Model, in *arrowio.Table) answer {
	predictions, err := p.classify(ctx, m, in.Rows())
	if err != nil {
		return answer{err: err}
	}
	return p.answer(in, predictions)
}

func (p *predictor) answer(in *arrowio.Table, predictions model.Predictions) answer {
	table, err := arrowio.Predictions(in, predictions, p.columns, 0)
	return answer{table, predictions.Version, err}
}

func (p *predictor) classify(ctx context.Context, m *model.Model, rows model.Rows) (model.Predictions, error) {
	predictions, err := p.models.predict(ctx, m, rows, p.reasons)
	if err != nil {
		return predictions, err
	}
	p.rows.Add(uint64(rows.Len))
	p.scored.Add(m, rows, predictions, time.Now)
	p.metrics.countPredictions(predictions)
	p.metrics.unseen.add(predictions.Unseen, p.log)
	if bad := slices.Index(predictions.Status, model.BadRow); bad >= 0 {
		text := "rows got the status bad_row, and no prediction: " + predictions.Reasons[bad]
		p.guard.Warn("bad rows", text)
		p.logging.Do(func() { p.log.Warn(text) })
	}
	return predictions, nil
}
