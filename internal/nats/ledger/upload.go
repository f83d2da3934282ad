package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"hash/crc32"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	maxChunk = 256 << 10
	// cleanUpFor bounds the removal of an upload that has failed. If that fails too, a sweep does it.
	cleanUpFor = time.Second
)

// put stores data under a new name: overwriting an object stalls its readers.
// No sweep of this ledger takes the object until it is released.
//
// It does not use the store's own Put, which while a stream has no leader can
// resend the wrong chunk and still report success.
func (l *Ledger) put(ctx context.Context, kind string, data []byte) (object Object, release func(), err error) {
	id := newID()
	object = Object{Name: kind + "-" + id, ID: id, Size: int64(len(data)), CRC: crc32.ChecksumIEEE(data)}
	l.unrecorded.Store(object, true)
	release = func() { l.unrecorded.Delete(object) }
	u := upload{ledger: l, object: object, chunks: slices.Collect(slices.Chunk(data, int(min(maxChunk, l.conn.NATS.MaxPayload()/2))))}
	if err = l.conn.Retry(ctx, "storing a "+kind, func() error { return u.carryOn(ctx) }); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpFor)
		defer cancel()
		_ = l.remove(ctx, object)
	}
	return object, release, err
}

// upload is an object on its way to the store. A retry carries on where the last try stopped.
type upload struct {
	ledger *Ledger
	object Object
	chunks [][]byte

	stored  int    // chunks
	lastSeq uint64 // of the last of them
	tried   bool
}

func (u *upload) carryOn(ctx context.Context) error {
	l := u.ledger
	if u.tried {
		if err := u.recount(ctx); err != nil {
			return err
		}
	}
	u.tried = true
	for _, chunk := range u.chunks[u.stored:] {
		// Each chunk must follow the last, so one that timed out cannot be stored twice.
		ack, err := l.conn.JS.Publish(ctx, l.chunkSubject(u.object), chunk, jetstream.WithRetryAttempts(0), jetstream.WithExpectLastSequencePerSubject(u.lastSeq))
		if err != nil {
			return err
		}
		u.stored, u.lastSeq = u.stored+1, ack.Sequence
	}
	sum := sha256.New()
	for _, chunk := range u.chunks {
		sum.Write(chunk)
	}
	meta, err := json.Marshal(jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: u.object.Name}, Bucket: l.names.Objects(), NUID: u.object.ID,
		Size: uint64(u.object.Size), Chunks: uint32(len(u.chunks)), Digest: jetstream.GetObjectDigestValue(sum),
	})
	if err == nil {
		_, err = l.conn.JS.Publish(ctx, l.metaSubject(u.object), meta)
	}
	return err
}

// recount asks how many chunks are there: one more if only its ack was lost, and fewer if the store has lost some.
func (u *upload) recount(ctx context.Context) error {
	l, subject := u.ledger, u.ledger.chunkSubject(u.object)
	info, err := l.storedSubjects(ctx, subject)
	if err != nil {
		return err
	}
	last, err := l.conn.Last(ctx, l.objectStream(), subject)
	if err != nil {
		return err
	}
	count := int(info.State.Subjects[subject])
	switch {
	case last == nil:
		u.stored, u.lastSeq = 0, 0
	case last.Seq <= info.State.LastSeq: // else it came after the count, and the next try will see both
		u.stored, u.lastSeq = min(count, len(u.chunks)), last.Seq
	}
	return nil
}
