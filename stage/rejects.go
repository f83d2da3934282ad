package stage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// rejectTopic starts the guard's topic for each code.
const rejectTopic = "rejected "

// refusalOf gives the cause for which a whole message is refused.
func refusalOf(err error) model.Refusal {
	if unreadable := new(arrowio.Error); errors.As(err, &unreadable) {
		return model.Refusal{Code: unreadable.Code, Reason: unreadable.Reason}
	}
	return model.Refusal{Code: "bad_columns", Reason: err.Error()}
}

// rejecter makes the outputs on rejected, and sees that each is counted and told of.
type rejecter struct {
	outbox  *outbox.Outbox
	subject string
	encode  encoder
	metrics *metrics
	log     *slog.Logger
	guard   *guard.Guard
	logging rate.Sometimes // a flood of bad input must not flood the log
}

func newRejecter(config configs.Config, nc *conn.Conn, box *outbox.Outbox, metrics *metrics) *rejecter {
	return &rejecter{
		outbox: box, subject: config.ResolvedSubjects().Rejected, encode: outputEncoder(config.Publish),
		metrics: metrics, log: nc.Log, guard: nc.Guard, logging: rate.Sometimes{First: 10, Interval: 10 * time.Second},
	}
}

// message returns the output for the nth refusal of a message.
func (r *rejecter) message(msg streams.Message, n int, refusal model.Refusal) outbox.Output {
	return r.output("rejected"+strconv.Itoa(n), msg, refusal.Count, arrowio.Reject{
		Subject: msg.Subject, Stream: msg.Position.Stream, Sequence: msg.Position.Seq,
		Rows: refusal.Rows, Code: refusal.Code, Reason: refusal.Reason, Payload: msg.Data,
	})
}

// unmatched returns an output for the labels of each message, with a row for each
// label. Its id rests on when they were due, which a replay agrees on, and not
// on the position at which that was noticed.
func (r *rejecter) unmatched(subject string, at streams.Position, wait time.Duration, labels []model.UnmatchedLabel) (outputs []outbox.Output) {
	var rejects []arrowio.Reject
	for i, label := range labels {
		rejects = append(rejects, arrowio.Reject{
			Subject: subject, Stream: at.Stream, Sequence: at.Seq, Code: "unmatched_label",
			Reason: fmt.Sprintf("no unlabelled row with the id %q%s was scored within labels.wait, which is %v, of its label", label.ID, ofKey(label.Key), wait),
		})
		if i+1 == len(labels) || !labels[i+1].Since.Equal(label.Since) {
			due := streams.Message{Position: streams.Position{Stream: at.Stream, Time: label.Since.Add(wait).UnixNano()}}
			outputs, rejects = append(outputs, r.output("unmatched", due, len(rejects), rejects...)), nil
		}
	}
	return outputs
}

func ofKey(key string) string {
	if key == "" {
		return ""
	}
	return fmt.Sprintf(" and the key %q", key)
}

func gapNotice(gap streams.Gap, subject, reader string) ledger.Notice {
	return ledger.Notice{At: gap.Found, Subject: subject, Position: gap.From, Code: "gap", Reason: gap.Reason(reader)}
}

// storeNotices stores rejects that no one message caused.
func (r *rejecter) storeNotices(ctx context.Context, notices []ledger.Notice) error {
	outputs := make([]outbox.Output, len(notices))
	for i, n := range notices {
		source := streams.Message{Position: streams.Position{Stream: n.Position.Stream, Seq: n.Position.Seq, Time: n.At.UnixNano()}}
		outputs[i] = r.output(n.Code+strconv.FormatInt(n.At.UnixNano(), 36), source, 0, arrowio.Reject{
			Subject: n.Subject, Stream: n.Position.Stream, Sequence: n.Position.Seq, Code: n.Code, Reason: n.Reason,
		})
	}
	return r.outbox.Store(ctx, outputs...)
}

// output returns rejects of one code, which stand for so many rows, if that is known.
func (r *rejecter) output(kind string, source streams.Message, rows int, rejects ...arrowio.Reject) outbox.Output {
	first := rejects[0]
	r.metrics.rejects.WithLabelValues(first.Code).Add(float64(len(rejects)))
	r.metrics.rejectedRows.WithLabelValues(first.Code).Add(float64(rows))
	r.guard.Warn(rejectTopic+first.Code, fmt.Sprintf("input on %s was rejected as %s: %s (`hinge tail rejected --all` lists all)", first.Subject, first.Code, first.Reason))
	r.logging.Do(func() {
		r.log.Warn("rejected input; `hinge tail rejected --all` lists all of it",
			"subject", first.Subject, "sequence", first.Sequence, "rows", rows, "code", first.Code, "reason", first.Reason)
	})
	parts, err := r.encode(arrowio.Rejected(rejects...), r.outbox.MaxPayload(r.subject))
	if err != nil {
		r.log.Error("a reject does not fit in a message", "sequence", first.Sequence, "reason", first.Reason, "error", err)
	}
	return outbox.Output{Subject: r.subject, Kind: kind, Parts: parts, Source: source}
}
