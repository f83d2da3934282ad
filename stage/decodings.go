package stage

import (
	"sync"

	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// decoded is a message as a learner takes it. It does not change once it is read.
type decoded struct {
	rows  model.Rows
	keyed *model.KeyedRows // nil with no key
	err   error

	// These are for decodings.
	once   sync.Once
	takers int
	bytes  int
}

func (d *decoded) read(input decoder, msg streams.Message, key string) {
	table, err := input.decode(msg.Subject, msg.Data)
	if d.err = err; err != nil {
		return
	}
	if d.rows = table.Rows(); key != "" {
		d.keyed = d.rows.ByKey(key)
	}
}

// size estimates the memory that it keeps.
func (d *decoded) size() int {
	const overhead = 256 // of the whole, and of each column
	return overhead*(1+len(d.rows.Columns)) + rowset.Bytes(d.rows)
}

// maxDecodedBytes bounds what is kept for the partitions that are behind. They decode older messages again.
const maxDecodedBytes = 64 << 20

// decodings lets a worker's partitions decode each message once. It is safe for concurrent use.
type decodings struct {
	readers func() int // how many partitions will ask for each

	mu    sync.Mutex
	kept  map[streams.Position]*decoded
	order []streams.Position // oldest first; some are gone already
	bytes int
}

func newDecodings(readers func() int) *decodings {
	return &decodings{readers: readers, kept: map[streams.Position]*decoded{}}
}

// of returns a message, which the first to ask reads. A nil decodings keeps nothing.
func (all *decodings) of(at streams.Position, read func(*decoded)) *decoded {
	if all == nil {
		d := new(decoded)
		read(d)
		return d
	}
	d := all.take(at)
	d.once.Do(func() {
		read(d)
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.kept[at] == d {
			d.bytes = d.size()
			all.bytes += d.bytes
		}
	})
	return d
}

func (all *decodings) take(at streams.Position) *decoded {
	readers := all.readers()
	all.mu.Lock()
	defer all.mu.Unlock()
	d := all.kept[at]
	if d == nil {
		d = new(decoded)
		all.kept[at], all.order = d, append(all.order, at)
	}
	if d.takers++; d.takers >= readers {
		all.drop(at)
	}
	const mostMessages = 1 << 14
	for len(all.order) > 0 && (all.kept[all.order[0]] == nil || len(all.order) > mostMessages || all.bytes > maxDecodedBytes && all.order[0] != at) {
		all.drop(all.order[0])
		all.order = all.order[1:]
	}
	return d
}

func (all *decodings) drop(at streams.Position) {
	if d := all.kept[at]; d != nil {
		all.bytes -= d.bytes
		delete(all.kept, at)
	}
}
