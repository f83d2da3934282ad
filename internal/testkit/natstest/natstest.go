// Package natstest gives tests a real broker inside their own process.
package natstest

import (
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/broker"
	"github.com/hinge/hinge/internal/nats/conn"
)

// Patience is how long a test waits for what should take a moment.
const Patience = time.Minute

// Broker starts a broker on a free loopback port, for the length of the test.
func Broker(t testing.TB) configs.URL {
	t.Helper()
	b, err := broker.Start(configs.NATS{Listen: "127.0.0.1:0", Store: t.TempDir()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return configs.URL("nats://" + b.Addr())
}

// Connect connects to the config's broker, for the length of the test.
func Connect(t testing.TB, config configs.Config) *conn.Conn {
	t.Helper()
	nc, err := conn.Connect(config, conn.Options{Patience: Patience})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nc.Close)
	return nc
}

// Await polls for a state that no event announces.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Link is a way to a broker that can be cut.
type Link struct {
	URL configs.URL

	listener net.Listener
	mu       sync.Mutex
	conns    []net.Conn
}

// NewLink forwards a free loopback port to a broker.
func NewLink(t testing.TB, to configs.URL) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{URL: configs.URL("nats://" + listener.Addr().String()), listener: listener}
	t.Cleanup(l.Cut)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.join(near, strings.TrimPrefix(string(to), "nats://"))
		}
	}()
	return l
}

func (l *Link) join(near net.Conn, address string) {
	far, err := net.Dial("tcp", address)
	if err != nil {
		near.Close()
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = append(l.conns, near, far)
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go forward(near, far)
	go forward(far, near)
}

// Cut ends the link for good.
func (l *Link) Cut() {
	l.listener.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, end := range l.conns {
		end.Close()
	}
}
