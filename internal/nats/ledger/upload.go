package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"hash"
	"hash/crc32"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

const (
	maxChunk = 256 << 10
	// cleanUpFor bounds the removal of an upload that has failed. If that fails too, a sweep does it.
	cleanUpFor = time.Second
)

// ErrLostUpload means that the store has lost the start of an object while the rest was on its way.
var ErrLostUpload = errors.New("the broker has lost part of an object while it was being stored")

// put stores data under a new name: overwriting an object stalls its readers.
// No sweep of this ledger takes the object until it is released.
func (l *Ledger) put(ctx context.Context, kind string, data []byte) (object Object, release func(), err error) {
	for {
		u := l.newUpload(kind)
		if err = u.finish(ctx, data); err != nil {
			u.abandon(ctx)
		}
		if !errors.Is(err, ErrLostUpload) {
			return u.object, u.release, err
		}
		u.release()
	}
}

func (l *Ledger) chunkSize() int { return int(min(maxChunk, l.conn.NATS.MaxPayload()/2)) }

// upload is an object on its way to the store, a chunk at a time.
//
// It does not use the store's own Put, which while a stream has no leader can
// resend the wrong chunk and still report success.
type upload struct {
	ledger *Ledger
	kind   string
	object Object // so far
	digest hash.Hash

	chunks  int
	lastSeq uint64 // of the last of them
}

func (l *Ledger) newUpload(kind string) *upload {
	id := newID()
	u := &upload{ledger: l, kind: kind, object: Object{Name: l.objectPrefix() + kind + "-" + id, ID: l.objectPrefix() + id}, digest: sha256.New()}
	l.unrecorded.Store(u.object.ID, u.object)
	return u
}

func (u *upload) release() { u.ledger.unrecorded.Delete(u.object.ID) }

func (u *upload) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpFor)
	defer cancel()
	_ = u.ledger.remove(ctx, u.object)
}

// send stores the next chunk. Each must follow the last, so one that timed out cannot be stored twice.
func (u *upload) send(ctx context.Context, chunk []byte) error {
	l, tried := u.ledger, false
	err := l.conn.Retry(ctx, "storing a "+u.kind, func() error {
		if tried {
			if stored, err := u.recount(ctx); stored || err != nil {
				return err
			}
		}
		tried = true
		ack, err := l.conn.JS.Publish(ctx, l.chunkSubject(u.object), chunk, jetstream.WithRetryAttempts(0), jetstream.WithExpectLastSequencePerSubject(u.lastSeq))
		if err == nil {
			u.lastSeq = ack.Sequence
		}
		return err
	})
	u.digest.Write(chunk)
	u.chunks, u.object.Size, u.object.CRC = u.chunks+1, u.object.Size+int64(len(chunk)), crc32.Update(u.object.CRC, crc32.IEEETable, chunk)
	return err
}

// recount asks how many chunks are there: one more if only its ack was lost, and fewer if the store has lost some.
func (u *upload) recount(ctx context.Context) (oneMore bool, err error) {
	l, subject := u.ledger, u.ledger.chunkSubject(u.object)
	info, err := l.storedSubjects(ctx, subject)
	if err != nil {
		return false, err
	}
	last, err := l.conn.Last(ctx, l.objectStream(), subject)
	switch count := int(info.State.Subjects[subject]); {
	case err != nil:
		return false, err
	case last != nil && last.Seq > info.State.LastSeq:
		return false, errors.New("a chunk has just been stored") // the next try will count it
	case count < u.chunks || count > 0 && last == nil:
		return false, conn.Final(ErrLostUpload)
	case count > 0:
		u.lastSeq = last.Seq
		return count > u.chunks, nil
	}
	return false, nil
}

// finish stores the object's last bytes, and then its description.
func (u *upload) finish(ctx context.Context, rest []byte) error {
	l := u.ledger
	for chunk := range slices.Chunk(rest, l.chunkSize()) {
		if err := u.send(ctx, chunk); err != nil {
			return err
		}
	}
	meta, err := json.Marshal(jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: u.object.Name}, Bucket: l.names.Objects(), NUID: u.object.ID,
		Size: uint64(u.object.Size), Chunks: uint32(u.chunks), Digest: jetstream.GetObjectDigestValue(u.digest),
	})
	if err != nil {
		return err
	}
	tried := false
	return l.conn.Retry(ctx, "storing a "+u.kind, func() error {
		if tried {
			if _, err := u.recount(ctx); err != nil {
				return err
			}
		}
		tried = true
		_, err := l.conn.JS.Publish(ctx, l.metaSubject(u.object), meta)
		return err
	})
}
