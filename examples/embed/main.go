// Embed runs a hinge stage, broker and all, inside this program. It teaches the
// stage to tell the inside of a circle from the outside, and prints three predictions.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	store, err := os.MkdirTemp("", "hinge-embed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)

	config := configs.Default()
	config.NATS.URL, config.NATS.Listen, config.NATS.Store = "", "127.0.0.1:0", store
	config.HTTP.Listen = ""
	config.Kernel = "{type: rbf, gamma: 0.5}"

	// The stage runs until its context ends, and then stops cleanly.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return stage.Run(ctx, config, stage.WithLogger(slog.New(slog.DiscardHandler)), stage.OnReady(func(at stage.Addresses) {
			group.Go(func() error {
				defer stop()
				return teachAndAsk(ctx, at.NATS, config, out)
			})
		}))
	})
	return group.Wait()
}

func teachAndAsk(ctx context.Context, url string, config configs.Config, out io.Writer) error {
	nc, err := nats.Connect(url)
	if err != nil {
		return err
	}
	defer nc.Close()
	js, err := jetstream.New(nc)
	if err != nil {
		return err
	}
	subjects := config.ResolvedSubjects()
	predictions, err := nc.SubscribeSync(subjects.Predictions)
	if err != nil {
		return err
	}

	// Rows to score wait in their stream until there is a first model.
	questions := mat.NewDense(3, 2, []float64{0, 0, 0.3, -0.4, 1.5, 1.5})
	if err := errors.Join(send(ctx, js, subjects.Train, circle(500)), send(ctx, js, subjects.Score, model.FromMatrix(questions, nil))); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	message, err := predictions.NextMsgWithContext(ctx)
	if err != nil {
		return err
	}
	table, err := arrowio.Decode(message.Data, config.Limits)
	if err != nil {
		return err
	}
	writer, err := arrowio.NewWriter(out, "csv")
	if err != nil {
		return err
	}
	return errors.Join(writer.Write(table), writer.Close())
}

// circle labels points 1 if they are within 1 of the origin, and else 0.
func circle(n int) model.Rows {
	random := rand.New(rand.NewPCG(1, 0))
	x, labels := mat.NewDense(n, 2, nil), make([]int, n)
	for i := range n {
		x.SetRow(i, []float64{random.NormFloat64(), random.NormFloat64()})
		if math.Hypot(x.At(i, 0), x.At(i, 1)) < 1 {
			labels[i] = 1
		}
	}
	return model.FromMatrix(x, labels)
}

func send(ctx context.Context, js jetstream.JetStream, subject string, rows model.Rows) error {
	payloads, err := arrowio.FromRows(rows).Encode(int(js.Conn().MaxPayload()))
	if err != nil {
		return err
	}
	for _, payload := range payloads {
		if _, err := js.Publish(ctx, subject, payload); err != nil {
			return err
		}
	}
	return nil
}
