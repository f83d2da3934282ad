// Producer sends hinge 500 labelled rows to learn from, then three to score.
package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

type reading struct {
	id                     string
	temperature, vibration float64
	label                  string // hinge ignores it in rows to score
}

var schema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.BinaryTypes.String},
	{Name: "temperature", Type: arrow.PrimitiveTypes.Float64},
	{Name: "vibration", Type: arrow.PrimitiveTypes.Float64},
	{Name: "label", Type: arrow.BinaryTypes.String},
}, nil)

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

	if err := send(ctx, js, "hinge.train", history(500)); err != nil {
		return err
	}
	return send(ctx, js, "hinge.score", []reading{
		{id: "pump-1", temperature: 55, vibration: 2},
		{id: "pump-2", temperature: 95, vibration: 8},
		{id: "pump-3", temperature: 60, vibration: 3},
	})
}

// send publishes rows as one Arrow IPC stream, and returns once the broker has stored it.
func send(ctx context.Context, js jetstream.JetStream, subject string, rows []reading) error {
	columns := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer columns.Release()
	for _, r := range rows {
		columns.Field(0).(*array.StringBuilder).Append(r.id)
		columns.Field(1).(*array.Float64Builder).Append(r.temperature)
		columns.Field(2).(*array.Float64Builder).Append(r.vibration)
		columns.Field(3).(*array.StringBuilder).Append(r.label)
	}
	batch := columns.NewRecord()
	defer batch.Release()

	var payload bytes.Buffer
	w := ipc.NewWriter(&payload, ipc.WithSchema(schema))
	if err := w.Write(batch); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	if _, err := js.Publish(ctx, subject, payload.Bytes()); err != nil {
		return err
	}
	fmt.Printf("sent %d rows to %s\n", len(rows), subject)
	return nil
}

// history makes up readings of pumps that fail when they run hot and shake.
func history(n int) []reading {
	rows := make([]reading, n)
	for i := range rows {
		r := reading{fmt.Sprint("past-", i), 50 + 50*rand.Float64(), 10 * rand.Float64(), "ok"}
		if r.temperature+5*r.vibration > 110 {
			r.label = "fault"
		}
		rows[i] = r
	}
	return rows
}
