package inbox

import (
	"fmt"

	"github.com/hinge/hinge/internal/nats/guard"
)

// Lag is the number of messages that no scorer had finished, a second ago.
func (in *Inbox) Lag() uint64 {
	s := in.source.Load()
	if s == nil {
		return 0
	}
	return s.lag()
}

// OwnProgress says how this scorer gets on with the messages that it holds.
func (in *Inbox) OwnProgress() guard.Progress {
	in.mu.Lock()
	defer in.mu.Unlock()
	return guard.Progress{
		Waiting: len(in.held) > 0, Done: in.acked.Load(), Grace: in.ackWait,
		Cause: "this worker has not finished the messages that it holds; if nothing else is named, send smaller messages, or restart it",
	}
}

// SharedProgress says how all the scorers get on. One that is given nothing may simply be slower than the others.
func (in *Inbox) SharedProgress() guard.Progress {
	s := in.source.Load()
	p := guard.Progress{
		Waiting: s.lag() > 0, Grace: in.ackWait,
		Done: 2*s.info.Delivered.Stream - uint64(s.info.NumAckPending), // rises with a first delivery or an ack, but not with a redelivery
	}
	consumer := "consumer " + s.info.Name + " of stream " + s.info.Stream
	switch {
	case s.info.Paused:
		p.Cause = consumer + " is paused; resume it"
	case s.info.NumAckPending > 0:
		p.Cause = fmt.Sprintf("%d messages of %s are not acked; see what else the scorers report, and that they may publish on $JS.ACK.>", s.info.NumAckPending, consumer)
	default:
		p.Cause = consumer + " delivers nothing; see the broker's log, or delete that consumer, which hinge then makes again"
	}
	return p
}
