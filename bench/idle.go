package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/broker"
)

// idleVariable holds the address at which this program is to be the do-nothing worker.
const idleVariable = "HINGE_BENCH_IDLE"

// runIdleWorker is the least that a stage on an embedded broker can do. It stores each message again as
// it is, with no id and without waiting for the broker's word, and it echoes each request.
func runIdleWorker(address string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	embedded := must(broker.Start(configs.NATS{Listen: address, Store: "."}, slog.New(slog.DiscardHandler)))
	defer embedded.Close()
	conn := must(nats.Connect("", nats.InProcessServer(embedded)))
	defer conn.Close()
	js := must(jetstream.New(conn))
	must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "OUT", Subjects: []string{"hinge.predictions"}, MaxBytes: 1 << 30}))
	in := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "IN", Subjects: []string{"hinge.score"}, MaxBytes: 1 << 30}))
	consumer := must(in.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "idle"}))
	defer must(consumer.Consume(func(msg jetstream.Msg) {
		// A message that fails here is sent again.
		if _, err := js.PublishAsync("hinge.predictions", msg.Data(), jetstream.WithStallWait(patience)); err == nil {
			_ = msg.Ack()
		}
	}, jetstream.PullExpiry(time.Second))).Stop()
	must(conn.Subscribe("hinge.predict", func(msg *nats.Msg) { _ = msg.Respond(msg.Data) }))
	<-ctx.Done()
}
