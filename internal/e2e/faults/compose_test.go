//go:build unix

package faults

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/testkit/outside"
)

const root = "../../../"

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(root + path)
	must(t, err)
	return string(text)
}

func TestDockerComposeAcceptsTheFile(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command(outside.Program(t, "docker-compose"), "-f", root+"docker-compose.yml", "config").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

type service struct {
	Command     []string
	Environment map[string]string
	Deploy      struct{ Replicas int }
	Healthcheck struct{ Test []string }
}

// container runs a service's commands as processes, with its addresses and paths moved to this machine's.
type container struct {
	service
	t     *testing.T
	moves []string
}

func (c container) run(name, program string, args ...string) *process {
	move := strings.NewReplacer(c.moves...).Replace
	var env, moved []string
	for key, value := range c.Environment {
		env = append(env, key+"="+move(value))
	}
	for _, arg := range args {
		moved = append(moved, move(arg))
	}
	return launch(c.t, name, program, env, moved...)
}

func (c container) check() *process { return c.run("health", "hinge", c.Healthcheck.Test[2:]...) }

func TestComposeServicesRunAsProcesses(t *testing.T) {
	t.Parallel()
	var file struct{ Services map[string]service }
	must(t, yaml.Unmarshal([]byte(readFile(t, "docker-compose.yml")), &file))
	services, image := file.Services, readFile(t, "Dockerfile")
	if probe := services["worker"].Healthcheck.Test; probe[0] != "CMD" || !strings.Contains(image, fmt.Sprintf("ENTRYPOINT [%q]", probe[1])) {
		t.Fatalf("the health check %q does not run the image's binary", probe)
	}
	if !regexp.MustCompile(`(?m)^USER [1-9]`).MatchString(image) {
		t.Error("the image runs as root")
	}
	address, data := freeAddress(t), regexp.MustCompile(`(?m)^COPY (\S+) (/\S+)$`).FindStringSubmatch(image)
	moves := []string{"nats:4222", address, "/data", t.TempDir(), data[2], root + data[1]}

	// Workers may well start before the broker listens.
	var workers []container
	var pages []string
	addWorker := func() {
		page := freeAddress(t)
		w := container{services["worker"], t, slices.Concat(moves, []string{"0.0.0.0:8642", page})}
		w.run(fmt.Sprint("worker", len(workers)), "hinge", w.Command...)
		workers, pages = append(workers, w), append(pages, "http://"+page)
	}
	for range services["worker"].Deploy.Replicas {
		addWorker()
	}
	host, port, _ := net.SplitHostPort(address)
	broker := container{services["nats"], t, moves}.run("nats", "nats-server", append(services["nats"].Command, "--addr", host, "--port", port)...)
	for _, w := range workers {
		eventually(t, "a worker is healthy", func() bool { return w.check().wait() == 0 })
	}
	clients := map[string]*process{}
	for name, s := range services {
		if name != "nats" && name != "worker" {
			clients[name] = container{s, t, moves}.run(name, "hinge", s.Command...)
		}
	}
	eventually(t, "predictions flow", func() bool { return strings.Count(clients["predictions"].stdout.String(), `"ok"`) >= 100 })

	addWorker()
	for _, page := range pages {
		eventually(t, "each of three workers scores", func() bool { return len(pages) == 3 && metric(page, `hinge_rows_scored_total`) > 0 })
	}
	broker.kill()
	eventually(t, "the health check fails, with the reason", func() bool {
		check := workers[0].check()
		return check.wait() == 1 && strings.Contains(check.log.String(), "not connected to the broker")
	})
}

// get returns the status and body of a worker's page, or 0.
func get(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // callers look for what they need in it
	return response.StatusCode, string(text)
}

// metric sums the series of a name.
func metric(page, name string) (sum float64) {
	_, body := get(page + "/metrics")
	for _, match := range regexp.MustCompile(`(?m)^`+name+`(?:\{.*\})? (\S+)$`).FindAllStringSubmatch(body, -1) {
		value, _ := strconv.ParseFloat(match[1], 64)
		sum += value
	}
	return sum
}
