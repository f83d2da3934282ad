//go:build unix

package faults

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

func TestCredentialsAgainstAnExternalServer(t *testing.T) {
	t.Parallel()
	operator, creds, seed := newOperator(t)
	_, foreignCreds, foreignSeed := newOperator(t)
	ours, foreign := selfSigned(t), selfSigned(t)
	userKey, nkey, nkeySeed := newNKey(t)
	_, foreignNKey, _ := newNKey(t)
	tls := func(cert string) string { return fmt.Sprintf("nats.tls={ca: %q, cert: %q, key: %[2]q}", ours, cert) }
	for name, c := range map[string]struct {
		server       string
		right, wrong string // a setting, in which ADDRESS is the server's
	}{
		"credentials file": {operator, "nats.creds=" + creds, "nats.creds=" + foreignCreds},
		"NKey":             {fmt.Sprintf("authorization {users: [{nkey: %s}]}", userKey), "nats.nkey=" + nkey, "nats.nkey=" + foreignNKey},
		"token":            {"authorization {token: hush1}", "nats.token=hush1", "nats.token=hush2"},
		"password":         {"authorization {user: u, password: hush1}", "nats={user: u, password: hush1}", "nats={user: u, password: hush2}"},
		"password in URL":  {"authorization {user: u, password: hush1}", "nats.url=nats://u:hush1@ADDRESS", "nats.url=nats://u:hush2@ADDRESS"},
		"mutual TLS":       {fmt.Sprintf("tls {ca_file: %q, cert_file: %[1]q, key_file: %[1]q, verify: true, timeout: 30}", ours), tls(ours), tls(foreign)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := startNode(t, "node", c.server)
			env := []string{"NATS_URL=nats://" + broker.address}
			with := func(setting string, args ...string) []string {
				return append(args, "--set", strings.ReplaceAll(setting, "ADDRESS", broker.address), "--set=log.level=debug", "--set=http.listen=127.0.0.1:0")
			}
			w := &worker{process: launch(t, "worker", "hinge", env, with(c.right, "run")...)}
			w.awaitLog(readyLine, 1)
			printed, data := "", someFlights(t)
			for _, command := range [][]string{
				{"send", data, "--to=train"}, {"send", data, "--to=score"}, {"tail", "predictions", "--all", "--rows=4"}, {"status", "--json"}, {"check"},
			} {
				printed += hinge(t, env, with(c.right, command...)...)
			}
			for _, path := range []string{"/state.json", "/metrics"} {
				_, page := get(w.last(readyLine).HTTP + path)
				printed += page
			}
			for _, setting := range []string{c.wrong, "name=hinge"} {
				refused := launch(t, "refused", "hinge", env, with(setting, "run")...)
				if status := refused.wait(); status != 1 || !strings.Contains(refused.log.String(), "check nats.creds") {
					t.Errorf("with %s the exit status is %d", setting, status)
				}
				printed += refused.log.String()
			}
			broker.kill()
			broker.start()
			w.awaitLog(`"msg":"reconnected"`, 1)
			w.stop()
			printed += w.log.String()
			if slices.ContainsFunc([]string{"hush", seed, foreignSeed, nkeySeed, "PRIVATE KEY"}, func(secret string) bool { return strings.Contains(printed, secret) }) {
				t.Errorf("a secret was printed:\n%s", printed)
			}
		})
	}
}

// newNKey returns a user's public key, the path of its seed, and that seed.
func newNKey(t *testing.T) (public, path, secret string) {
	user, err := nkeys.CreateUser()
	must(t, err)
	public, err = user.PublicKey()
	must(t, err)
	seed, err := user.Seed()
	must(t, err)
	path = filepath.Join(t.TempDir(), "user.nk")
	must(t, os.WriteFile(path, seed, 0o600))
	return public, path, string(seed)
}

// newOperator returns a server's settings for one account with JetStream, and a user's credentials file and its secret.
func newOperator(t *testing.T) (settings, path, secret string) {
	key := func(prefix nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(prefix)
		must(t, err)
		public, err := pair.PublicKey()
		must(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		must(t, err)
		return token
	}
	operator, operatorID := key(nkeys.PrefixByteOperator)
	account, accountID := key(nkeys.PrefixByteAccount)
	user, userID := key(nkeys.PrefixByteUser)
	_, systemID := key(nkeys.PrefixByteAccount)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	seed, err := user.Seed()
	must(t, err)
	file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	must(t, err)
	path = filepath.Join(t.TempDir(), "user.creds")
	must(t, os.WriteFile(path, file, 0o600))
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator),
	), path, string(seed)
}

// selfSigned returns a file with a key, and a certificate for loopback that is its own authority.
func selfSigned(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	claims := &x509.Certificate{NotAfter: time.Now().AddDate(0, 0, 1), IPAddresses: []net.IP{net.ParseIP("127.0.0.1")}}
	cert, err := x509.CreateCertificate(rand.Reader, claims, claims, key.Public(), key)
	must(t, err)
	path := filepath.Join(t.TempDir(), "tls.pem")
	must(t, os.WriteFile(path, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private}),
	), 0o600))
	return path
}
