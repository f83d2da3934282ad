package conn

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/setting"
)

// maxClockSkew is how far the clocks of a cluster's servers are assumed to differ at most.
const maxClockSkew = 5 * time.Second

// CheckVersion refuses a server older than 2.10, which lacks consumers of several subjects and streams' metadata.
func (c *Conn) CheckVersion() error {
	if version := c.NATS.ConnectedServerVersion(); c.OlderThan(10) {
		return setting.Errorf("nats.url", "this broker is nats-server %s, and hinge needs 2.10 or later; upgrade it", version)
	}
	return nil
}

// OlderThan says whether the server is known to be from before nats-server 2.minor.
func (c *Conn) OlderThan(minor int) bool {
	var first, second int
	n, _ := fmt.Sscanf(c.NATS.ConnectedServerVersion(), "%d.%d", &first, &second)
	return n == 2 && (first < 2 || first == 2 && second < minor)
}

// ClockSkew is how far two of the broker's timestamps may be out of order. A lone server has one clock.
func (c *Conn) ClockSkew() time.Duration {
	if c.domain == "" && c.NATS.IsConnected() && c.NATS.ConnectedClusterName() == "" {
		return 0
	}
	return maxClockSkew
}

// Reconnects rises whenever the broker may have restarted.
func (c *Conn) Reconnects() uint64 { return c.NATS.Stats().Reconnects }

// API returns the subject of a JetStream call, such as "STREAM.NAMES".
func (c *Conn) API(call string) string {
	if c.domain == "" {
		return jetstream.DefaultAPIPrefix + call
	}
	return "$JS." + c.domain + ".API." + call
}

// KeySubject returns the subject on which a bucket stores a key, and the one to
// publish it on. They differ in a domain, since $KV does not cross a leaf node.
func (c *Conn) KeySubject(bucket, key string) (stored, publish string) {
	stored = "$KV." + bucket + "." + key
	if c.domain == "" {
		return stored, stored
	}
	return stored, c.API(stored)
}
