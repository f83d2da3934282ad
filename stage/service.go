package stage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
)

// Requests that wait for one worker to look at them, past which more are dropped.
const (
	maxWaitingRequests = 1 << 16
	maxWaitingBytes    = 32 << 20
)

// slowStart is how long a start may take before status tells of it.
const slowStart = 2 * time.Second

// service makes a worker discoverable as a NATS micro service, with its two endpoints.
type service struct {
	conn     *conn.Conn
	config   configs.Config
	monitor  *monitor
	requests *requests // nil without the score role

	micro micro.Service
}

// explainSlowStart answers status until ctx ends, while a start is held up. A
// quick one stays silent, so that a script can take an answer as the sign to go on.
func (s *service) explainSlowStart(ctx context.Context) {
	for conn.Sleep(ctx, slowStart) {
		if s.conn.Guard.Trouble() == "" {
			continue
		}
		subscription, err := s.conn.NATS.Subscribe(streams.Names(s.config.Name).Status(), func(request *nats.Msg) { s.answerStatus(request.Data, request.Respond) })
		if err == nil {
			<-ctx.Done()
			_ = subscription.Unsubscribe() // fails only with the connection
		}
	}
}

func (s *service) start() error {
	started, err := micro.AddService(s.conn.NATS, micro.Config{
		Name: s.config.Name, Version: buildinfo.Version(), Description: "hinge: a kernel SVM on a sliding window",
		Metadata: map[string]string{"worker": s.monitor.id, "roles": strings.Join(s.config.Roles, ",")},
	})
	if err != nil {
		return fmt.Errorf("starting the NATS service: %w", err)
	}
	err = started.AddEndpoint("status", micro.HandlerFunc(func(request micro.Request) {
		s.answerStatus(request.Data(), func(reply []byte) error { return request.Respond(reply) })
	}),
		micro.WithEndpointSubject(streams.Names(s.config.Name).Status()), micro.WithEndpointQueueGroupDisabled())
	if err == nil && s.requests != nil {
		err = started.AddEndpoint("predict", micro.HandlerFunc(s.requests.take),
			micro.WithEndpointSubject(s.config.ResolvedSubjects().Predict), micro.WithEndpointPendingLimits(maxWaitingRequests, maxWaitingBytes))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("starting the NATS service: %w", err), started.Stop())
	}
	s.micro = started
	_ = s.conn.NATS.FlushTimeout(time.Second) // in an outage, reconnecting subscribes
	return nil
}

// run starts the service again when it stops itself, as it does after dropping requests.
func (s *service) run(ctx context.Context) error {
	var large sync.WaitGroup
	defer large.Wait()
	if s.requests != nil {
		large.Go(func() { s.requests.answerLarge(ctx) })
	}
	task := s.conn.Guard.Task("answering requests")
	defer task.End()
	for conn.Sleep(ctx, 250*time.Millisecond) {
		if s.micro.Stopped() {
			s.conn.Report(task, s.start())
		}
	}
	return s.micro.Stop()
}

func (s *service) answerStatus(request []byte, respond func([]byte) error) {
	status := s.monitor.status()
	if query, asked := roster.ParseKeyQuery(request); asked {
		status = roster.Worker{ID: status.ID, Keys: s.monitor.keys(query)}
	}
	reply, err := json.Marshal(status)
	if err == nil && int64(len(reply)) > s.conn.NATS.MaxPayload() && status.Trainer != nil {
		brief := *status.Trainer
		brief.Learner.Columns, status.Trainer = nil, &brief // thousands of them
		reply, err = json.Marshal(status)
	}
	if err == nil && int64(len(reply)) > s.conn.NATS.MaxPayload() && status.Evidence != nil {
		status.Evidence.Window, status.Evidence.Scored = nil, nil
		reply, err = json.Marshal(status)
	}
	if err == nil && int64(len(reply)) > s.conn.NATS.MaxPayload() {
		reply, err = json.Marshal(status.Brief())
	}
	if err == nil {
		err = respond(reply)
	}
	if err != nil {
		s.conn.Log.Warn("could not answer a status request", "error", err)
	}
}
