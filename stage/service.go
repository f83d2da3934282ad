package stage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/nats/conn"
)

// Requests that wait for one worker, past which more are dropped.
const (
	maxWaitingRequests = 1 << 16
	maxWaitingBytes    = 32 << 20
)

// startService makes the worker discoverable as a NATS micro service, with its two endpoints.
func (w *worker) startService() (micro.Service, error) {
	service, err := micro.AddService(w.conn.NATS, micro.Config{
		Name: w.config.Name, Version: buildinfo.Version(), Description: "hinge: a kernel SVM on a sliding window",
		Metadata: map[string]string{"worker": w.id, "roles": strings.Join(w.config.Roles, ",")},
	})
	if err != nil {
		return nil, fmt.Errorf("starting the NATS service: %w", err)
	}
	err = service.AddEndpoint("status", micro.HandlerFunc(w.answerStatus),
		micro.WithEndpointSubject(w.names.Status()), micro.WithEndpointQueueGroupDisabled())
	if err == nil && w.scorer != nil {
		err = service.AddEndpoint("predict", micro.HandlerFunc(w.scorer.answer),
			micro.WithEndpointSubject(w.subjects.Predict), micro.WithEndpointPendingLimits(maxWaitingRequests, maxWaitingBytes))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the NATS service: %w", err), service.Stop())
	}
	_ = w.conn.NATS.FlushTimeout(time.Second) // in an outage, reconnecting subscribes
	return service, nil
}

// keepService starts the service again when it stops itself, as it does after dropping requests.
func (w *worker) keepService(ctx context.Context, service micro.Service) error {
	for conn.Sleep(ctx, 250*time.Millisecond) {
		if service.Stopped() {
			if again, err := w.startService(); err == nil {
				service = again
			}
		}
	}
	return service.Stop()
}

func (w *worker) answerStatus(request micro.Request) {
	status := w.status()
	reply, err := json.Marshal(status)
	if err == nil && int64(len(reply)) > w.conn.NATS.MaxPayload() && status.Trainer != nil {
		brief := *status.Trainer
		brief.Learner.Columns, status.Trainer = nil, &brief // thousands of them
		reply, err = json.Marshal(status)
	}
	if err == nil {
		err = request.Respond(reply)
	}
	if err != nil {
		w.log.Warn("could not answer a status request", "error", err)
	}
}

// answer replies to a request on predict. Nothing is stored, and a reply that
// cannot be sent is the caller's timeout.
func (s *scorer) answer(request micro.Request) {
	fail := func(code, reason string) {
		s.metrics.requests.WithLabelValues(code).Inc()
		_ = request.Error(code, strings.Join(strings.Fields(reason), " "), nil) // a header is one line
	}
	cores.Spare()
	m := s.models.serving.Load()
	if m == nil {
		fail("503", "there is no model yet; `hinge status` says why")
		return
	}
	table, err := s.predict(m, request.Data())
	var parts [][]byte
	if err == nil {
		parts, err = table.Encode(math.MaxInt)
	}
	if err != nil {
		refusal := refusalOf(err)
		fail("400", refusal.Code+": "+refusal.Reason)
		return
	}
	if limit := int(s.conn.NATS.MaxPayload()) - conn.HeaderRoom; len(parts[0]) > limit {
		fail("413", fmt.Sprintf("the predictions take %d bytes, and a reply holds %d; send fewer rows, or use %s", len(parts[0]), limit, s.subjects.Score))
		return
	}
	header := nats.Header{conn.ModelHeader: {strconv.FormatUint(m.Version(), 10)}}
	conn.PassTrace(header, nats.Header(request.Headers()))
	_ = request.Respond(parts[0], micro.WithHeaders(micro.Headers(header)))
	s.metrics.answered.Inc()
}
