package stage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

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

	// So many small ones may wait at once for a key's model, each on its own. More join the queue.
	maxColdRequests = 256
	coldPatience    = 30 * time.Second
)

// requests answers predict. Nothing is stored, and a reply that cannot be sent is the caller's timeout.
type requests struct {
	conn      *conn.Conn
	score     string // the subject for what is too large to be a request
	decoder   decoder
	predictor *predictor
	metrics   *metrics

	queue  chan *nats.Msg
	queued atomic.Int64  // bytes
	cold   chan struct{} // a place for each small one that waits for a model
}

// failure is a request's error, in the terms of a NATS service.
type failure struct{ code, reason string }

func newRequests(config configs.Config, nc *conn.Conn, predictor *predictor, metrics *metrics) *requests {
	subjects := config.ResolvedSubjects()
	return &requests{
		conn: nc, score: subjects.Score, decoder: newDecoder(config.Spec, subjects.Predict),
		predictor: predictor, metrics: metrics, queue: make(chan *nats.Msg, maxQueuedRequests), cold: make(chan struct{}, maxColdRequests),
	}
}

// take answers a small request, and queues a large one.
func (r *requests) take(request micro.Request) {
	cores.Spare()
	msg := &nats.Msg{Subject: request.Subject(), Reply: request.Reply(), Header: nats.Header(request.Headers()), Data: request.Data()}
	var failed *failure
	if m := r.predictor.models.current(); m == nil {
		failed = &noModel
	} else if in, err := r.decoder.within(quickRows, quickBytes).decode(msg.Subject, msg.Data); err == nil {
		failed = r.answerSmall(m, msg, in)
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

var noModel = failure{"503", "there is no model yet; `hinge status` says why"}

// answerSmall does not let a request that needs a fetch hold up the next.
func (r *requests) answerSmall(m *model.Model, request *nats.Msg, in *arrowio.Table) *failure {
	if r.predictor.columns.Key == "" || r.predictor.models.isWarm(in.Rows()) {
		return r.answer(context.Background(), m, request, in)
	}
	select {
	case r.cold <- struct{}{}:
	default:
		return r.enqueue(request)
	}
	go func() {
		defer func() { <-r.cold }()
		ctx, cancel := context.WithTimeout(context.Background(), coldPatience)
		defer cancel()
		r.tell(request, r.answer(ctx, m, request, in))
	}()
	return nil
}

// tell replies with a failure, unless it is nil.
func (r *requests) tell(request *nats.Msg, failed *failure) {
	if failed != nil {
		r.metrics.requests.WithLabelValues(failed.code).Inc()
		r.reply(request, nats.Header{micro.ErrorCodeHeader: {failed.code}, micro.ErrorHeader: {failed.line()}}, nil)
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
			r.tell(request, r.answerIfItFits(ctx, request))
		case <-ctx.Done():
			return
		}
	}
}

func (r *requests) answerIfItFits(ctx context.Context, request *nats.Msg) *failure {
	cores.Spare()
	in, err := r.decoder.decode(request.Subject, request.Data)
	if err != nil {
		return unreadable(err)
	}
	m := r.predictor.models.current()
	if m == nil {
		return &noModel
	}
	if failed := r.checkSize(r.leastSize(m, in, replyEncoder(request.Data))); failed != nil {
		return failed
	}
	return r.answer(ctx, m, request, in)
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
	blank.Value, blank.Low, blank.High = blank.Score, blank.Score, blank.Score
	reply, _ := encode.whole(arrowio.Predictions(in, blank, r.predictor.columns, 0)) // the real answer will meet the same error
	return len(reply)
}

func (r *requests) checkSize(size int) *failure {
	if limit := int(r.conn.NATS.MaxPayload()) - conn.HeaderRoom; size > limit {
		return &failure{"413", fmt.Sprintf("the predictions take at least %d bytes, and a reply holds %d; send fewer rows, or use %s", size, limit, r.score)}
	}
	return nil
}

func (r *requests) answer(ctx context.Context, m *model.Model, request *nats.Msg, in *arrowio.Table) *failure {
	a := r.predictor.predict(ctx, m, in)
	if ctx.Err() != nil {
		return &failure{"503", "a key's model could not be fetched; `hinge status` says why"}
	}
	predictions, err := replyEncoder(request.Data).whole(a.table, a.err)
	if err != nil {
		return unreadable(err)
	}
	if failed := r.checkSize(len(predictions)); failed != nil {
		return failed
	}
	header := nats.Header{}
	if a.version > 0 {
		header.Set(conn.ModelHeader, strconv.FormatUint(a.version, 10))
	}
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
