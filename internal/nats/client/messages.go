package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/nats/token"
)

// maxSubjectBytes stays clear of a broker's max_control_line, past which it drops the connection.
const maxSubjectBytes = 2 << 10

// Message is a stored output: Data is Arrow or JSON, and Header has Hinge-Model and the rest.
type Message = streams.Message

// pattern returns the subject, perhaps with wildcards, for a key of the config's subjects or for "routed".
func (c *Client) pattern(key string) (string, error) {
	s := c.config.ResolvedSubjects()
	pattern, ok := map[string]string{
		"train": s.Train, "score": s.Score, "labels": s.Labels, "predict": s.Predict,
		"predictions": s.Predictions, "summaries": s.Summaries, "vectors": s.Vectors, "rejected": s.Rejected,
		"routed": streams.RoutedSubjects(c.config),
	}[key]
	switch {
	case !ok:
		return "", fmt.Errorf("a stage has no subject %q", key)
	case pattern == "":
		return "", errors.New("route.subject is not set; give the worker's config with -c")
	}
	return pattern, nil
}

// SubjectColumns returns the columns that a worker takes from the subject of an input.
func (c *Client) SubjectColumns(to string) (names []string) {
	pattern, _ := c.pattern(to) // an unknown one has none
	for _, field := range token.Fields(pattern, c.config.Columns.FromSubject) {
		names = append(names, field.Name)
	}
	return names
}

// subject returns where to publish on an input, with a value for each of its SubjectColumns, or with none.
func (c *Client) subject(to string, values ...string) (string, error) {
	pattern, err := c.pattern(to)
	return token.Fill(pattern, token.Fields(pattern, c.config.Columns.FromSubject)[:len(values)], values), err
}

// MaxPayload returns the largest payload that Send can store on train, score or labels.
func (c *Client) MaxPayload(ctx context.Context, to string) (int, error) {
	subject, err := c.subject(to)
	if err != nil {
		return 0, err
	}
	stream, err := c.holder(ctx, subject)
	if err != nil {
		return 0, err
	}
	return streams.MaxPayload(c.conn, stream), nil
}

// Send stores payloads on train, score or labels, in order and each once.
func (c *Client) Send(ctx context.Context, to string, payloads ...[]byte) error {
	return c.SendWith(ctx, to, nil, payloads...)
}

// SendWith is Send on the subject that has a value for each of SubjectColumns.
func (c *Client) SendWith(ctx context.Context, to string, values []string, payloads ...[]byte) error {
	subject, err := c.subject(to, values...)
	if err != nil {
		return err
	}
	if len(subject) > maxSubjectBytes {
		return fmt.Errorf("the values of %s make a subject of %d bytes, and it may have %d; shorten them", strings.Join(c.SubjectColumns(to), ", "), len(subject), maxSubjectBytes)
	}
	for _, payload := range payloads {
		id := jetstream.WithMsgID(rand.Text())
		if err := c.conn.Retry(ctx, "sending to "+subject, func() error {
			_, err := c.conn.JS.Publish(ctx, subject, payload, id, jetstream.WithRetryAttempts(0))
			switch {
			case errors.Is(err, nats.ErrMaxPayload):
				return conn.Final(fmt.Errorf("a message of %d bytes is over the broker's max_payload of %d", len(payload), c.conn.NATS.MaxPayload()))
			case errors.Is(err, jetstream.ErrNoStreamResponse):
				if _, err := c.holder(ctx, subject); err != nil {
					return conn.Final(err)
				}
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// Tail follows predictions, summaries, vectors, rejected or routed, from the oldest
// message or from the moment of the call. It yields an error last, which is
// ctx's if ctx ends.
func (c *Client) Tail(ctx context.Context, output string, fromStart bool) iter.Seq2[Message, error] {
	reader, err := c.reader(ctx, output, fromStart)
	return func(yield func(Message, error) bool) {
		if err == nil {
			defer reader.Close()
		}
		for err == nil {
			var batch streams.Batch
			err = c.conn.Retry(ctx, "reading "+output, func() (err error) {
				batch, err = reader.Next(ctx, time.Minute)
				return err
			})
			for _, m := range batch.Messages {
				if !yield(m, nil) {
					return
				}
			}
		}
		yield(Message{}, err)
	}
}

func (c *Client) reader(ctx context.Context, output string, fromStart bool) (*streams.Reader, error) {
	subject, err := c.pattern(output)
	if err != nil {
		return nil, err
	}
	if err := c.findStage(ctx); err != nil {
		return nil, err
	}
	stream, err := c.holder(ctx, subject)
	if err != nil {
		return nil, err
	}
	query := streams.Query{Stream: streams.Named(stream.Config.Name), Subjects: []string{subject}}
	if !fromStart {
		query.After = streams.End(stream)
	}
	return streams.NewReader(c.conn, query), nil
}

// Predict asks a scorer for the predictions of one message, and stores nothing.
func (c *Client) Predict(ctx context.Context, payload []byte) ([]byte, error) {
	subject, _ := c.subject("predict")
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := c.conn.NATS.RequestWithContext(ctx, subject, payload)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil, fmt.Errorf("no worker answers on %s; start one with the score role", subject)
	case err != nil:
		return nil, err
	case reply.Header.Get(micro.ErrorHeader) != "":
		return nil, errors.New(reply.Header.Get(micro.ErrorHeader))
	}
	return reply.Data, nil
}
