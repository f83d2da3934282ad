package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
)

const (
	// modelChunk is small, since a scorer fetches a whole one for a single model.
	modelChunk = 64 << 10
	// Past maxBundles, the half that has the least left in them is moved into the next.
	maxBundles = 32
	// freeGarbage is what a Shelf may hold in files that have been replaced, beyond as much as it holds in others.
	freeGarbage = 1 << 20
)

// Bundle says what to write.
type Bundle struct {
	Kind string // "model" or "checkpoint"
	Base *Shelf
	// Fill gives add each file that differs from the Base's, or nil for a key that has none any more.
	Fill func(add func(key string, file []byte) error) error
	// Scrub leaves the new Shelf no file that has been replaced, as those may hold forgotten rows.
	Scrub bool
}

// Written is a bundle in the store. No sweep of this ledger takes it until it is released.
type Written struct {
	Object  Object
	Release func()
	Lost    bool // files that had to be moved were gone, so the next bundle must have all

	index index
}

// Shelf returns the one that the bundle ends, once it is known to be of some version.
func (w *Written) Shelf(version uint64) *Shelf {
	return &Shelf{append(slices.Clone(w.index.Earlier), w.index.whole(w.Object, version))}
}

// bundleWriter is a bundle on its way to the store.
type bundleWriter struct {
	*upload
	ctx   context.Context
	base  *Shelf // a copy, whose counts follow the files that are added
	added map[string]bool
	index index

	unsent []byte
	size   int // of a chunk
}

// Write stores a bundle. Its Release must be called, also after an error.
func (l *Ledger) Write(ctx context.Context, b Bundle) (*Written, error) {
	w := bundleWriter{upload: l.newUpload(b.Kind), ctx: ctx, base: &Shelf{slices.Clone(b.Base.all())}, added: map[string]bool{}, size: l.chunkSize()}
	if b.Kind == "model" {
		w.size = min(w.size, modelChunk)
	}
	written := &Written{Release: w.release}
	err := b.Fill(func(key string, file []byte) error { return w.add(key, file, 0) })
	if err == nil {
		written.Lost, err = w.absorb(w.choose(b.Scrub))
	}
	if err == nil {
		err = w.close()
	}
	if err != nil {
		w.abandon(ctx)
		return written, err
	}
	written.Object, written.index = w.object, w.index
	l.noteEarlier(w.object, w.index.Earlier)
	return written, nil
}

func (w *bundleWriter) add(key string, file []byte, version uint64) error {
	old, at := w.base.listed(key)
	if at < 0 && file == nil {
		return nil
	} else if at >= 0 {
		w.base.bundles[at].Files--
		w.base.bundles[at].Bytes -= int64(old.Size())
	}
	if len(w.unsent)+len(file) > w.size {
		if err := w.flush(); err != nil {
			return err
		}
	}
	x := &w.index
	w.added[key], w.unsent = true, append(w.unsent, file...)
	x.Keys, x.Sizes, x.Versions = append(x.Keys, key), append(x.Sizes, len(file)), append(x.Versions, version)
	return nil
}

func (w *bundleWriter) flush() error {
	for data := range slices.Chunk(w.unsent, w.size) {
		if err := w.send(w.ctx, data); err != nil {
			return err
		}
		w.index.Chunks = append(w.index.Chunks, chunk{w.lastSeq, w.object.Size})
	}
	w.unsent = w.unsent[:0]
	return nil
}

// choose returns, for each bundle of the base, whether to move what is left of it into this one.
func (w *bundleWriter) choose(scrub bool) (chosen []bool) {
	bundles := w.base.bundles
	chosen, order := make([]bool, len(bundles)), []int{}
	garbage := -w.object.Size - freeGarbage
	garbageOf := func(b shelved) int64 { return b.Object.Size - int64(b.Object.Index.Size) - b.Bytes }
	for at, b := range bundles {
		if chosen[at] = b.Files == 0 || scrub && b.Files < len(b.places); !chosen[at] {
			order, garbage = append(order, at), garbage+garbageOf(b)-b.Bytes
		}
	}
	if len(order) >= maxBundles {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(bundles[a].Bytes, bundles[b].Bytes) })
		for _, at := range order[:len(order)/2] {
			chosen[at] = true
		}
		return chosen
	}
	// The emptiest first, which gain the most for what they cost.
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Compare(float64(bundles[a].Bytes)/float64(bundles[a].Object.Size), float64(bundles[b].Bytes)/float64(bundles[b].Object.Size))
	})
	for i := 0; garbage > 0 && i < len(order); i++ {
		chosen[order[i]], garbage = true, garbage-garbageOf(bundles[order[i]])
	}
	return chosen
}

// absorb moves the files that still count out of the chosen bundles, and lists the others as earlier.
func (w *bundleWriter) absorb(chosen []bool) (lost bool, err error) {
	kept := new(Shelf)
	for at, b := range w.base.bundles {
		if !chosen[at] {
			kept.bundles = append(kept.bundles, b)
		}
	}
	w.index.Earlier = kept.bundles
	for at := range w.base.bundles {
		if !chosen[at] || w.base.bundles[at].Files == 0 {
			continue
		}
		var files []File
		for f := range w.base.bundles[at].files() {
			if _, last := w.base.listed(f.Key); last != at || w.added[f.Key] {
				continue
			}
			if _, hidden := kept.listed(f.Key); f.Size() > 0 {
				files = append(files, f)
			} else if hidden >= 0 { // an older file would show again
				_ = w.add(f.Key, nil, 0) // it sends nothing new
			}
		}
		err := w.ledger.Read(w.ctx, files, func(f File, data []byte) error { return w.add(f.Key, data, f.Version) })
		if err != nil && !errors.Is(err, ErrGone) {
			return false, err
		}
		lost = lost || err != nil
	}
	return lost, nil
}

func (w *bundleWriter) close() error {
	if err := w.flush(); err != nil {
		return err
	}
	w.index.Format = bundleFormat
	w.index.dropWithdrawals()
	data, err := json.Marshal(w.index)
	if err != nil {
		return err
	}
	w.object.Index = Span{After: w.lastSeq, Size: len(data), CRC: crc32.ChecksumIEEE(data)}
	return w.finish(w.ctx, data)
}

// dropWithdrawals leaves out the keys with no file that no earlier bundle lists, so that a forgotten key's name goes too.
func (x *index) dropWithdrawals() {
	n, earlier := 0, &Shelf{x.Earlier}
	for i, key := range x.Keys {
		if x.Sizes[i] == 0 {
			if _, at := earlier.listed(key); at < 0 {
				continue
			}
		}
		x.Keys[n], x.Sizes[n], x.Versions[n] = key, x.Sizes[i], x.Versions[i]
		n++
	}
	x.Keys, x.Sizes, x.Versions = x.Keys[:n], x.Sizes[:n], x.Versions[:n]
}

// Intact looks for one of a Shelf's bundles, and says whether it is there. Later bundles would go on resting on a lost one.
func (l *Ledger) Intact(ctx context.Context, s *Shelf) (intact bool, err error) {
	if len(s.all()) == 0 {
		return true, nil
	}
	object := s.bundles[rand.IntN(len(s.bundles))].Object
	err = l.conn.Retry(ctx, "checking "+object.Name, func() error {
		meta, err := l.conn.Last(ctx, l.objectStream(), l.metaSubject(object))
		intact = meta != nil
		return err
	})
	return intact, err
}
