package ledger

import (
	"context"
	"encoding/base64"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// ErrGone means that an object is no longer in the store as it was put.
var ErrGone = errors.New("it is missing from the object store, or damaged there")

// Object locates a file in the object store.
type Object struct {
	Name  string `json:"name"`
	ID    string `json:"id"` // names the subject of its chunks
	Size  int64  `json:"size"`
	CRC   uint32 `json:"crc"`
	Index Span   `json:"index,omitzero"` // of a bundle
}

// The subjects of an object, as the object store's specification lays them out.

func (l *Ledger) chunkSubject(o Object) string { return "$O." + l.names.Objects() + ".C." + o.ID }

func (l *Ledger) metaSubject(o Object) string {
	return "$O." + l.names.Objects() + ".M." + base64.URLEncoding.EncodeToString([]byte(o.Name))
}

func (l *Ledger) objectStream() string { return "OBJ_" + l.names.Objects() }

// bind returns a handle on the object store's stream, which outlasts its being recreated.
func (l *Ledger) bind(ctx context.Context) (jetstream.Stream, error) {
	if stream := l.objects.Load(); stream != nil {
		return *stream, nil
	}
	stream, err := l.conn.JS.Stream(ctx, l.objectStream())
	if err == nil {
		l.objects.Store(&stream)
	}
	return stream, err
}

// Fetch returns an object's bytes, or ErrGone. It asks for each chunk, where
// the store's own Get would make a consumer: on a cluster that is a vote, for
// every model and every scorer.
func (l *Ledger) Fetch(ctx context.Context, object Object) ([]byte, error) {
	data, err := l.fetchChunks(ctx, object, 0, object.Size)
	if err == nil && crc32.ChecksumIEEE(data) != object.CRC {
		return nil, ErrGone
	}
	return data, err
}

// fetchChunks returns the whole chunks after a sequence, until they have at least so many bytes.
func (l *Ledger) fetchChunks(ctx context.Context, object Object, seq uint64, size int64) (data []byte, err error) {
	for int64(len(data)) < size {
		err := l.conn.Retry(ctx, "fetching "+object.Name, func() error {
			chunk, err := l.chunkAfter(ctx, object, seq)
			if err != nil {
				return err
			}
			if chunk == nil {
				return conn.Final(ErrGone)
			}
			if seq = chunk.Seq; data == nil && int64(len(chunk.Data)) >= size {
				data = chunk.Data
			} else {
				data = append(slices.Grow(data, int(size)-len(data)), chunk.Data...)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// chunkAfter asks any replica, which is cheap, but believes only the leader that there is no such chunk.
func (l *Ledger) chunkAfter(ctx context.Context, object Object, seq uint64) (*conn.Stored, error) {
	chunks, err := l.bind(ctx)
	if err != nil {
		return nil, err
	}
	quick, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if chunk, err := chunks.GetMsg(quick, seq+1, jetstream.WithGetMsgSubject(l.chunkSubject(object))); err == nil {
		return &conn.Stored{Seq: chunk.Sequence, Data: chunk.Data}, nil
	}
	return l.conn.After(ctx, l.objectStream(), l.chunkSubject(object), seq)
}

// remove purges an object. The store's own Delete would leave a marker for ever.
func (l *Ledger) remove(ctx context.Context, object Object) error {
	l.parts.Delete(object.ID)
	return l.purge(ctx, l.metaSubject(object), l.chunkSubject(object))
}

// owns says whether a subject of the store is of one of this partition's objects.
func (l *Ledger) owns(subject string) bool {
	last := subject[strings.LastIndexByte(subject, '.')+1:]
	if strings.HasPrefix(subject, "$O."+l.names.Objects()+".M.") {
		name, _ := base64.URLEncoding.DecodeString(last) // what is not hinge's has no prefix
		last = string(name)
	}
	return strings.HasPrefix(last, l.objectPrefix())
}

func (l *Ledger) purge(ctx context.Context, subjects ...string) error {
	chunks, err := l.bind(ctx)
	for _, subject := range subjects {
		if err == nil {
			err = chunks.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
	}
	return err
}
