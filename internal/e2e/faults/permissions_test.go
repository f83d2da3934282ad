//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/model"
)

// hinge runs a command that must succeed, and returns what it printed.
func hinge(t *testing.T, env []string, args ...string) string {
	t.Helper()
	p := launch(t, args[0], "hinge", env, args...)
	if status := p.wait(); status != 0 {
		t.Fatalf("hinge %q exited with %d", args, status)
	}
	return p.stdout.String() + p.log.String()
}

// someFlights returns a small data file.
func someFlights(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "flights.csv")
	must(t, os.WriteFile(path, []byte("id,route,delay,label\n1,a,-3,0\n2,a,40,1\n3,a,2,0\n4,a,75,1\n"), 0o600))
	return path
}

// afterFaults are the entries that this test's work need not use.
var afterFaults = []string{
	"$JS.API.STREAM.MSG.GET.OBJ_hinge_models",  // when a replica lacks a chunk
	"$JS.API.CONSUMER.MSG.NEXT.hinge_routed.*", // when a router repeats what its predecessor had stored
	// A reader that finds nothing checks whether its consumer has died.
	"$JS.API.STREAM.MSG.GET.hinge_inputs", "$JS.API.STREAM.MSG.GET.hinge_outputs", "$JS.API.STREAM.MSG.GET.hinge_reports", "$JS.API.STREAM.MSG.GET.hinge_routed",
}

func TestTheDocumentedPermissionsAreEnoughAndAllUsed(t *testing.T) {
	t.Parallel()
	t.Run("by default", func(t *testing.T) { usePermissions(t, documentedPermissions(t), false) })
	t.Run("with routing", func(t *testing.T) {
		usePermissions(t, withAdditions(t, "[Routing](routing.md) adds"), false, "--set=route.subject=alerts.{prediction}")
	})
	t.Run("with corrections", func(t *testing.T) { usePermissions(t, withAdditions(t, "[Corrections](corrections.md) add"), true) })
	t.Run("with keys", func(t *testing.T) {
		block := strings.Replace(withAdditions(t, "[A fleet](fleet.md) adds"), `"$KV.hinge_lease.trainer", `, "", 1)
		usePermissions(t, block, false, "--set=columns.key=route", "--set=keys.partitions=2")
	})
}

// withAdditions returns the documented permissions, with those of the table that follows a text.
func withAdditions(t *testing.T, text string) string {
	block := documentedPermissions(t)
	_, rest, _ := strings.Cut(readFile(t, "docs/security.md"), text)
	table := strings.Split(rest, "\n\n")[1]
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `(\".*\")` \\|").FindAllStringSubmatch(table, -1) {
		list := regexp.MustCompile(`user: ` + row[1] + `,.*\n *publish: \[`).FindString(block)
		block = strings.Replace(block, list, list+row[2]+",", 1)
	}
	return block
}

func documentedPermissions(t *testing.T) string {
	block := regexp.MustCompile("(?s)```conf\n(.*?)```").FindStringSubmatch(readFile(t, "docs/security.md"))[1]
	return regexp.MustCompile(`\$\w+_PASSWORD`).ReplaceAllString(block, "p")
}

// usePermissions puts each user through its work, with forget and model delete if it corrects, and with any flags, such as one that turns routing on.
func usePermissions(t *testing.T, block string, corrects bool, flags ...string) {
	t.Parallel()
	broker := startNode(t, "node", "trace: true\n"+block)
	url := func(user string) string { return "nats://" + user + ":p@" + broker.address }
	as := func(user string, args ...string) {
		hinge(t, []string{"NATS_URL=" + url(user)}, append(args, flags...)...)
	}
	start := func(user, role, duplicates string) *worker {
		w := &worker{process: launch(t, user, "hinge", []string{"NATS_URL=" + url(user)}, append([]string{"run", "--set=roles=" + role,
			"--set=http.listen=127.0.0.1:0", "--set=labels.wait=1h", "--set=nats.duplicates=" + duplicates}, flags...)...)}
		w.awaitLog(readyLine, 1)
		return w
	}
	producer, err := nats.Connect(url("producer"))
	must(t, err)
	defer producer.Close()
	sendJunk := func() {
		for _, subject := range []string{"hinge.train", "hinge.score"} {
			_, err := producer.Request(subject, []byte("junk"), *patience)
			must(t, err)
		}
	}

	data := someFlights(t)
	trainer, scorer := start("trainer", "train", "1m"), start("scorer", "score", "1m")
	for _, to := range []string{"train", "score", "labels"} {
		as("producer", "send", data, "--to", to)
	}
	sendJunk()
	for output, rows := range map[string]string{"predictions": "4", "rejected": "2", "summaries": "1", "vectors": "1"} {
		as("reader", "tail", output, "--all", "--rows", rows)
	}
	if strings.Contains(block, "hinge_routed") {
		as("reader", "tail", "routed", "--all", "--rows", "4")
	}
	_, err = producer.Request("hinge.predict", nil, *patience)
	must(t, err)
	file, first := filepath.Join(t.TempDir(), "model"), "1"
	if model.PartitionOf("a", 2) == 0 && strings.Contains(block, "trainer.*") {
		first = "2"
	}
	for _, command := range []string{"status", "model list", "model get -o " + file, "model pin " + first, "model put " + file, "model unpin"} {
		as("operator", strings.Fields(command)...)
	}
	if corrects {
		as("operator", "forget", "--id", "none") // which makes a later version
		as("operator", "model", "delete", "2")
		as("operator", "forget", "--id", "2", "3")
	}

	// Input that has outwaited the duplicate window makes both roles search the outputs.
	trainer.stop()
	scorer.stop()
	sendJunk()
	time.Sleep(2 * time.Second)
	workers := []*worker{start("trainer", "train", "2s"), start("scorer", "score", "2s"), start("trainer", "train", "2s")}
	as("reader", "tail", "rejected", "--all", "--rows", "4")
	for _, w := range workers {
		get(w.last(readyLine).HTTP + "/state.json")
	}
	as("operator", "reset")
	for _, w := range workers {
		w.stop()
	}
	checkTrace(t, block, broker.log.String())
}

func checkTrace(t *testing.T, config, trace string) {
	for _, violation := range regexp.MustCompile(`.*(Publish|Subscription) Violation.*`).FindAllString(trace, 10) {
		t.Error(violation)
	}
	users, used := map[string]string{}, map[string][]string{} // by connection; by user and verb
	for _, m := range regexp.MustCompile(`cid:(\d+) .*<<- \[(?:CONNECT .*"user":"(\w+)"|H?(PUB|SUB) (\S+))`).FindAllStringSubmatch(trace, -1) {
		if m[2] != "" {
			users[m[1]] = m[2]
		} else {
			used[users[m[1]]+m[3]] = append(used[users[m[1]]+m[3]], m[4])
		}
	}
	var options server.Options
	must(t, options.ProcessConfigString(config))
	for _, user := range options.Users {
		for verb, list := range map[string]*server.SubjectPermission{"PUB": user.Permissions.Publish, "SUB": user.Permissions.Subscribe} {
			for _, entry := range list.Allow {
				matches := func(subject string) bool { return server.SubjectsCollide(subject, entry) }
				if !slices.ContainsFunc(used[user.Username+verb], matches) && !slices.Contains(afterFaults, entry) {
					t.Errorf("%s never used %s %s", user.Username, verb, entry)
				}
			}
		}
	}
}

func TestWithTheReleasedPermissionsAForgetNamesTheVectorsThatStay(t *testing.T) {
	t.Parallel()
	broker := startNode(t, "node", documentedPermissions(t))
	as := func(user string) []string { return []string{"NATS_URL=nats://" + user + ":p@" + broker.address} }
	launch(t, "trainer", "hinge", as("trainer"), "run", "--set=roles=train", "--set=http.listen=127.0.0.1:0").awaitLog(readyLine, 1)
	hinge(t, as("producer"), "send", someFlights(t), "--to", "train")
	hinge(t, as("reader"), "tail", "vectors", "--all", "--rows", "1")
	said := hinge(t, as("operator"), "forget", "--id", "2", "3")
	if !regexp.MustCompile(`(?s)deleted 1 model .*hinge_reports, at sequence 2, which could not be deleted.*MSG.DELETE.hinge_reports`).MatchString(said) {
		t.Error(said)
	}
}
