package stage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/model"
)

// A request within these bounds is answered as it comes. A larger one waits in
// a queue of its own, so that it holds up no small one.
const (
	quickRows  = 100
	quickBytes = 256 << 10 // decoded

	maxQueuedRequests = 1 << 12
	maxQueuedBytes    = 64 << 20
)

// requests answers predict. Nothing is stored, and a reply that cannot be sent is the caller's timeout.
type requests struct {
	conn      *conn.Conn
	score     string // the subject for what is too large to be a request
	decoder   decoder
	predictor *predictor
	metrics   *metrics

	queue  chan *nats.Msg
	queued atomic.Int64 // bytes
}

// failure is a request's error, in the terms of a NATS service.
type failure struct{ code, reason string }

func newRequests(config configs.Config, nc *conn.Conn, predictor *predictor, metrics *metrics) *requests {
	subjects := config.ResolvedSubjects()
	return &requests{
		conn: nc, score: subjects.Score, decoder: newDecoder(config.Spec, subjects.Predict),
		predictor: predictor, metrics: metrics, queue: make(chan *nats.Msg, maxQueuedRequests),
	}
}

// take answers a small request, and queues a large one.
func (r *requests) take(request micro.Request) {
	cores.Spare()
	msg := &nats.Msg{Subject: request.Subject(), Reply: request.Reply(), Header: nats.Header(request.Headers()), Data: request.Data()}
	var failed *failure
	if m := r.predictor.models.serving.Load(); m == nil {
		failed = &failure{"503", "there is no model yet; `hinge status` says why"}
	} else if in, err := r.decoder.within(quickRows, quickBytes).decode(msg.Subject, msg.Data); err == nil {
		failed = r.answer(m, msg, in)
	} else if refusalOf(err).Code == "too_large" {
		failed = r.enqueue(msg)
	} else {
		failed = unreadable(err)
	}
	if failed != nil {
		r.metrics.requests.WithLabelValues(failed.code).Inc()
		_ = request.Error(failed.code, failed.line(), nil)
	}
}

func (r *requests) enqueue(request *nats.Msg) *failure {
	if r.queued.Load() > maxQueuedBytes || len(r.queue) == cap(r.queue) {
		return &failure{"503", "too many large requests are waiting; try again, send fewer rows, or use " + r.score}
	}
	r.queued.Add(int64(len(request.Data)))
	r.queue <- request
	return nil
}

// answerLarge works through the queue until ctx ends.
func (r *requests) answerLarge(ctx context.Context) {
	for {
		select {
		case request := <-r.queue:
			r.queued.Add(-int64(len(request.Data)))
			if failed := r.answerIfItFits(request); failed != nil {
				r.metrics.requests.WithLabelValues(failed.code).Inc()
				r.reply(request, nats.Header{micro.ErrorCodeHeader: {failed.code}, micro.ErrorHeader: {failed.line()}}, nil)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (r *requests) answerIfItFits(request *nats.Msg) *failure {
	cores.Spare()
	in, err := r.decoder.decode(request.Subject, request.Data)
	if err != nil {
		return unreadable(err)
	}
	m := r.predictor.models.serving.Load()
	if failed := r.checkSize(r.leastSize(m, in, replyEncoder(request.Data))); failed != nil {
		return failed
	}
	return r.answer(m, request, in)
}

// leastSize returns a size that a reply cannot be under, without scoring any row.
func (r *requests) leastSize(m *model.Model, in *arrowio.Table, encode encoder) int {
	n := in.Len()
	if numbers := 8 * n; r.checkSize(numbers) != nil { // the column row alone
		return numbers
	}
	blank := m.Predict(model.Rows{})
	shortest := slices.Index(blank.Classes, slices.MinFunc(blank.Classes, func(a, b string) int { return len(a) - len(b) }))
	blank.Class, blank.Status = slices.Repeat([]int{shortest}, n), make([]model.RowStatus, n)
	blank.Score, blank.Probability = make([]float64, n), make([]float64, n)
	reply, _ := encode.whole(arrowio.Predictions(in, blank, r.predictor.columns, 0)) // the real answer will meet the same error
	return len(reply)
}

func (r *requests) checkSize(size int) *failure {
	if limit := int(r.conn.NATS.MaxPayload()) - conn.HeaderRoom; size > limit {
		return &failure{"413", fmt.Sprintf("the predictions take at least %d bytes, and a reply holds %d; send fewer rows, or use %s", size, limit, r.score)}
	}
	return nil
}

func (r *requests) answer(m *model.Model, request *nats.Msg, in *arrowio.Table) *failure {
	predictions, err := replyEncoder(request.Data).whole(r.predictor.predict(m, in))
	if err != nil {
		return unreadable(err)
	}
	if failed := r.checkSize(len(predictions)); failed != nil {
		return failed
	}
	header := nats.Header{conn.ModelHeader: {strconv.FormatUint(m.Version(), 10)}}
	conn.PassTrace(header, request.Header)
	if conn.HasRoomFor(header, request.Subject) {
		header.Set(conn.SubjectHeader, request.Subject)
	}
	r.reply(request, header, predictions)
	r.metrics.answered.Inc()
	return nil
}

func (r *requests) reply(request *nats.Msg, header nats.Header, data []byte) {
	_ = r.conn.NATS.PublishMsg(&nats.Msg{Subject: request.Reply, Header: header, Data: data})
}

func (encode encoder) whole(table *arrowio.Table, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	parts, err := encode(table, math.MaxInt)
	if err != nil {
		return nil, err
	}
	return parts[0], nil
}

func unreadable(err error) *failure {
	refusal := refusalOf(err)
	return &failure{"400", refusal.Code + ": " + refusal.Reason}
}

// line returns the reason as a header must have it.
func (f *failure) line() string { return strings.Join(strings.Fields(f.reason), " ") }
