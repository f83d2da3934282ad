package configs

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestSecretsNeverPrint(t *testing.T) {
	c := Default()
	c.NATS.Token, c.NATS.Password, c.NATS.URL = "hunter2", "hunter2", "nats://me:hunter2@a:1"
	asYAML, _ := yaml.Marshal(c)
	asJSON, _ := json.Marshal(c)
	var logged strings.Builder
	slog.New(slog.NewTextHandler(&logged, nil)).Info("", "config", c, "url", c.NATS.URL)
	for _, text := range []string{string(asYAML), string(asJSON), logged.String(), fmt.Sprintf("%v %+[1]v %#[1]v", c)} {
		if strings.Contains(text, "hunter2") || !strings.Contains(text, mask) {
			t.Errorf("not masked: %s", text)
		}
	}
}

func TestURLsKeepAllButCredentials(t *testing.T) {
	for given, want := range map[URL]string{
		"nats://a:1,nats://b:2":           "nats://a:1,nats://b:2",
		"nats://u:p@a:1, tls://token@b:2": "nats://********@a:1,tls://********@b:2",
		"u:p@a":                           "********@a",
		"nats://u:p,q@r/s@a":              "nats://********@a",
	} {
		if got := given.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorsNeverRepeatASecret(t *testing.T) {
	for _, text := range []string{
		"nats: {user: u, password: *hunter2}", "nats:\n  token: !hunter2", "nats:\n  token: &hunter2",
		"nats: {token: a,hunter2}", "nats: {token: [hunter2]}", "nats: {token:hunter2}", "nats:\n  token:hunter2",
		"nats: {url: 'nats://u:hunter2/x@a'}", "nats: {url: 'http://u:hunter2@a'}", "nats: {listen: 'u:hunter2@a:1'}",
	} {
		if _, err := load(t, text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
