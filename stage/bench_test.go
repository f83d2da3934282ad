package stage_test

import (
	"context"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/client"
	"github.com/hinge/hinge/internal/natstest"
	"github.com/hinge/hinge/internal/shareddata"
	"github.com/hinge/hinge/internal/wire"
	"github.com/hinge/hinge/model"
)

// bench is a default worker on its embedded broker, with a model of the weather data.
type bench struct {
	*testing.B
	conn    *wire.Conn
	weather *arrowio.Table
	model   *model.Model
}

func newBench(b *testing.B, window int) *bench {
	config := load(b, "nats.listen=127.0.0.1:0", "nats.store="+b.TempDir(), "publish.interval=200ms",
		"window.size="+strconv.Itoa(window), "solver={type: smo, c: 1}", "kernel={type: rbf, gamma: 0.125}")
	config.NATS.URL = configs.URL(must(launch(b, config)).NATS)
	s := &bench{B: b, conn: natstest.Connect(b, config), weather: weather(b)}
	c := must(client.Dial(config))
	defer c.Close()
	must(s.conn.JS.Publish(b.Context(), "hinge.train", s.rows(0, window)))
	natstest.Await(b, "a model", func() bool { s.model, _ = c.Get(b.Context(), 0); return s.model != nil })
	return s
}

func weather(b *testing.B) (whole *arrowio.Table) {
	file := must(arrowio.Open(shareddata.Path(b, "data/weather.csv.gz"), arrowio.FileOptions{BatchRows: 1 << 19}))
	defer file.Close()
	for table, err := range file.Batches() {
		whole = must(table, err)
	}
	return whole
}

func (s *bench) rows(first, n int) []byte {
	return must(s.weather.Slice(first, first+n).Encode(math.MaxInt))[0]
}

// startIdler starts a worker that does nothing: it stores each message again, and acks it once that is confirmed.
func (s *bench) startIdler() {
	ctx := s.Context()
	must(s.conn.JS.CreateStream(ctx, jetstream.StreamConfig{Name: "idle_in", Subjects: []string{"idle.in"}, MaxBytes: 1 << 30}))
	must(s.conn.JS.CreateStream(ctx, jetstream.StreamConfig{Name: "idle_out", Subjects: []string{"idle.out"}, MaxBytes: 1 << 30}))
	js := must(jetstream.New(s.dial()))
	type job struct {
		msg jetstream.Msg
		ack jetstream.PubAckFuture
	}
	jobs := make(chan job, 1000)
	consumer := must(js.CreateConsumer(ctx, "idle_in", jetstream.ConsumerConfig{Durable: "idler"}))
	s.Cleanup(must(consumer.Consume(func(msg jetstream.Msg) {
		jobs <- job{msg, must(js.PublishAsync("idle.out", msg.Data(), jetstream.WithMsgID(msg.Reply())))}
	})).Stop)
	go func() {
		for {
			select {
			case j := <-jobs:
				<-j.ack.Ok()
				_ = j.msg.Ack()
			case <-ctx.Done():
				return
			}
		}
	}()
}

func (s *bench) dial() *nats.Conn {
	conn := must(nats.Connect(s.conn.NATS.ConnectedUrl()))
	s.Cleanup(conn.Close)
	return conn
}

// drain times a worker through a backlog, which is stored while its consumer is paused.
func (s *bench) drain(in, subject, out string, payload []byte, messages int) float64 {
	ctx := s.Context()
	stream, name := must(s.conn.JS.Stream(ctx, in)), ""
	for info := range stream.ListConsumers(ctx).Info() {
		name += info.Config.Durable
	}
	must(stream.PauseConsumer(ctx, name, time.Now().Add(time.Hour)))
	for i := range messages {
		if must(s.conn.JS.PublishAsync(subject, payload)); i%200 == 0 || i == messages-1 {
			<-s.conn.JS.PublishAsyncComplete()
		}
	}
	stored := func() uint64 { return must(s.conn.Info(ctx, out)).State.LastSeq }
	want := stored() + uint64(messages)
	began := time.Now()
	must(stream.ResumeConsumer(ctx, name))
	for stored() < want {
		time.Sleep(5 * time.Millisecond)
	}
	return float64(messages) / time.Since(began).Seconds()
}

func median(values []float64) float64 { return quantile(values, 0.5) }

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

// BenchmarkLargeMessages sets the stage beside Model.Predict on the same 1,000 rows.
func BenchmarkLargeMessages(b *testing.B) {
	for _, window := range []int{1000, 10_000} {
		b.Run("window="+strconv.Itoa(window), func(b *testing.B) {
			const messages = 500
			s := newBench(b, window)
			payload := s.rows(12_000, 1000)
			rows := decode(payload)
			var rates, ratios []float64
			for b.Loop() {
				began := time.Now()
				for range messages {
					s.model.Predict(rows)
				}
				inMemory := messages / time.Since(began).Seconds()
				rate := s.drain("hinge_inputs", "hinge.score", "hinge_outputs", payload, messages)
				rates, ratios = append(rates, 1000*rate), append(ratios, rate/inMemory)
			}
			b.ReportMetric(median(rates), "rows/s")
			b.ReportMetric(median(ratios), "of-in-memory")
		})
	}
}

// BenchmarkOneRowMessages sets the stage beside a worker that does nothing.
func BenchmarkOneRowMessages(b *testing.B) {
	const messages = 10_000
	s := newBench(b, 10_000)
	s.startIdler()
	payload := s.rows(12_000, 1)
	var rates, ratios []float64
	for b.Loop() {
		idle := s.drain("idle_in", "idle.in", "idle_out", payload, messages)
		rate := s.drain("hinge_inputs", "hinge.score", "hinge_outputs", payload, messages)
		rates, ratios = append(rates, rate), append(ratios, rate/idle)
	}
	b.ReportMetric(median(rates), "messages/s")
	b.ReportMetric(median(ratios), "of-do-nothing")
}

func (s *bench) roundTrips(subject string, payload []byte) (microseconds []float64) {
	for range 3000 {
		began := time.Now()
		must(s.conn.NATS.Request(subject, payload, natstest.Patience))
		microseconds = append(microseconds, 1e6*time.Since(began).Seconds())
	}
	return microseconds
}

// BenchmarkPredict sets one-row requests beside an echo, and beside themselves while the trainer is busy.
func BenchmarkPredict(b *testing.B) {
	s := newBench(b, 10_000)
	responder := s.dial()
	must(responder.Subscribe("echo", func(m *nats.Msg) { _ = m.Respond(m.Data) }))
	if err := responder.Flush(); err != nil {
		b.Fatal(err)
	}
	payload := s.rows(12_000, 1)
	var echo, idle, busy []float64
	for b.Loop() {
		echo, idle = append(echo, s.roundTrips("echo", payload)...), append(idle, s.roundTrips("hinge.predict", payload)...)
		ctx, stop := context.WithCancel(b.Context())
		go func() {
			for first := 0; wire.Sleep(ctx, 2*time.Millisecond); first = (first + 100) % 18_000 {
				_ = s.conn.NATS.Publish("hinge.train", s.rows(first, 100))
			}
		}()
		busy = append(busy, s.roundTrips("hinge.predict", payload)...)
		stop()
		time.Sleep(time.Second) // the trainer's backlog
	}
	b.ReportMetric(median(idle), "median-µs")
	b.ReportMetric(median(idle)/median(echo), "x-echo")
	b.ReportMetric(quantile(idle, 0.99), "p99-µs")
	b.ReportMetric(quantile(busy, 0.99)/quantile(idle, 0.99), "x-p99-when-busy")
}

// BenchmarkLabelToPrediction times a batch of 100 labelled rows from being
// stored to the first prediction of a model that has learned it.
func BenchmarkLabelToPrediction(b *testing.B) {
	s := newBench(b, 10_000)
	payload, version := s.rows(0, 1), s.model.Version()
	var waits []float64
	for b.Loop() {
		time.Sleep(250 * time.Millisecond) // past publish.interval
		must(s.conn.JS.Publish(b.Context(), "hinge.train", s.rows(10_000+100*(len(waits)%80), 100)))
		began := time.Now()
		for version++; must(s.conn.NATS.Request("hinge.predict", payload, natstest.Patience)).Header.Get("Hinge-Model") != strconv.FormatUint(version, 10); {
			time.Sleep(200 * time.Microsecond)
		}
		waits = append(waits, 1e3*time.Since(began).Seconds())
	}
	b.ReportMetric(median(waits), "median-ms")
}
