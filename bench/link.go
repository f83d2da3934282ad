package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/arrowio"
)

// patience bounds each wait on a worker.
const patience = 5 * time.Minute

// link is a client of a worker that has the default subjects, over loopback.
type link struct {
	*bench
	conn *nats.Conn
	js   jetstream.JetStream
}

func (b *bench) dial(url string) *link {
	conn := must(nats.Connect(url))
	return &link{b, conn, must(jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(1024)))}
}

// messages cuts the rows of a span into Arrow messages.
func messages(table *arrowio.Table, s span, rows int) (all [][]byte) {
	for from := s.From; from+rows <= s.To; from += rows {
		all = append(all, must(table.Slice(from, from+rows).Encode(1<<19))...)
	}
	return all
}

func (l *link) store(subject string, payload []byte) { must(l.js.Publish(l.ctx, subject, payload)) }

// flood sends count messages to score, with at most inFlight of them unanswered, and returns messages a second.
func (l *link) flood(payloads [][]byte, count, inFlight int) float64 {
	answered := make(chan struct{}, inFlight)
	sub := must(l.conn.Subscribe("hinge.predictions", func(m *nats.Msg) {
		if part, parts, _ := strings.Cut(m.Header.Get("Hinge-Part"), "/"); part == parts {
			answered <- struct{}{}
		}
	}))
	defer func() { check(sub.Unsubscribe()) }()
	deadline := time.After(patience)
	return float64(count) / timed(func() {
		for i := range count + inFlight {
			if i >= inFlight {
				select {
				case <-answered:
				case <-deadline:
					check(errStopped)
				}
			}
			if i < count {
				must(l.js.PublishAsync("hinge.score", payloads[i%len(payloads)], jetstream.WithStallWait(patience)))
			}
		}
	})
}

// drain stores count messages while the worker's consumer is paused, and returns how many a second it then answers.
func (l *link) drain(payloads [][]byte, count int) float64 {
	input := must(l.js.Stream(l.ctx, must(l.js.StreamNameBySubject(l.ctx, "hinge.score"))))
	output := must(l.js.Stream(l.ctx, must(l.js.StreamNameBySubject(l.ctx, "hinge.predictions"))))
	consumer := ""
	for info := range input.ListConsumers(l.ctx).Info() {
		consumer = cmp.Or(info.Config.Durable, consumer) // only the scorers' has a name
	}
	must(input.PauseConsumer(l.ctx, consumer, time.Now().Add(patience)))
	for i := range count {
		must(l.js.PublishAsync("hinge.score", payloads[i%len(payloads)], jetstream.WithStallWait(patience)))
		if i%100 == 0 || i == count-1 {
			<-l.js.PublishAsyncComplete()
		}
	}
	stored := func() uint64 { return must(output.Info(l.ctx)).State.LastSeq }
	await := func(goal uint64) {
		for began := time.Now(); stored() < goal; time.Sleep(5 * time.Millisecond) {
			if time.Since(began) > patience {
				check(errStopped)
			}
		}
	}
	before := stored()
	must(input.ResumeConsumer(l.ctx, consumer))
	await(before + 1) // a worker may take a moment to pull again
	left := before + uint64(count) - stored()
	return float64(left) / timed(func() { await(before + uint64(count)) })
}

var errStopped = errors.New("the worker stopped answering")

// request returns the model version that answered, or "" if none did.
func (l *link) request(payload []byte) (version string) {
	return must(l.conn.Request("hinge.predict", payload, patience)).Header.Get("Hinge-Model")
}

// roundTrips times requests that are a pause apart.
func (l *link) roundTrips(payloads [][]byte, count int, pause time.Duration) (each series) {
	for i := range count {
		each.add(timed(func() { l.request(payloads[i%len(payloads)]) }))
		time.Sleep(pause)
	}
	return each
}

// awaitModel asks until a model other than the given one answers.
func (l *link) awaitModel(probe []byte, other string) {
	for began := time.Now(); time.Since(began) < patience; time.Sleep(200 * time.Microsecond) {
		if version := l.request(probe); version != "" && version != other {
			return
		}
	}
	check(errors.New("no new model came"))
}
