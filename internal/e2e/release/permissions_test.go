package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// A broker that was set up as the release's manual says must need no change for an upgrade.
func TestTheReleasedPermissionsAreEnough(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		var options server.Options
		passwords := regexp.MustCompile(`\$\w+_PASSWORD`)
		must(t, options.ProcessConfigString(passwords.ReplaceAllString(string(r.read(t, "permissions.conf")), "p")))
		broker := startBroker(t, &options, t.TempDir())
		broker.SetLogger(violations{t}, false, false)
		url := func(user string) string { return fmt.Sprintf("nats://%s:p@%s", user, broker.Addr()) }
		as := func(user string, args ...string) { hinge(t, []string{"nats.url=" + url(user)}, args...) }
		start := func(user, role, duplicates string) *worker {
			return startWorker(t, []string{"labels.wait=1h"}, "nats.url="+url(user), "roles="+role, "nats.duplicates="+duplicates)
		}
		producer := connect(t, url("producer"))
		sendJunk := func() {
			producer.send("train", junk)
			producer.send("score", junk)
		}

		work := release(t.TempDir())
		work.write(t, "rows.csv", []byte("id,x,label\n1,-3,0\n2,40,1\n3,2,0\n4,75,1\n"))
		trainer, scorer := start("trainer", "train", "1m"), start("scorer", "score", "1m")
		for _, to := range []string{"train", "score", "labels"} {
			as("producer", "send", work.path("rows.csv"), "--to", to)
		}
		sendJunk()
		for output, rows := range map[string]string{"predictions": "4", "rejected": "2", "summaries": "1", "vectors": "1"} {
			as("reader", "tail", output, "--all", "--rows", rows)
		}
		if reply := producer.request(&nats.Msg{Subject: "hinge.predict", Data: idsOnly(t, 1)}); len(reply.Data) == 0 {
			t.Errorf("predict failed: %v", reply.Header)
		}
		file := work.path("model")
		for _, args := range [][]string{
			{"status"}, {"model", "list"}, {"model", "get", "-o", file}, {"model", "put", file}, {"model", "pin", "1"}, {"model", "unpin"},
		} {
			as("operator", args...)
		}

		// Another duplicate window makes the trainer update the streams. Input
		// that has outwaited that window makes both roles search the outputs.
		trainer.stop()
		scorer.stop()
		sendJunk()
		const window = 2 * time.Second
		time.Sleep(window / 2)
		workers := []*worker{start("trainer", "train", window.String()), start("scorer", "score", window.String())}
		workers = append(workers, start("trainer", "train", window.String())) // a standby
		as("reader", "tail", "rejected", "--all", "--rows", "4")
		for _, w := range workers {
			w.get("/state.json")
		}
		as("operator", "reset")
		for _, w := range slices.Backward(workers) {
			w.stop()
		}
	})
}

// violations is a broker's logger. It fails the test when the broker refuses a user,
// since hinge may carry on without what it was refused.
type violations struct{ t *testing.T }

func (v violations) Errorf(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); strings.Contains(line, "Violation") {
		v.t.Error(line)
	}
}

func (v violations) Warnf(format string, args ...any) { v.Errorf(format, args...) }
func (violations) Noticef(string, ...any)             {}
func (violations) Fatalf(string, ...any)              {}
func (violations) Debugf(string, ...any)              {}
func (violations) Tracef(string, ...any)              {}
