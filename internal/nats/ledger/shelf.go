package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/hinge/hinge/internal/stored"
)

// Shelf has a file for each of a partition's keys, as one version of its models or one checkpoint has them. It never changes.
//
// Its files lie in bundles. A bundle is an object with the files that had changed, and then an index
// of them and of the earlier bundles that still count. A key's file is that of the last bundle that lists it.
// A nil Shelf is empty.
type Shelf struct {
	bundles []shelved // oldest first
}

// shelved is a bundle as a Shelf has it.
type shelved struct {
	Object  Object `json:"object"`
	Version uint64 `json:"version,omitempty"` // of the files that were new in it

	// What no later bundle has replaced.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`

	*contents `json:"-"`
}

// contents say where a bundle's files lie.
type contents struct {
	places map[string]place
	chunks []chunk
}

// place is that of a file. A size of 0 says that the key has none any more.
type place struct {
	at      int64
	size    int
	version uint64 // if it was moved from an earlier bundle
}

// chunk is a message of an object. A small file lies within one, so it takes one fetch.
type chunk struct {
	Seq uint64 `json:"seq"`
	End int64  `json:"end"`
}

// bundleFormat is the newest version of a bundle's index.
const bundleFormat = 1

// index is how a bundle's end is stored.
type index struct {
	Format   int       `json:"format"`
	Earlier  []shelved `json:"earlier"`
	Chunks   []chunk   `json:"chunks"`
	Keys     []string  `json:"keys"` // in the order of their files
	Sizes    []int     `json:"sizes"`
	Versions []uint64  `json:"versions"`
}

// Span locates an object's index.
type Span struct {
	After uint64 `json:"after"` // the sequence of the chunk before it
	Size  int    `json:"size"`
	CRC   uint32 `json:"crc"`
}

func (o Object) isBundle() bool { return o.Index.Size > 0 }

func (l *Ledger) readIndex(ctx context.Context, object Object) (x index, err error) {
	data, err := l.fetchChunks(ctx, object, object.Index.After, int64(object.Index.Size))
	if err != nil {
		return x, err
	}
	if !object.isBundle() || crc32.ChecksumIEEE(data) != object.Index.CRC {
		return x, ErrGone
	}
	if err := stored.Check("bundle", formatOf(data), bundleFormat); err != nil {
		return x, err
	}
	if json.Unmarshal(data, &x) != nil || len(x.Sizes) != len(x.Keys) || len(x.Versions) != len(x.Keys) {
		return x, ErrGone
	}
	l.noteEarlier(object, x.Earlier)
	return x, nil
}

// formatOf reads the first field of an index, whatever follows it.
func formatOf(index []byte) (version int) {
	_, _ = fmt.Sscanf(string(index[:min(len(index), 32)]), `{"format":%d`, &version) // 0 is refused
	return version
}

// whole returns the bundle as the Shelf that it ends has it.
func (x *index) whole(object Object, version uint64) shelved {
	b := shelved{Object: object, Version: version, Files: len(x.Keys), contents: &contents{places: make(map[string]place, len(x.Keys)), chunks: x.Chunks}}
	for i, key := range x.Keys {
		b.places[key] = place{b.Bytes, x.Sizes[i], x.Versions[i]}
		b.Bytes += int64(x.Sizes[i])
	}
	return b
}

// OpenShelf returns the Shelf that ends with a bundle of some version, or ErrGone. It fetches only the indexes that a known Shelf lacks.
func (l *Ledger) OpenShelf(ctx context.Context, last Object, version uint64, known *Shelf) (*Shelf, error) {
	x, err := l.readIndex(ctx, last)
	if err != nil {
		return nil, err
	}
	s := &Shelf{append(x.Earlier, x.whole(last, version))}
	for i := range x.Earlier {
		b := &s.bundles[i]
		if at := known.indexOf(b.Object); at >= 0 {
			b.contents = known.bundles[at].contents
			continue
		}
		own, err := l.readIndex(ctx, b.Object)
		if err != nil {
			return nil, err
		}
		b.contents = own.whole(b.Object, 0).contents
	}
	return s, nil
}

// ShelfOf is OpenShelf for a version of the history.
func (l *Ledger) ShelfOf(ctx context.Context, version uint64, known *Shelf) (*Shelf, error) {
	manifest, err := l.Find(ctx, version)
	if err != nil {
		return nil, err
	}
	return l.OpenShelf(ctx, manifest.Object, version, known)
}

func (s *Shelf) all() []shelved {
	if s == nil {
		return nil
	}
	return s.bundles
}

func (s *Shelf) indexOf(object Object) int {
	return slices.IndexFunc(s.all(), func(b shelved) bool { return b.Object.ID == object.ID })
}

// File locates a key's.
type File struct {
	Key     string
	Version uint64 // in which it was new

	bundle *shelved
	place  place
}

// Size is in bytes.
func (f File) Size() int { return f.place.size }

// listed returns the last mention of a key, which may be that it has no file, and the place of that bundle or −1.
func (s *Shelf) listed(key string) (File, int) {
	for at := range slices.Backward(s.all()) {
		if p, found := s.bundles[at].places[key]; found {
			return File{key, cmp.Or(p.version, s.bundles[at].Version), &s.bundles[at], p}, at
		}
	}
	return File{}, -1
}

// Find returns a key's file, if it has one.
func (s *Shelf) Find(key string) (File, bool) {
	if f, _ := s.listed(key); f.place.size > 0 {
		return f, true
	}
	return File{}, false
}

// Files returns every key's, in no order.
func (s *Shelf) Files() (files []File) {
	seen := map[string]bool{}
	for at := range slices.Backward(s.all()) {
		for f := range s.bundles[at].files() {
			if !seen[f.Key] && f.place.size > 0 {
				files = append(files, f)
			}
			seen[f.Key] = true
		}
	}
	return files
}

// files yields all that a bundle lists.
func (b *shelved) files() iter.Seq[File] {
	return func(yield func(File) bool) {
		for key, p := range b.places {
			if !yield(File{key, cmp.Or(p.version, b.Version), b, p}) {
				return
			}
		}
	}
}

// Stored yields every file that the Shelf's bundles hold, also those that have been replaced.
func (s *Shelf) Stored(yield func(File) bool) {
	for at := range s.all() {
		for f := range s.bundles[at].files() {
			if f.place.size > 0 && !yield(f) {
				return
			}
		}
	}
}

// Differing yields each key that may have another file in the other Shelf, some more than once.
func (s *Shelf) Differing(other *Shelf) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, pair := range [][2]*Shelf{{s, other}, {other, s}} {
			for _, b := range pair[0].all() {
				if pair[1].indexOf(b.Object) >= 0 {
					continue
				}
				for key := range b.places {
					if !yield(key) {
						return
					}
				}
			}
		}
	}
}

// Read shows visit each file's bytes, or fails with ErrGone. It sorts the files, so as to fetch each chunk once.
// The bytes are good only during the call, and have checksums of their own.
func (l *Ledger) Read(ctx context.Context, files []File, visit func(File, []byte) error) error {
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.bundle.Object.ID, b.bundle.Object.ID), cmp.Compare(a.place.at, b.place.at))
	})
	var held []byte // of the last file's bundle, from start on
	var start int64
	for i, f := range files {
		end := f.place.at + int64(f.place.size)
		if i == 0 || files[i-1].bundle.Object != f.bundle.Object || end > start+int64(len(held)) {
			chunks := f.bundle.chunks
			first, _ := slices.BinarySearchFunc(chunks, f.place.at+1, func(c chunk, at int64) int { return cmp.Compare(c.End, at) })
			if start = 0; first == len(chunks) {
				return ErrGone
			} else if first > 0 {
				start = chunks[first-1].End
			}
			var err error
			if held, err = l.fetchChunks(ctx, f.bundle.Object, chunks[first].Seq-1, end-start); err != nil {
				return err
			}
		}
		if err := visit(f, held[f.place.at-start:end-start]); err != nil {
			return err
		}
	}
	return nil
}
