package broker

import (
	"bytes"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/wire"
)

func TestFinishedBlocksLeaveMemoryAndCanStillBeRead(t *testing.T) {
	b, err := Open(configs.NATS{Store: t.TempDir()})
	check(t, err)
	defer b.Close()
	b.stopReleasing() // the test does it
	conn, err := wire.Connect(configs.Default(), wire.Options{Embedded: b})
	check(t, err)
	defer conn.Close()
	_, err = conn.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "M", Storage: jetstream.MemoryStorage})
	check(t, err)
	stream, err := conn.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S"})
	check(t, err)
	payload := bytes.Repeat([]byte("block"), 200_000)
	for range 20 { // two blocks of 8 MiB, and part of a third
		ack, err := conn.JS.Publish(t.Context(), "S", payload)
		check(t, err)
		_, err = stream.GetMsg(t.Context(), ack.Sequence) // the server frees a block that nobody has read
		check(t, err)
	}

	if first, again := b.releaseFinishedBlocks(), b.releaseFinishedBlocks(); first == 0 || again != 0 {
		t.Fatalf("released %d blocks, then %d", first, again)
	}
	if size := read(b.fileStores()[0], "fcfg").FieldByName("BlockSize").Uint(); size != blockSize {
		t.Errorf("new blocks have %d bytes", size)
	}
	oldest := read(b.fileStores()[0], "blks").Index(0)
	for began := time.Now(); !read(oldest, "cache").IsNil(); time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("the block is still cached")
		}
	}
	stored, err := stream.GetMsg(t.Context(), 1)
	if check(t, err); !bytes.Equal(stored.Data, payload) {
		t.Error("the message changed")
	}
	if released := b.releaseFinishedBlocks(); released != 1 {
		t.Errorf("released %d blocks after an old one was read", released)
	}
}
