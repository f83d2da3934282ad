package ledger

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/wire"
)

// ErrGone means that an object is no longer in the store.
var ErrGone = errors.New("it is no longer in the object store")

// Object locates a file in the object store. Files carry their own checksums.
type Object struct {
	Name string `json:"name"`
	ID   string `json:"id"` // names the subject of its chunks
	Size int64  `json:"size"`
}

// The subjects of an object, as the object store's specification lays them out.

func (l *Ledger) chunkSubject(o Object) string { return "$O." + l.names.Objects() + ".C." + o.ID }

func (l *Ledger) metaSubject(o Object) string {
	return "$O." + l.names.Objects() + ".M." + base64.URLEncoding.EncodeToString([]byte(o.Name))
}

func (l *Ledger) objectStream() string { return "OBJ_" + l.names.Objects() }

// bind returns handles on the object store, which outlast its being recreated.
func (l *Ledger) bind(ctx context.Context) (_ jetstream.ObjectStore, _ jetstream.Stream, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chunks == nil {
		if l.objects, err = l.conn.JS.ObjectStore(ctx, l.names.Objects()); err == nil {
			l.chunks, err = l.conn.JS.Stream(ctx, l.objectStream())
		}
	}
	return l.objects, l.chunks, err
}

// put stores data under a new name at each try: overwriting an object stalls its readers.
func (l *Ledger) put(ctx context.Context, kind string, data []byte) (object Object, err error) {
	const slowestLink = 1 << 20 // bytes a second
	err = l.conn.Retry(ctx, "storing a "+kind, func() error {
		objects, _, err := l.bind(ctx)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, time.Duration(4+len(data)/slowestLink)*time.Second)
		defer cancel()
		chunk := min(128<<10, l.conn.NATS.MaxPayload()/2)
		meta := jetstream.ObjectMeta{Name: kind + "-" + newID(), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}}
		info, err := objects.Put(ctx, meta, bytes.NewReader(data))
		if err == nil {
			object = Object{Name: info.Name, ID: info.NUID, Size: int64(info.Size)}
		}
		return err
	})
	return object, err
}

// Fetch returns an object's bytes, or ErrGone. It asks for each chunk, where
// the store's own Get would make a consumer: on a cluster that is a vote, for
// every model and every scorer.
func (l *Ledger) Fetch(ctx context.Context, object Object) ([]byte, error) {
	data := make([]byte, 0, object.Size)
	for seq := uint64(0); int64(len(data)) < object.Size; {
		err := l.conn.Retry(ctx, "fetching "+object.Name, func() error {
			chunk, err := l.chunkAfter(ctx, object, seq)
			if err != nil {
				return err
			}
			if chunk == nil {
				return wire.Final(ErrGone)
			}
			data, seq = append(data, chunk.Data...), chunk.Seq
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// chunkAfter asks any replica, which is cheap, but takes only the leader's word that there is no such chunk.
func (l *Ledger) chunkAfter(ctx context.Context, object Object, seq uint64) (*wire.Stored, error) {
	_, chunks, err := l.bind(ctx)
	if err != nil {
		return nil, err
	}
	quick, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if chunk, err := chunks.GetMsg(quick, seq+1, jetstream.WithGetMsgSubject(l.chunkSubject(object))); err == nil {
		return &wire.Stored{Seq: chunk.Sequence, Data: chunk.Data}, nil
	}
	return l.conn.After(ctx, l.objectStream(), l.chunkSubject(object), seq)
}

// remove purges an object. The store's own Delete would leave a marker for ever.
func (l *Ledger) remove(ctx context.Context, object Object) error {
	return l.purge(ctx, l.metaSubject(object), l.chunkSubject(object))
}

func (l *Ledger) purge(ctx context.Context, subjects ...string) error {
	_, chunks, err := l.bind(ctx)
	for _, subject := range subjects {
		if err == nil {
			err = chunks.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
	}
	return err
}
