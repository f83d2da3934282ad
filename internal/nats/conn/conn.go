// Package conn is the connection to NATS that the other packages share. It
// knows how to authenticate, how to retry, and what is failing at the moment.
package conn

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/setting"
)

const (
	callTimeout    = 3 * time.Second
	confirmTimeout = 5 * time.Second // of a pipelined publish
)

// ErrUnreachable means that no broker answered, as opposed to one that refused us.
var ErrUnreachable = errors.New("no NATS broker answers")

// Conn is a connection that reconnects for ever.
type Conn struct {
	NATS  *nats.Conn
	JS    jetstream.JetStream
	Log   *slog.Logger
	Guard *guard.Guard // hears of every call that keeps failing

	domain   string
	patience time.Duration
	maxPause atomic.Int64 // nanoseconds; see DropAfterPause
	denial   atomic.Pointer[denial]
	rounds   rounds
}

// Options shape a connection. All may be left out.
type Options struct {
	Log      *slog.Logger
	Guard    *guard.Guard
	Embedded nats.InProcessConnProvider // a broker in this process, to use instead of dialling
	Patience time.Duration              // how long Retry goes on; 0 is for ever
}

// Connect connects to the broker at nats.url, or else at nats.listen.
func Connect(config configs.Config, o Options) (*Conn, error) {
	c := &Conn{Log: o.Log, Guard: o.Guard, domain: config.NATS.Domain, patience: o.Patience}
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	if c.Guard == nil {
		c.Guard = guard.New(c.Log)
	}
	address := Address(config.NATS)
	options, err := credentials(config.NATS, o.Embedded == nil)
	if err != nil {
		return nil, err
	}
	options = append(options, c.resilience()...)
	options = append(options, nats.Name("hinge "+config.Name))
	if o.Embedded != nil {
		options = append(options, nats.InProcessServer(embedded{o.Embedded, c}))
	}
	if c.NATS, err = nats.Connect(string(address), options...); err != nil {
		if silent(err) {
			return nil, fmt.Errorf("%w at %s, though something listens there; if it is a server with handshake_first, set nats.tls.handshake_first", ErrUnreachable, address)
		}
		if unreachable(err) {
			return nil, fmt.Errorf("%w at %s", ErrUnreachable, address)
		}
		return nil, fmt.Errorf("connecting to NATS at %s: %w; check nats.creds, nkey, token, user, password and tls", address, err)
	}
	if c.domain == "" {
		c.JS, err = jetstream.New(c.NATS, jetstream.WithDefaultTimeout(callTimeout))
	} else {
		c.JS, err = jetstream.NewWithDomain(c.NATS, c.domain, jetstream.WithDefaultTimeout(callTimeout))
	}
	return c, err
}

// Address is where a client finds the broker.
func Address(config configs.NATS) configs.URL {
	if config.URL != "" {
		return config.URL
	}
	host, port, _ := net.SplitHostPort(config.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return configs.URL("nats://" + net.JoinHostPort(host, port))
}

func credentials(config configs.NATS, overNetwork bool) ([]nats.Option, error) {
	var options []nats.Option
	if config.Token != "" {
		options = append(options, nats.Token(string(config.Token)))
	}
	if config.User != "" {
		options = append(options, nats.UserInfo(config.User, string(config.Password)))
	}
	if !overNetwork {
		return options, nil
	}
	if config.TLS.HandshakeFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if config.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(config.NKey)
		if err != nil {
			return nil, setting.Errorf("nats.nkey", "%v", err)
		}
		options = append(options, option)
	}
	files := []struct {
		key, path string
		option    nats.Option
	}{
		{"nats.creds", config.Creds, nats.UserCredentials(config.Creds)},
		{"nats.tls.ca", config.TLS.CA, nats.RootCAs(config.TLS.CA)},
		{"nats.tls.cert", config.TLS.Cert, nats.ClientCert(config.TLS.Cert, config.TLS.Key)},
	}
	for _, file := range files {
		if file.path == "" {
			continue
		}
		if err := file.option(&nats.Options{}); err != nil {
			return nil, setting.Errorf(file.key, "%v", err)
		}
		options = append(options, file.option)
	}
	return options, nil
}

func (c *Conn) resilience() []nats.Option {
	return []nats.Option{
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		nats.FlusherTimeout(confirmTimeout),
		// Pings find a dead link in seconds, and show that this process is awake.
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(int(confirmTimeout / pingInterval)),
		// A publish kept through an outage could arrive after the broker has
		// forgotten its first copy, so it must fail instead.
		nats.ReconnectBufSize(-1),
		nats.SetCustomDialer(dialer{c}),
		nats.SkipHostLookup(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			c.rounds.abandon()
			if err != nil {
				c.Log.Warn("lost the broker; reconnecting", "error", err)
			}
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) { c.Log.Info("reconnected", "server", nc.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			c.Log.Warn("NATS reports an error", "error", err)
			if errors.Is(err, nats.ErrPermissionViolation) {
				c.denial.Store(&denial{err, time.Now()})
			}
		}),
	}
}

// silent reports whether a server took the connection and then sent no greeting.
func silent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "read" && op.Timeout()
}

// unreachable tells a broker that is down, or a link that broke, from a refusal.
func unreachable(err error) bool {
	if errors.Is(err, nats.ErrTLS) {
		return false
	}
	var op *net.OpError
	if errors.As(err, &op) {
		return op.Op != "remote error" // a TLS alert
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, io.EOF)
}

// Close sends what is buffered, such as acks, and disconnects.
func (c *Conn) Close() {
	if c.NATS.IsConnected() {
		_ = c.NATS.FlushTimeout(time.Second) // a lost ack only causes a redelivery
	}
	c.NATS.Close()
}
