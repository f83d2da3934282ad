package conn

import (
	"errors"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const pingInterval = 250 * time.Millisecond

var errPaused = errors.New("this process was paused, so what it had yet to send is stale")

// DropAfterPause makes the connection discard its unsent data, and reconnect,
// when the process has stood still for longer than limit. Otherwise a publish
// buffered before the pause could be stored after the duplicate window, behind
// the copy of the worker that took over.
func (c *Conn) DropAfterPause(limit time.Duration) {
	c.maxPause.Store(int64(max(limit, 3*pingInterval)))
}

// Since is time.Since, but counts the time that the machine was suspended.
func Since(t time.Time) time.Duration { return max(time.Since(t), time.Since(t.Round(0))) }

// wakefulConn takes a long silence for a pause, as a running worker keeps pinging.
type wakefulConn struct {
	net.Conn
	owner *Conn

	mu        sync.Mutex
	lastWrite time.Time
}

func (c *Conn) wakeful(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return &wakefulConn{Conn: conn, owner: c, lastWrite: time.Now()}, nil
}

func (w *wakefulConn) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if limit := time.Duration(w.owner.maxPause.Load()); limit > 0 && Since(w.lastWrite) > limit {
		return 0, errors.Join(errPaused, w.Close())
	}
	n, err := w.Conn.Write(data)
	if err != nil {
		// Part of a message may have gone out, and nats.go would write on after it.
		return n, errors.Join(err, w.Close())
	}
	w.lastWrite = time.Now()
	return n, nil
}

type dialer struct{ owner *Conn }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.owner.wakeful(net.DialTimeout(network, address, nats.DefaultTimeout))
}

type embedded struct {
	server nats.InProcessConnProvider
	owner  *Conn
}

func (e embedded) InProcessConn() (net.Conn, error) { return e.owner.wakeful(e.server.InProcessConn()) }
