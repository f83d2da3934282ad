// Package configs defines the configuration of a stage and loads it from YAML.
// The example files in this folder are ready to use.
package configs

import (
	"slices"
	"time"

	"github.com/hinge/hinge/model"
)

// Config is the whole configuration of a stage. Start from Default.
type Config struct {
	Name       string   `yaml:"name"`  // prefixes default subjects, streams and buckets; default "hinge"
	Roles      []string `yaml:"roles"` // "train", "score" or, by default, both
	NATS       NATS     `yaml:"nats"`
	HTTP       HTTP     `yaml:"http"`
	Log        Log      `yaml:"log"`
	Subjects   Subjects `yaml:"subjects"`
	model.Spec `yaml:",inline"`
	Publish    Publish  `yaml:"publish"`
	Route      Route    `yaml:"route"`
	Models     Models   `yaml:"models"`
	Streams    Streams  `yaml:"streams"`
	Failover   Failover `yaml:"failover"`
}

// NATS says which broker to use, and how to prove who we are to it.
type NATS struct {
	URL        URL           `yaml:"url"`        // default $NATS_URL; empty: a worker embeds a broker, other commands dial Listen
	Listen     string        `yaml:"listen"`     // of the embedded broker; default 127.0.0.1:4222; port 0 picks a free one
	Store      string        `yaml:"store"`      // the embedded broker's folder; default hinge-data
	Sync       bool          `yaml:"sync"`       // the embedded broker syncs each write to disk; default false
	Duplicates time.Duration `yaml:"duplicates"` // the duplicate window of streams that hinge creates; default 10m
	Replicas   int           `yaml:"replicas"`   // of streams and buckets that hinge creates; default 1
	Domain     string        `yaml:"domain"`     // the JetStream domain that holds the streams; default: that of the server at URL
	Creds      string        `yaml:"creds"`      // the path of a credentials file
	NKey       string        `yaml:"nkey"`       // the path of a file with a user's NKey seed
	Token      Secret        `yaml:"token"`
	User       string        `yaml:"user"`
	Password   Secret        `yaml:"password"`
	TLS        TLS           `yaml:"tls"`
}

// TLS holds the paths of PEM files, and says when the handshake comes.
type TLS struct {
	CA   string `yaml:"ca"`   // the authority to trust; default: the system's
	Cert string `yaml:"cert"` // our certificate, for mutual TLS
	Key  string `yaml:"key"`

	HandshakeFirst bool `yaml:"handshake_first"` // for a server that sends nothing before TLS; default false
}

// HTTP is where the page, health checks and metrics are served.
type HTTP struct {
	Listen string `yaml:"listen"` // default 127.0.0.1:8642; port 0 picks a free one; empty serves nothing
}

// Log shapes what is written to stderr.
type Log struct {
	Level  string `yaml:"level"`  // debug, info (the default), warn or error
	Format string `yaml:"format"` // json, text, or auto (the default): text on a terminal, else JSON
}

// Subjects overrides the subjects, each of which defaults to NAME.KEY.
type Subjects struct {
	Train       string `yaml:"train"`
	Score       string `yaml:"score"`
	Labels      string `yaml:"labels"`
	Predict     string `yaml:"predict"`
	Predictions string `yaml:"predictions"`
	Summaries   string `yaml:"summaries"`
	Vectors     string `yaml:"vectors"`
	Rejected    string `yaml:"rejected"`
}

// Publish shapes the outputs, and paces the trainer's.
type Publish struct {
	Interval time.Duration `yaml:"interval"` // at most one model in this time; default 200ms
	Vectors  int           `yaml:"vectors"`  // support vectors listed for each model; default 100
	Format   string        `yaml:"format"`   // of every output: "arrow" (the default, and "") or "json"
}

// Route stores predictions once more, a row a message, on subjects made from their own values.
type Route struct {
	Subject string   `yaml:"subject"` // a template such as alerts.{prediction}.{device}; default: no routing
	Only    []string `yaml:"only"`    // the predicted classes to route; default: all
}

// Models bounds the history of models.
type Models struct {
	MaxBytes model.Bytes `yaml:"max_bytes"` // default 1 GiB
}

// Streams sizes the streams that hinge creates. Each drops its oldest messages when full.
type Streams struct {
	Inputs  model.Bytes `yaml:"inputs"`  // train, score and labels; default 1 GiB
	Outputs model.Bytes `yaml:"outputs"` // predictions and rejected; default 1 GiB
	Reports model.Bytes `yaml:"reports"` // summaries and vectors; default 256 MiB
	Routed  model.Bytes `yaml:"routed"`  // the subjects of route.subject; default, and 0, 256 MiB

	MaxAge time.Duration `yaml:"max_age"` // of a message in any of them; default 0, no limit
}

// Failover sets how soon one worker takes over from another.
type Failover struct {
	Lease      time.Duration `yaml:"lease"`      // silence after which a trainer is replaced; default 6s
	AckWait    time.Duration `yaml:"ack_wait"`   // silence after which a scorer's messages go to another; default 10s
	Checkpoint time.Duration `yaml:"checkpoint"` // between the trainer's checkpoints; default 5s
}

// Default returns the Config of an empty file.
func Default() Config {
	return Config{
		Name:     "hinge",
		Roles:    []string{"train", "score"},
		NATS:     NATS{Listen: "127.0.0.1:4222", Store: "hinge-data", Duplicates: 10 * time.Minute, Replicas: 1},
		HTTP:     HTTP{Listen: "127.0.0.1:8642"},
		Log:      Log{Level: "info", Format: "auto"},
		Spec:     model.DefaultSpec(),
		Publish:  Publish{Interval: 200 * time.Millisecond, Vectors: 100, Format: "arrow"},
		Models:   Models{MaxBytes: 1 << 30},
		Streams:  Streams{Inputs: 1 << 30, Outputs: 1 << 30, Reports: 256 << 20, Routed: 256 << 20},
		Failover: Failover{Lease: 6 * time.Second, AckWait: 10 * time.Second, Checkpoint: 5 * time.Second},
	}
}

// HasRole reports whether the worker takes the role "train" or "score".
func (c Config) HasRole(role string) bool { return slices.Contains(c.Roles, role) }
