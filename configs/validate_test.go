package configs

import (
	"strings"
	"testing"
)

func TestValidateNamesTheKey(t *testing.T) {
	for text, want := range map[string]string{
		"name: my.stage":                             "name: ",
		"roles: []":                                  "roles: a worker needs a role",
		"roles: [trian]":                             `did you mean "train"?`,
		"log: {level: loud}":                         "log.level: ",
		"log: {format: xml}":                         "log.format: ",
		"http: {listen: 8642}":                       "http.listen: \"8642\" is not HOST:PORT",
		"http: {listen: '127.0.0.1:4222'}":           "a port of its own",
		"nats: {listen: 'localhost:99999'}":          "nats.listen: ",
		"nats: {url: 'http://x'}":                    "must start with nats://",
		"nats: {replicas: 3}":                        "the embedded broker is one server",
		"nats: {url: x, replicas: 7}":                "from 1 to 5",
		"nats: {store: ''}":                          "nats.store: ",
		"nats: {duplicates: 1ms}":                    "nats.duplicates: must be at least 1s",
		"nats: {token: a, user: b}":                  "not both",
		"nats: {password: a}":                        "needs nats.user",
		"nats: {tls: {cert: a}}":                     "needs nats.tls.key",
		"publish: {interval: -1s}":                   "publish.interval: ",
		"publish: {vectors: -1}":                     "publish.vectors: ",
		"failover: {lease: 0s}":                      "failover.lease: ",
		"limits: {classes: 0}":                       "limits.classes: ",
		"columns: {keep: [score]}":                   `columns.keep: the predictions have a column "score"`,
		"columns: {id: row}":                         `columns.id: the predictions have a column "row"`,
		"columns: {keep: [id]}":                      "always copied",
		"columns: {keep: [a, a]}":                    "twice",
		"subjects: {train: a b}":                     "holds a space",
		"subjects: {train: a..b}":                    "empty token",
		"subjects: {train: '*.b'}":                   "starts with a wildcard",
		"subjects: {train: a.b*}":                    "inside a token",
		"subjects: {train: a.>.b}":                   "must come last",
		"subjects: {train: $JS.a}":                   "keeps for itself",
		"subjects: {predictions: a.*}":               "only an input",
		"subjects: {score: hinge.train}":             "a subject of its own",
		"subjects: {score: a.>, predictions: a.b.c}": "would read its own output",
		"subjects: {score: a.*.c, rejected: a.b.c}":  "would read its own output",
		"publish: {format: csv}":                     "publish.format: ",
		"columns: {from_subject: {device: 2}}":       "is a wildcard in no input",
		"columns: {from_subject: [device]}":          "as in {device: 2}",
		"route: {only: [a]}":                         "needs route.subject",
		"route: {subject: '{prediction}.a'}":         "fixed first token",
		"route: {subject: 'a{prediction}'}":          "fixed first token",
		"route: {subject: 'a.{prediction'}":          "without its partner",
		"route: {subject: 'a.*'}":                    "holds a wildcard",
		"route: {subject: 'a.b {row}'}":              "holds a space",
		"route: {subject: 'a..{row}'}":               "empty token",
		"route: {subject: '$JS.{row}'}":              "keeps for itself",
		"route: {subject: 'a.{predicton}'}":          `did you mean "prediction"?`,
		"route: {subject: 'a.{device}'}":             "add it to columns.keep",
		"route: {subject: 'hinge.{prediction}'}":     "would read its own output",
		"route: {subject: hinge.predictions}":        "would read its own output",
		"route: {subject: hinge.vectors}":            "subjects of its own",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "c.yaml:1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSubjectsDefaultToTheName(t *testing.T) {
	got := mustLoad(t, "name: n\nsubjects: {train: a.*, score: a.b.>, predictions: a}").ResolvedSubjects()
	want := Subjects{"a.*", "a.b.>", "n.labels", "n.predict", "a", "n.summaries", "n.vectors", "n.rejected"}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
