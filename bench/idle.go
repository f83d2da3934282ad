package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/broker"
)

// startIdleWorker runs, on an embedded broker of its own, the least that a stage
// can do: it stores each message again as it is, with no id and without waiting
// for the broker's word, and echoes each request.
func (b *bench) startIdleWorker() (url string, stop func()) {
	embedded := must(broker.Start(configs.NATS{Listen: "127.0.0.1:0", Store: must(os.MkdirTemp(b.scratch, "idle"))}, slog.New(slog.DiscardHandler)))
	conn := must(nats.Connect("", nats.InProcessServer(embedded)))
	js := must(jetstream.New(conn))
	must(js.CreateStream(b.ctx, jetstream.StreamConfig{Name: "OUT", Subjects: []string{"hinge.predictions"}, MaxBytes: 1 << 30}))
	in := must(js.CreateStream(b.ctx, jetstream.StreamConfig{Name: "IN", Subjects: []string{"hinge.score"}, MaxBytes: 1 << 30}))
	consumer := must(in.CreateConsumer(b.ctx, jetstream.ConsumerConfig{Durable: "idle"}))
	consuming := must(consumer.Consume(func(msg jetstream.Msg) {
		// A message that fails here is sent again.
		if _, err := js.PublishAsync("hinge.predictions", msg.Data(), jetstream.WithStallWait(patience)); err == nil {
			_ = msg.Ack()
		}
	}, jetstream.PullExpiry(time.Second)))
	must(conn.Subscribe("hinge.predict", func(msg *nats.Msg) { _ = msg.Respond(msg.Data) }))
	check(conn.Flush())
	return embedded.ClientURL(), func() {
		consuming.Stop()
		conn.Close()
		embedded.Close()
	}
}
