// Package broker runs a NATS server with JetStream inside this process.
package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/setting"
)

// ErrInUse means that another process has the store open.
var ErrInUse = errors.New("in use by another hinge process")

// ErrStuck means that the server hangs, and only the end of the process frees its store.
// nats-server 2.15 deadlocks when the write that finds the disk full is a purge's.
var ErrStuck = errors.New("the embedded broker hangs, as nats-server can after a failed write; start hinge again, and it carries on as after a crash")

// stopWait is far longer than a server takes to write out its indexes.
const stopWait = 10 * time.Second

// Broker is a running server, or one after another on the same store and port.
type Broker struct {
	config   configs.NATS
	options  *server.Options
	log      *slog.Logger
	lock     *flock.Flock
	stopWait time.Duration
	stuck    bool // the server has been told to stop, and has not

	server      atomic.Pointer[server.Server]
	writeFailed chan struct{} // holds a signal once the server has failed to write
}

// Addr returns where the broker listens.
func (b *Broker) Addr() string { return net.JoinHostPort(b.options.Host, strconv.Itoa(b.options.Port)) }

// InProcessConn connects a client in this process.
func (b *Broker) InProcessConn() (net.Conn, error) { return b.server.Load().InProcessConn() }

// Start opens the store and listens on nats.listen.
func Start(config configs.NATS, log *slog.Logger) (*Broker, error) {
	options, err := listening(config)
	if err != nil {
		return nil, err
	}
	b, err := start(options, config, log)
	if err != nil {
		return nil, err
	}
	address, _ := b.server.Load().Addr().(*net.TCPAddr)
	b.options.Host, b.options.Port = address.IP.String(), address.Port
	if exposed(address.IP, config) {
		log.Warn("the embedded broker listens beyond loopback and asks for no credentials; set nats.token, nats.user and nats.password, or nats.tls",
			"listen", config.Listen)
	}
	return b, nil
}

func exposed(ip net.IP, config configs.NATS) bool {
	return !ip.IsLoopback() && config.Token == "" && config.User == "" && config.TLS.CA == ""
}

// Open opens the store for this process alone, with no listener.
func Open(config configs.NATS) (*Broker, error) {
	return start(&server.Options{DontListen: true}, config, slog.New(slog.DiscardHandler))
}

func listening(config configs.NATS) (*server.Options, error) {
	if config.Creds != "" {
		return nil, setting.Errorf("nats.creds", "the embedded broker cannot check a credentials file; set nats.url, or use a token, a password or nats.tls")
	}
	if config.NKey != "" {
		return nil, setting.Errorf("nats.nkey", "the embedded broker cannot check an NKey; set nats.url, or use a token, a password or nats.tls")
	}
	host, portText, _ := net.SplitHostPort(config.Listen)
	port, _ := strconv.Atoi(portText)
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{
		Host: host, Port: port,
		Authorization: string(config.Token), Username: config.User, Password: string(config.Password),
	}
	if config.TLS == (configs.TLS{}) {
		return options, nil
	}
	if config.TLS.Cert == "" {
		return nil, setting.Errorf("nats.tls", "the embedded broker needs nats.tls.cert and nats.tls.key too")
	}
	options.TLS, options.TLSVerify, options.TLSHandshakeFirst = true, config.TLS.CA != "", config.TLS.HandshakeFirst
	var err error
	options.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{
		CertFile: config.TLS.Cert, KeyFile: config.TLS.Key, CaFile: config.TLS.CA, Verify: options.TLSVerify,
	})
	if err != nil {
		return nil, setting.Errorf("nats.tls", "%v", err)
	}
	return options, nil
}

func start(options *server.Options, config configs.NATS, log *slog.Logger) (*Broker, error) {
	lock, err := lockStore(config.Store)
	if err != nil {
		return nil, err
	}
	options.JetStream, options.StoreDir, options.SyncAlways, options.NoSigs = true, config.Store, config.Sync, true
	// The streams bound themselves. By default the server would reserve their
	// full sizes against the free disk, and refuse to reopen on a fuller one.
	options.JetStreamMaxStore, options.JetStreamMaxMemory = 1<<60, 1<<30
	options.JetStreamDomain = config.Domain
	b := &Broker{config: config, options: options, log: log, lock: lock, stopWait: stopWait, writeFailed: make(chan struct{}, 1)}
	if err := b.serve(); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return b, nil
}

// serve starts a server, and returns once it takes connections.
func (b *Broker) serve() error {
	s, err := server.NewServer(b.options.Clone())
	if err != nil {
		return fmt.Errorf("starting the embedded broker: %w", err)
	}
	fatal := make(chan error, 1)
	s.SetLogger(&logger{log: b.log.With("component", "broker"), fatal: fatal, writeFailed: b.writeFailed}, false, false)
	s.Start()
	for !s.ReadyForConnections(50 * time.Millisecond) {
		select {
		case err := <-fatal:
			s.Shutdown()
			s.WaitForShutdown()
			return advise(err, b.config)
		default:
		}
	}
	b.server.Store(s)
	return nil
}

func (b *Broker) stop() error {
	stopped := make(chan struct{})
	go func() {
		s := b.server.Load()
		s.Shutdown()
		s.WaitForShutdown()
		close(stopped)
	}()
	select {
	case <-stopped:
		return nil
	case <-time.After(b.stopWait):
		b.stuck = true
		return ErrStuck
	}
}

// advise goes by the server's words, which are all that it gives of a fatal error.
func advise(err error, config configs.NATS) error {
	if strings.Contains(err.Error(), "listening on port") {
		return fmt.Errorf("nats.listen: %w; if a worker or NATS server runs there, join it with --set nats.url=nats://%s, else choose another address", err, config.Listen)
	}
	return fmt.Errorf("starting the embedded broker in %s: %w", config.Store, err)
}

// lockStore does what the server does not: two on one folder lose messages.
func lockStore(folder string) (*flock.Flock, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("nats.store: %w", err)
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("nats.store: %w", err)
	case !locked:
		return nil, fmt.Errorf("the folder %s is %w; stop that one, join it with nats.url, or set another nats.store", folder, ErrInUse)
	}
	return lock, nil
}

// Close stops the server and unlocks the store, unless the server is stuck
// and may still write there. Keep must have returned.
func (b *Broker) Close() {
	if !b.stuck && b.stop() == nil {
		_ = b.lock.Unlock() // the lock ends with the process anyway
	}
}
