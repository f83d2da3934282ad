package broker

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASecondBrokerOnOneStoreOrPortIsRefused(t *testing.T) {
	config := configs.NATS{Listen: "127.0.0.1:0", Store: t.TempDir()}
	first, err := Start(config, quiet)
	check(t, err)
	if _, err := Start(config, quiet); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), config.Store) {
		t.Errorf("on the same store: %v", err)
	}
	if _, err := Start(configs.NATS{Listen: first.Addr(), Store: t.TempDir()}, quiet); err == nil || !strings.Contains(err.Error(), "nats.listen") {
		t.Errorf("on the same port: %v", err)
	}
	first.Close()
	second, err := Open(config)
	check(t, err)
	second.Close()
}

// selfSigned returns a certificate that is its own authority.
func selfSigned(t *testing.T) configs.TLS {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	path := filepath.Join(t.TempDir(), "all.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	check(t, os.WriteFile(path, both, 0o600))
	return configs.TLS{CA: path, Cert: path, Key: path}
}

func TestCredentialsAreEnforcedAndNeverPrinted(t *testing.T) {
	tls := selfSigned(t)
	for name, c := range map[string]struct{ right, wrong configs.NATS }{
		"token":      {configs.NATS{Token: "hush"}, configs.NATS{Token: "hushed"}},
		"password":   {configs.NATS{User: "u", Password: "hush"}, configs.NATS{User: "u", Password: "hushed"}},
		"mutual TLS": {configs.NATS{TLS: tls}, configs.NATS{TLS: configs.TLS{CA: tls.CA}}},
	} {
		t.Run(name, func(t *testing.T) {
			c.right.Listen, c.right.Store = "127.0.0.1:0", t.TempDir()
			b, err := Start(c.right, quiet)
			check(t, err)
			defer b.Close()
			c.right.Listen, c.wrong.Listen = b.Addr(), b.Addr()
			for _, options := range []conn.Options{{}, {Embedded: b}} {
				nc, err := conn.Connect(configs.Config{NATS: c.right}, options)
				check(t, err)
				nc.Close()
			}
			inURL := configs.NATS{URL: configs.URL("nats://u:hushed@" + b.Addr())}
			for _, wrong := range []configs.NATS{c.wrong, inURL, {Listen: c.right.Listen}} {
				if _, err := conn.Connect(configs.Config{NATS: wrong}, conn.Options{}); err == nil || errors.Is(err, conn.ErrUnreachable) || strings.Contains(err.Error(), "hush") {
					t.Errorf("with %+v: %v", wrong, err)
				}
			}
		})
	}
}

func TestOnlyAnOpenListenerBeyondLoopbackIsExposed(t *testing.T) {
	loopback, everywhere := net.IPv4(127, 0, 0, 1), net.IPv4zero
	if exposed(loopback, configs.NATS{}) || exposed(everywhere, configs.NATS{Token: "t"}) || !exposed(everywhere, configs.NATS{TLS: configs.TLS{Cert: "c"}}) {
		t.Error("the warning is given in the wrong cases")
	}
}
