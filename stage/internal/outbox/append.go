package outbox

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// tail is the last message on a subject.
type tail struct {
	seq uint64
	id  string
}

// Append stores a model's report, unless the subject already holds it or a later
// model's. Each part must directly follow the last that we saw, so versions on
// the subject only rise, even if a replaced trainer wakes up with one in hand.
// Versions are compared within an epoch of the ledger.
func (o *Outbox) Append(ctx context.Context, epoch string, out Output) error {
	stem := o.prefix + out.Kind + ":" + epoch + ":"
	for i := range out.Parts {
		id := fmt.Sprintf("%s%012d:%06d", stem, out.Model, i+1) // padded, to sort as text
		if err := o.conn.Retry(ctx, "storing "+out.Kind, func() error {
			last, err := o.takeTail(ctx, out.Subject)
			if err != nil || strings.HasPrefix(last.id, stem) && last.id >= id {
				return err
			}
			ack, err := o.conn.JS.PublishMsg(ctx, new(envelope).wrap(&out, i, id), jetstream.WithExpectLastSequencePerSubject(last.seq))
			if err != nil {
				return fmt.Errorf("%s: %w", out.Subject, err)
			}
			o.tails[out.Subject] = tail{ack.Sequence, id}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// takeTail forgets what it returns, so that the try after a failure asks the broker.
func (o *Outbox) takeTail(ctx context.Context, subject string) (tail, error) {
	if last, ok := o.tails[subject]; ok {
		delete(o.tails, subject)
		return last, nil
	}
	last, err := o.conn.Last(ctx, o.streams.StreamFor(subject).Config.Name, subject)
	if last == nil {
		return tail{}, err
	}
	return tail{last.Seq, last.Header(jetstream.MsgIDHeader)}, nil
}

// LastModel returns the version behind the last report that this stage stored on a subject, or 0.
func (o *Outbox) LastModel(ctx context.Context, subject string) (version uint64, err error) {
	err = o.conn.Retry(ctx, "reading "+subject, func() error {
		last, err := o.conn.Last(ctx, o.streams.StreamFor(subject).Config.Name, subject)
		if last != nil && strings.HasPrefix(last.Header(jetstream.MsgIDHeader), o.prefix) {
			version, _ = strconv.ParseUint(last.Header(conn.ModelHeader), 10, 64)
		}
		return err
	})
	return version, err
}
