package stage

import (
	"errors"
	"strconv"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// refusalOf gives the cause for which a whole message is refused.
func refusalOf(err error) model.Refusal {
	if unreadable := new(arrowio.Error); errors.As(err, &unreadable) {
		return model.Refusal{Code: unreadable.Code, Reason: unreadable.Reason}
	}
	return model.Refusal{Code: "bad_columns", Reason: err.Error()}
}

// rejectMessage returns the output for the nth refusal of a message.
func (w *worker) rejectMessage(box *outbox.Outbox, msg streams.Message, n int, refusal model.Refusal) outbox.Output {
	return w.reject(box, "rejected"+strconv.Itoa(n), msg, refusal)
}

// rejectNotice returns the output for a reject that no one message caused.
func (w *worker) rejectNotice(box *outbox.Outbox, n ledger.Notice) outbox.Output {
	source := streams.Message{Subject: n.Subject, Position: n.Position, At: n.At}
	return w.reject(box, n.Code+strconv.FormatInt(n.At.UnixNano(), 36), source, model.Refusal{Code: n.Code, Reason: n.Reason})
}

func gapNotice(gap streams.Gap, subject, reader string) ledger.Notice {
	return ledger.Notice{At: gap.Found, Subject: subject, Position: gap.From, Code: "gap", Reason: gap.Reason(reader)}
}

func (w *worker) reject(box *outbox.Outbox, kind string, source streams.Message, refusal model.Refusal) outbox.Output {
	reject := arrowio.Reject{
		Subject: source.Subject, Stream: source.Position.Stream, Sequence: source.Position.Seq,
		Rows: refusal.Rows, Code: refusal.Code, Reason: refusal.Reason, Payload: source.Data,
	}
	w.metrics.rejects.WithLabelValues(refusal.Code).Inc()
	w.rejectLog.Do(func() {
		w.log.Warn("rejected input; `hinge tail rejected --all` lists all of it",
			"subject", reject.Subject, "sequence", reject.Sequence, "rows", refusal.Count, "code", reject.Code, "reason", reject.Reason)
	})
	parts, err := arrowio.Rejected(reject).Encode(box.Room(w.subjects.Rejected))
	if err != nil {
		w.log.Error("a reject does not fit in a message", "sequence", reject.Sequence, "reason", reject.Reason, "error", err)
	}
	return outbox.Output{Subject: w.subjects.Rejected, Kind: kind, Parts: parts, Source: source}
}
