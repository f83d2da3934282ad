// Package lease chooses one worker for a job: to train, or to route. The lease is
// a key in a bucket whose entries expire, so it passes on when its holder falls
// silent. It only settles who should work: the ledger's fence stops a trainer
// who wrongly thinks so, and a second router stores nothing twice.
package lease

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// ErrLost means that another worker holds the lease.
var ErrLost = errors.New("another worker holds the lease")

// Lease is one worker's handle on the lease.
type Lease struct {
	conn   *conn.Conn
	bucket string
	job    string // the key
	holder string
	ttl    time.Duration
}

// New returns the handle of holder, a name that no other running worker has.
func New(nc *conn.Conn, bucket, job, holder string, ttl time.Duration) *Lease {
	return &Lease{nc, bucket, job, holder, ttl}
}

// Take takes or renews the lease, or returns ErrLost.
func (l *Lease) Take(ctx context.Context) error { return l.write(ctx, l.holder) }

// Release frees the lease at once, if it is ours.
func (l *Lease) Release(ctx context.Context) error { return l.write(ctx, "") }

// IsFree says whether nobody holds the lease. After an error it is not.
func (l *Lease) IsFree(ctx context.Context) bool {
	stored, _ := l.conn.KeySubject(l.bucket, l.job)
	entry, err := l.conn.Last(ctx, "KV_"+l.bucket, stored)
	return err == nil && (entry == nil || len(entry.Data) == 0)
}

// write reads the key first each time, which also settles whether a write that timed out was stored.
func (l *Lease) write(ctx context.Context, value string) error {
	stored, publish := l.conn.KeySubject(l.bucket, l.job)
	return l.conn.Retry(ctx, "keeping the "+l.job+"'s lease", func() error {
		entry, err := l.conn.Last(ctx, "KV_"+l.bucket, stored)
		if err != nil {
			return err
		}
		var revision uint64
		if entry != nil {
			if holder := string(entry.Data); holder != "" && holder != l.holder {
				return conn.Final(ErrLost)
			}
			revision = entry.Seq
		}
		_, err = l.conn.JS.Publish(ctx, publish, []byte(value), jetstream.WithExpectLastSequencePerSubject(revision))
		return err
	})
}

// Hold renews the lease until ctx ends or it is lost, and returns which.
func (l *Lease) Hold(ctx context.Context) error {
	for conn.Sleep(ctx, l.ttl/4) {
		if err := l.Take(ctx); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
