// Reader prints hinge's predictions as they come, until it is interrupted.
package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const subject = "hinge.predictions"

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	nc, err := nats.Connect(cmp.Or(os.Getenv("NATS_URL"), nats.DefaultURL))
	if err != nil {
		return err
	}
	defer nc.Close()
	js, err := jetstream.New(nc)
	if err != nil {
		return err
	}

	// The broker remembers what a durable consumer has acknowledged, so the next run carries on from there.
	stream, err := js.StreamNameBySubject(ctx, subject)
	if err != nil {
		return err
	}
	consumer, err := js.CreateOrUpdateConsumer(ctx, stream, jetstream.ConsumerConfig{Durable: "go-reader", FilterSubject: subject})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return err
	}
	for {
		message, err := messages.Next()
		if err != nil {
			return err
		}
		if err := show(message.Data()); err != nil {
			return err
		}
		if err := message.Ack(); err != nil {
			return err
		}
	}
}

func show(payload []byte) error {
	batches, err := ipc.NewReader(bytes.NewReader(payload))
	if err != nil {
		return err
	}
	defer batches.Release()
	for batches.Next() {
		batch := batches.Record()
		for row := range int(batch.NumRows()) {
			cell := func(name string) string {
				if at := batch.Schema().FieldIndices(name); len(at) > 0 {
					return batch.Column(at[0]).ValueStr(row)
				}
				return "-" // there is an id only if the input had one
			}
			fmt.Printf("%s: %s (status %s, model %s)\n", cell("id"), cell("prediction"), cell("status"), cell("model_version"))
		}
	}
	return batches.Err()
}
