//go:build unix

package faults

import (
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// smallPayloads makes a few hundred predictions take several parts, and a checkpoint several chunks.
const smallPayloads = "max_payload: 64KB"

// node is a NATS server in a process of its own.
type node struct {
	*process
	address string
	store   string
	routes  links // to and from the other nodes
}

var serverProgram = flag.String("server", "nats-server", "the path of a nats-server to use in place of the one that hinge embeds")

func startNode(t *testing.T, name, settings string) *node {
	return startServer(t, *serverProgram, name, "", settings)
}

// startServer starts a program with more settings, inside its jetstream block and beside it.
func startServer(t *testing.T, program, name, jetStream, settings string) *node {
	return startServerOn(t, program, name, t.TempDir(), freeAddress(t), jetStream, settings)
}

func startServerOn(t *testing.T, program, name, store, address, jetStream, settings string) *node {
	path := filepath.Join(t.TempDir(), "nats.conf")
	must(t, os.WriteFile(path, fmt.Appendf(nil, "server_name: %s\nlisten: %q\njetstream {store_dir: %q, max_file_store: 1TB\n%s}\n%s\n",
		name, address, store, jetStream, settings), 0o600))
	n := &node{process: launch(t, name, program, nil, "-c", path), address: address, store: store}
	n.awaitLog("Server is ready", 1)
	return n
}

// startCluster starts three nodes whose routes pass through toxiproxy.
func startCluster(t *testing.T) []*node {
	listens := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	// Nodes dial the addresses that their peers advertise, which would bypass the links.
	deadEnd := newLink(t, listens[0])
	deadEnd.cut()
	routes := make([]links, len(listens))
	nodes := make([]*node, len(listens))
	for from := range nodes {
		var urls []string
		for to := range nodes {
			if to != from {
				route := newLink(t, listens[to])
				routes[from], routes[to] = append(routes[from], route...), append(routes[to], route...)
				urls = append(urls, fmt.Sprintf("%q", route.urls()))
			}
		}
		nodes[from] = startNode(t, fmt.Sprint("node", from), fmt.Sprintf(
			"%s\ncluster {name: faults, listen: %q, advertise: %q, no_advertise: true, compression: off, routes: [%s]}",
			smallPayloads, listens[from], deadEnd[0].Listen, strings.Join(urls, ",")))
	}
	for i, n := range nodes {
		n.routes = routes[i]
	}
	return nodes
}

// Toxics log through zerolog's global logger.
func init() { zerolog.SetGlobalLevel(zerolog.Disabled) }

// links are connections through toxiproxy that fail together.
type links []*toxiproxy.Proxy

func newLink(t *testing.T, upstreams ...string) (l links) {
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	for _, upstream := range upstreams {
		proxy := toxiproxy.NewProxy(api, upstream, freeAddress(t), upstream)
		must(t, proxy.Start())
		t.Cleanup(proxy.Stop)
		l = append(l, proxy)
	}
	return l
}

func (l links) urls() string {
	var urls []string
	for _, proxy := range l {
		urls = append(urls, "nats://"+proxy.Listen)
	}
	return strings.Join(urls, ",")
}

// cut closes the connections, and refuses new ones.
func (l links) cut() {
	for _, proxy := range l {
		proxy.Stop()
	}
}

// The directions of a link, and what toxiproxy can do to one.
const (
	toBroker   = "upstream"
	fromBroker = "downstream"

	silence = `"type": "timeout", "attributes": {"timeout": 0}`
	delay   = `"type": "latency", "attributes": {"latency": 200, "jitter": 150}`
	trickle = `"type": "bandwidth", "attributes": {"rate": 50}` // KB a second
)

func (l links) spoil(t *testing.T, direction, toxic string) {
	for _, proxy := range l {
		_, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"stream": %q, %s}`, direction, toxic)))
		must(t, err)
	}
}

// mend undoes cut and spoil.
func (l links) mend(t *testing.T) {
	for _, proxy := range l {
		proxy.Toxics.ResetToxics(t.Context())
		if !proxy.Enabled {
			eventually(t, "a link listens again", func() bool { return proxy.Start() == nil })
		}
	}
}

// turnAway stands in for a link that is cut, and hangs up on so many callers.
func (l links) turnAway(t *testing.T, callers int) {
	listener := insist(t, "listening", func() (net.Listener, error) { return net.Listen("tcp", l[0].Listen) })
	defer listener.Close()
	defer time.AfterFunc(*patience, func() { listener.Close() }).Stop()
	for range callers {
		caller, err := listener.Accept()
		must(t, err)
		must(t, caller.Close())
	}
}
