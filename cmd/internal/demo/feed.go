package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hinge/hinge/arrowio"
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
	worker  *client.Client
	limits  model.Limits
	payload int
	flights flights

	predictions, summaries, rejected <-chan client.Message
	failed                           chan error
	readers                          sync.WaitGroup
	stopReaders                      context.CancelFunc

	scored, labelled int // positions in the stream
	tally
}

// tally is what the demo has measured.
type tally struct {
	judged, right, majorityRight, repeatRight int

	late      int   // labels sent that were 1
	lastLabel int64 // the last that was sent

	updates       int // models after the first
	updateSeconds float64
}

func (t tally) share(right int) float64 { return float64(right) / float64(t.judged) }

func startFeed(ctx context.Context, worker *client.Client, limits model.Limits) (*feed, error) {
	f := &feed{worker: worker, limits: limits, failed: make(chan error, 3), scored: firstRows}
	var err error
	if f.flights, err = loadFlights(); err != nil {
		return nil, err
	}
	if f.payload, err = worker.MaxPayload(ctx, "score"); err != nil {
		return nil, err
	}
	if err := f.send(ctx, "train", table(0, firstRows, append(f.flights.features, f.flights.labels)...)); err != nil {
		return nil, err
	}
	f.noteLabels(firstRows)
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
	received, err := arrowio.Decode(message.Data, f.limits)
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
	if err := f.send(ctx, "score", table(f.scored, f.scored+batchRows, f.flights.features...)); err != nil {
		return err
	}
	for f.scored += batchRows; firstRows+f.judged < f.scored; {
		predictions, err := f.receive(ctx, f.predictions, predictionPatience)
		if err != nil {
			return err
		}
		f.judge(predictions)
		f.rejected = nil // the config suits the flights, so a later reject is a visitor's
	}
	landed := f.scored - labelDelay
	if landed <= f.labelled {
		return nil
	}
	if err := f.send(ctx, "labels", table(f.labelled, landed, f.flights.labels)); err != nil {
		return err
	}
	f.noteLabels(landed)
	return f.awaitModel(ctx)
}

// judge marks the predictions, and the baselines, which know the same labels as the worker.
func (f *feed) judge(predictions model.Rows) {
	ids, predicted := predictions.Column("id"), predictions.Column("prediction")
	for i, id := range ids.Ints {
		truth := f.flights.label(int(id))
		f.judged++
		if (predicted.Null == nil || !predicted.Null[i]) && predicted.Ints[i] == truth {
			f.right++
		}
		if mostlyLate := 2*f.late > f.labelled; mostlyLate == (truth == 1) {
			f.majorityRight++
		}
		if f.lastLabel == truth {
			f.repeatRight++
		}
	}
}

func (f *feed) noteLabels(upTo int) {
	for ; f.labelled < upTo; f.labelled++ {
		f.lastLabel = f.flights.label(f.labelled)
		f.late += int(f.lastLabel)
	}
}

// awaitModel waits for the model that has learned every label sent. A day of
// flights passes here in a moment, and real ones would leave the trainer that time.
func (f *feed) awaitModel(ctx context.Context) error {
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
		if learned >= f.labelled {
			return nil
		}
	}
}
