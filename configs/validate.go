package configs

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// choices lists the words that a key may hold, where they are few.
var choices = map[string][]string{
	"roles":           {"train", "score"},
	"log.level":       {"debug", "info", "warn", "error"},
	"log.format":      {"auto", "json", "text"},
	"columns.missing": {"mean", "reject"},
	"publish.format":  {"arrow", "json"},
}

const (
	// shortest is the least that JetStream accepts for a lifetime.
	shortest = 100 * time.Millisecond
	// smallest keeps a size written with no unit, such as 512, from passing as meant.
	smallest model.Bytes = 1 << 10
)

// Validate returns the first fault in the config, which names its key. It opens
// no file and no connection.
func (c Config) Validate() error {
	return cmp.Or(
		c.validateIdentity(),
		c.NATS.validate(),
		c.validateHTTP(),
		oneOf("log.level", c.Log.Level),
		oneOf("log.format", c.Log.Format),
		c.validateSubjects(),
		c.validateFromSubject(),
		c.Spec.Validate(),
		validateCopied(c.Spec),
		atLeast("publish.interval", c.Publish.Interval, 0),
		atLeast("publish.vectors", c.Publish.Vectors, 0),
		oneOf("publish.format", cmp.Or(c.Publish.Format, "arrow")),
		c.validateRoute(),
		atLeast("models.max_bytes", c.Models.MaxBytes, smallest),
		atLeast("streams.inputs", c.Streams.Inputs, smallest),
		atLeast("streams.outputs", c.Streams.Outputs, smallest),
		atLeast("streams.reports", c.Streams.Reports, smallest),
		atLeast("streams.routed", cmp.Or(c.Streams.Routed, smallest), smallest),
		c.Streams.validateAge(),
		atLeast("failover.lease", c.Failover.Lease, shortest),
		atLeast("failover.ack_wait", c.Failover.AckWait, shortest),
		atLeast("failover.checkpoint", c.Failover.Checkpoint, time.Millisecond),
	)
}

func (s Streams) validateAge() error {
	if s.MaxAge == 0 {
		return nil
	}
	return atLeast("streams.max_age", s.MaxAge, time.Second) // it must hold the shortest duplicate window
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func (c Config) validateIdentity() error {
	if !validName.MatchString(c.Name) {
		return setting.Errorf("name", "%q cannot name a stream; use up to 64 ASCII letters, digits, - and _, a letter or digit first", c.Name)
	}
	if len(c.Roles) == 0 {
		return setting.Errorf("roles", "a worker needs a role: train, score or both")
	}
	for _, role := range c.Roles {
		if err := oneOf("roles", role); err != nil {
			return err
		}
	}
	return nil
}

func (c Config) validateHTTP() error {
	if c.HTTP.Listen == "" {
		return nil
	}
	if c.NATS.URL == "" && c.HTTP.Listen == c.NATS.Listen && !strings.HasSuffix(c.HTTP.Listen, ":0") {
		return setting.Errorf("http.listen", "%s is nats.listen too; give each a port of its own", c.HTTP.Listen)
	}
	return validateListen("http.listen", c.HTTP.Listen)
}

func validateListen(key, address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return setting.Errorf(key, "%q is not HOST:PORT, such as 127.0.0.1:8000", URL(address))
	}
	return nil
}

func (n NATS) validate() error {
	switch {
	case n.Replicas < 1 || n.Replicas > 5:
		return setting.Errorf("nats.replicas", "must be from 1 to 5, not %d", n.Replicas)
	case n.URL == "" && n.Replicas > 1:
		return setting.Errorf("nats.replicas", "the embedded broker is one server; set nats.url to a cluster, or leave replicas at 1")
	case n.URL == "" && n.Store == "":
		return setting.Errorf("nats.store", "the embedded broker needs a folder")
	case strings.ContainsAny(n.Domain, ".*> \t\r\n"):
		return setting.Errorf("nats.domain", "%q cannot name a JetStream domain, which has no dots, spaces or wildcards", n.Domain)
	}
	return cmp.Or(n.URL.validate(), validateListen("nats.listen", n.Listen), atLeast("nats.duplicates", n.Duplicates, time.Second), n.validateCredentials())
}

var nkeySeed = regexp.MustCompile(`^\s*S[A-Z2-7]{57}\s*$`)

func (n NATS) validateCredentials() error {
	switch {
	case nkeySeed.MatchString(n.NKey):
		return setting.Errorf("nats.nkey", "must be the path of a file that holds the seed, not the seed itself")
	case n.NKey != "" && n.Creds != "":
		return setting.Errorf("nats.nkey", "give an NKey or nats.creds, not both")
	case n.Token != "" && n.User != "":
		return setting.Errorf("nats.token", "give a token or nats.user, not both")
	case n.Password != "" && n.User == "":
		return setting.Errorf("nats.password", "needs nats.user")
	case n.TLS.Cert != "" && n.TLS.Key == "":
		return setting.Errorf("nats.tls.cert", "needs nats.tls.key")
	case n.TLS.Key != "" && n.TLS.Cert == "":
		return setting.Errorf("nats.tls.key", "needs nats.tls.cert")
	}
	return nil
}

func (u URL) validate() error {
	if u == "" {
		return nil
	}
	for address := range strings.SplitSeq(string(u), ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		// The parser's own error would repeat the password.
		parsed, err := url.Parse(address)
		if err != nil || parsed.Hostname() == "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
			return setting.Errorf("nats.url", "%q is not an address such as nats://HOST:4222; a password with punctuation belongs in nats.password", u)
		}
		if !slices.Contains([]string{"nats", "tls", "ws", "wss"}, parsed.Scheme) {
			return setting.Errorf("nats.url", "%q must start with nats://, tls://, ws:// or wss://", u)
		}
	}
	return nil
}

// predictionColumns are those that every prediction has.
var predictionColumns = []string{"row", "prediction", "score", "probability", "model_version", "status", "reason"}

// ownColumns are those, and the ones that keys and a regression add.
func ownColumns(spec model.Spec) []string {
	own := slices.Clone(predictionColumns)
	if spec.Columns.Key != "" {
		own = append(own, "key", "partition", "own_model")
	}
	if spec.Task == solver.Regress {
		own = append(own, "low", "high")
	}
	return own
}

// validateCopied refuses input columns that would take the name of another column of the predictions.
func validateCopied(spec model.Spec) error {
	own, columns := ownColumns(spec), spec.Columns
	if spec.Decision.Reasons > 0 {
		own = append(own, "reasons")
	}
	const clash = "the predictions have a column %q of their own; rename yours in the data"
	if slices.Contains(own, columns.ID) {
		return setting.Errorf("columns.id", clash, columns.ID)
	}
	for i, name := range columns.Keep {
		switch {
		case slices.Contains(own, name):
			return setting.Errorf("columns.keep", clash, name)
		case name == columns.ID:
			return setting.Errorf("columns.keep", "%q is the id, which is always copied; take it off the list", name)
		case slices.Contains(columns.Keep[:i], name):
			return setting.Errorf("columns.keep", "%q is listed twice", name)
		}
	}
	return nil
}

func oneOf(key, word string) error {
	if !slices.Contains(choices[key], word) {
		return setting.Errorf(key, "%q is unknown; %s", word, setting.Suggest(word, choices[key]))
	}
	return nil
}

func atLeast[T cmp.Ordered](key string, value, least T) error {
	if value < least {
		return setting.Errorf(key, "must be at least %v, not %v", least, value)
	}
	return nil
}
