package broker

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"time"
)

// The server keeps a block that has been read in memory for ten seconds after
// its last use, and has no option for that. At a million
// rows a second, that is a gigabyte. So this file reaches into the server's
// private fields, under its own locks, to make a finished block look unused; the
// server's own timer then frees it. A test fails if an upgrade moves the fields.

const releaseEvery = 50 * time.Millisecond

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

// releaseFinishedBlocks returns how many it found.
func (b *Broker) releaseFinishedBlocks() (released int) {
	for _, store := range b.fileStores() {
		var finished []reflect.Value
		locked(store, func() {
			// All before the last are finished, and those released earlier come first.
			for blocks, i := field(store, "blks"), 2; i <= blocks.Len() && wasWritten(blocks.Index(blocks.Len()-i)); i++ {
				finished = append(finished, reflect.ValueOf(blocks.Index(blocks.Len()-i).Interface()))
			}
		})
		for _, block := range finished {
			locked(block, func() {
				field(block, "lwts").SetZero() // when it was last written
				field(block, "llts").SetZero() // and read
				if timer := field(block, "ctmr").Interface().(*time.Timer); timer != nil {
					timer.Reset(0)
				}
			})
		}
		released += len(finished)
	}
	return released
}

func wasWritten(block reflect.Value) (written bool) {
	locked(block, func() { written = !field(block, "lwts").IsZero() })
	return written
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

// field returns a field, exported or not, of the struct that p points to.
func field(p reflect.Value, name string) reflect.Value {
	f := p.Elem().FieldByName(name)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// read returns a copy of a field, taken under its struct's lock.
func read(p reflect.Value, name string) (value reflect.Value) {
	locked(p, func() { value = reflect.ValueOf(field(p, name).Interface()) })
	return value
}

func locked(p reflect.Value, f func()) {
	mu := field(p, "mu").Addr().Interface().(sync.Locker)
	mu.Lock()
	defer mu.Unlock()
	f()
}
