package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/model"
)

const (
	predictionPatience = time.Minute
	// Under some configs a batch of labels brings no new model.
	modelPatience = time.Second
)

// feed plays the systems on both sides of the stage: it sends departures and
// arrivals, and judges the predictions that it reads back.
type feed struct {
	story
	worker           *client.Client
	config           configs.Config
	payload          int
	features, labels []model.Column

	predictions, summaries, rejected <-chan client.Message
	failed                           chan error
	readers                          sync.WaitGroup
	stopReaders                      context.CancelFunc

	scored, labelled int // positions in the stream
	judged           int
	updates          int // models after the first
	updateSeconds    float64
}

func startFeed(ctx context.Context, worker *client.Client, config configs.Config, s story) (f *feed, err error) {
	f = &feed{story: s, worker: worker, config: config, failed: make(chan error, 3)}
	if f.payload, err = worker.MaxPayload(ctx, "score"); err != nil {
		return nil, err
	}
	if f.features, f.labels = s.columns(); f.labels != nil {
		if err := f.send(ctx, "train", table(0, firstRows, slices.Concat(f.features, f.labels)...)); err != nil {
			return nil, err
		}
		f.scored = firstRows
		f.noteLabels(firstRows)
	}
	ctx, f.stopReaders = context.WithCancel(ctx)
	f.predictions, f.summaries, f.rejected = f.follow(ctx, "predictions"), f.follow(ctx, "summaries"), f.follow(ctx, "rejected")
	return f, nil
}

func (f *feed) stop() {
	f.stopReaders()
	f.readers.Wait()
}

func (f *feed) follow(ctx context.Context, output string) <-chan client.Message {
	messages := make(chan client.Message)
	f.readers.Go(func() {
		for message, err := range f.worker.Tail(ctx, output, true) {
			if err != nil {
				f.failed <- err
				return
			}
			select {
			case messages <- message:
			case <-ctx.Done():
				return
			}
		}
	})
	return messages
}

var errSilence = errors.New("the worker sent no predictions for a minute; run the demo with --set log.level=info to see why")

// receive returns the rows of the next message.
func (f *feed) receive(ctx context.Context, messages <-chan client.Message, patience time.Duration) (model.Rows, error) {
	select {
	case message := <-messages:
		return f.decode(message)
	case message := <-f.rejected:
		rejects, err := f.decode(message)
		if err == nil {
			err = fmt.Errorf("the worker rejected the demo's flights: %s", rejects.Column("reason").Texts[0])
		}
		return model.Rows{}, err
	case <-time.After(patience):
		return model.Rows{}, errSilence
	case err := <-f.failed:
		return model.Rows{}, err
	case <-ctx.Done():
		return model.Rows{}, ctx.Err()
	}
}

func (f *feed) decode(message client.Message) (model.Rows, error) {
	received, err := arrowio.Decode(message.Data, f.config.Limits)
	if err != nil {
		return model.Rows{}, err
	}
	return received.Rows(), nil
}

func (f *feed) send(ctx context.Context, to string, rows *arrowio.Table) error {
	payloads, err := rows.Encode(f.payload)
	if err != nil {
		return err
	}
	return f.worker.Send(ctx, to, payloads...)
}

// step scores the next batch of flights, and labels those that have landed since.
func (f *feed) step(ctx context.Context) error {
	if err := f.send(ctx, "score", table(f.scored, f.scored+batchRows, f.features...)); err != nil {
		return err
	}
	f.scored += batchRows
	for owed := f.judged + batchRows; f.judged < owed; {
		predictions, err := f.receive(ctx, f.predictions, predictionPatience)
		if err != nil {
			return err
		}
		f.judgeAll(predictions)
		f.rejected = nil // the config suits the flights, so a later reject is a visitor's
	}
	if f.labels == nil {
		return f.awaitModel(ctx, f.scored-f.config.Detect.Delay)
	}
	landed := f.scored - labelDelay
	if landed <= f.labelled {
		return nil
	}
	if err := f.send(ctx, "labels", table(f.labelled, landed, f.labels...)); err != nil {
		return err
	}
	f.noteLabels(landed)
	return f.awaitModel(ctx, landed)
}

func (f *feed) judgeAll(predictions model.Rows) {
	for row, id := range predictions.Column("id").Ints {
		f.judge(predictions, row, int(id))
		f.judged++
	}
}

func (f *feed) noteLabels(upTo int) {
	for ; f.labelled < upTo; f.labelled++ {
		f.sent(f.labelled)
	}
}

// awaitModel waits for the model that has learned so many rows. A day of
// flights passes here in a moment, and real ones would leave the trainer that time.
func (f *feed) awaitModel(ctx context.Context, rows int) error {
	for {
		summary, err := f.receive(ctx, f.summaries, modelPatience)
		if errors.Is(err, errSilence) {
			return nil
		} else if err != nil {
			return err
		}
		// A pool has a row for each member.
		learned := int(slices.Max(summary.Column("rows_seen").Ints))
		if learned > firstRows {
			f.updates++
			for _, seconds := range summary.Column("fit_seconds").Floats {
				f.updateSeconds += seconds
			}
		}
		if learned >= rows {
			return nil
		}
	}
}
