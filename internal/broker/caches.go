package broker

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"time"
)

// The server keeps a block that has been read in memory for ten seconds after
// its last use, and has no option for that. At a million rows a second, that is a
// gigabyte. So this file reaches into the server's private fields, under its own
// locks, to make a finished block look unused; the server's own timer then frees
// it. A test fails if an upgrade moves the fields.

const (
	releaseEvery = 50 * time.Millisecond
	// blockSize replaces 8 MiB, of which each busy stream holds two or three at a time.
	blockSize = 1 << 20
)

// releaseCaches frees finished blocks until ctx ends.
func (b *Broker) releaseCaches(ctx context.Context, log *slog.Logger) {
	defer func() {
		if r := recover(); r != nil { // a program that embeds hinge may have chosen another version
			log.Warn("this version of nats-server will use more memory under load", "cause", r)
		}
	}()
	ticker := time.NewTicker(releaseEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.releaseFinishedBlocks()
		case <-ctx.Done():
			return
		}
	}
}

// releaseFinishedBlocks returns how many it found in use: those just written, and those read behind a backlog.
func (b *Broker) releaseFinishedBlocks() (released int) {
	for _, store := range b.fileStores() {
		var blocks reflect.Value
		locked(store, func() {
			if size := field(store, "fcfg").FieldByName("BlockSize"); size.Uint() > blockSize {
				size.SetUint(blockSize)
			}
			all := field(store, "blks")
			blocks = reflect.AppendSlice(reflect.Zero(all.Type()), all)
		})
		if blocks.Len() < 2 {
			continue
		}
		// Names are looked up once, as there may be thousands of blocks.
		mu, written, read, timer := at(blocks.Index(0), "mu"), at(blocks.Index(0), "lwts"), at(blocks.Index(0), "llts"), at(blocks.Index(0), "ctmr")
		for i := range blocks.Len() - 1 { // the last is still being written
			block := blocks.Index(i)
			holding(mu(block), func() {
				if written(block).IsZero() && read(block).IsZero() {
					return
				}
				written(block).SetZero()
				read(block).SetZero()
				if expiry := timer(block).Interface().(*time.Timer); expiry != nil {
					expiry.Reset(0)
				}
				released++
			})
		}
	}
	return released
}

func (b *Broker) fileStores() (stores []reflect.Value) {
	jetStream := read(reflect.ValueOf(b.GlobalAccount()), "js")
	if jetStream.IsNil() {
		return nil
	}
	var streams []reflect.Value
	locked(jetStream, func() {
		for _, stream := range field(jetStream, "streams").Seq2() {
			streams = append(streams, stream)
		}
	})
	for _, stream := range streams {
		if store := read(stream, "store"); store.IsValid() && store.Elem().Type().Name() != "memStore" {
			stores = append(stores, store)
		}
	}
	return stores
}

// at returns a way to reach a field, exported or not, of structs like the one that p points to.
func at(p reflect.Value, name string) func(p reflect.Value) reflect.Value {
	f, _ := p.Type().Elem().FieldByName(name)
	return func(p reflect.Value) reflect.Value {
		return reflect.NewAt(f.Type, p.Elem().Field(f.Index[0]).Addr().UnsafePointer()).Elem()
	}
}

func field(p reflect.Value, name string) reflect.Value { return at(p, name)(p) }

// read returns a copy of a field, taken under its struct's lock.
func read(p reflect.Value, name string) (value reflect.Value) {
	locked(p, func() { value = reflect.ValueOf(field(p, name).Interface()) })
	return value
}

func locked(p reflect.Value, f func()) { holding(field(p, "mu"), f) }

func holding(mutex reflect.Value, f func()) {
	mu := mutex.Addr().Interface().(sync.Locker)
	mu.Lock()
	defer mu.Unlock()
	f()
}
