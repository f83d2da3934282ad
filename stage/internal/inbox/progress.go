package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/stored"
)

const (
	progressKey    = "scorers"
	progressFormat = 2
)

// progress is what scorers note outside their consumer, which skips what
// retention has removed without a word, and may itself be deleted.
type progress struct {
	Format   int    `json:"format"` // 0 if there is no note
	Consumer string `json:"consumer"`
	Replaces string `json:"replaces,omitempty"` // the consumer before it

	Acked uint64 `json:"acked"` // a new consumer starts past this sequence
	Clear uint64 `json:"clear"` // up to here, all is scored, another subject's, or reported lost

	End    streams.Position `json:"end"`    // of the input stream, by which to tell whether it is still the same
	Server string           `json:"server"` // the id, new at each of its starts, of the server that gave End

	Gap *streams.Gap `json:"gap"` // found, but perhaps not yet reported
}

// progress1 is format 1, which knew the input stream by its creation time, and named the consumer after that.
type progress1 struct {
	Acked streams.Position `json:"acked"`
	Clear uint64           `json:"clear"`
	Gap   *streams.Gap     `json:"gap"`
}

// migrate keeps the consumer, which scorers of the older release may still be reading.
func (in *Inbox) migrate(old progress1, written time.Time) progress {
	return progress{
		Format: 1, Consumer: in.names.Scorers(old.Acked.Created), Acked: old.Acked.Seq, Clear: old.Clear, Gap: old.Gap,
		End:    streams.Position{Stream: old.Acked.Stream, Seq: old.Clear}.Migrated(written.Add(in.conn.ClockSkew())),
		Server: in.conn.NATS.ConnectedServerId(),
	}
}

func (in *Inbox) load(ctx context.Context) (p progress, revision uint64, err error) {
	subject, _ := in.conn.KeySubject(in.names.Progress(), progressKey)
	entry, err := in.conn.Last(ctx, "KV_"+in.names.Progress(), subject)
	if entry == nil {
		return p, 0, err
	}
	if len(entry.Data) == 0 { // someone has deleted the key
		return p, entry.Seq, nil
	}
	p, err = in.decode(entry.Data, entry.At)
	if err != nil && !stored.IsNewer(err) {
		err = conn.Final(fmt.Errorf("the key %s of bucket %s is not hinge's: %w; delete it, and hinge writes it anew", progressKey, in.names.Progress(), err))
	}
	return p, entry.Seq, err
}

func (in *Inbox) decode(value []byte, written time.Time) (p progress, err error) {
	var version struct{ Format int } // alone, since other formats have other types
	if err := json.Unmarshal(value, &version); err != nil {
		return p, err
	}
	if err := stored.Check("scorers' progress", version.Format, progressFormat); err != nil {
		return p, err
	}
	if version.Format == 1 {
		var old progress1
		err = json.Unmarshal(value, &old)
		return in.migrate(old, written), err
	}
	err = json.Unmarshal(value, &p)
	return p, err
}

func (in *Inbox) save(ctx context.Context, p progress, revision uint64) (uint64, error) {
	value, err := json.Marshal(p)
	if err != nil {
		return 0, err
	}
	_, subject := in.conn.KeySubject(in.names.Progress(), progressKey)
	ack, err := in.conn.JS.Publish(ctx, subject, value, jetstream.WithExpectLastSequencePerSubject(revision))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}
