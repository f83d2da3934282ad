package deploy

import (
	"flag"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/internal/testkit/outside"
)

func TestKustomizeBuildsTheManifests(t *testing.T) {
	if out := run(t, outside.Program(t, "kustomize"), "build", "kubernetes"); !strings.Contains(out, "image: hinge:dev") {
		t.Errorf("the workers' image is not set:\n%s", out)
	}
}

func TestSelectorsMatchTheirPods(t *testing.T) {
	workers, broker := find(t, "Deployment", "hinge"), find(t, "StatefulSet", "hinge-nats")
	for _, c := range []struct{ selects, pods object }{
		{workers, workers}, {find(t, "Service", "hinge"), workers}, {find(t, "PodDisruptionBudget", "hinge"), workers},
		{broker, broker}, {find(t, "Service", "hinge-nats"), broker},
	} {
		var got any = c.selects.Spec.Selector
		if c.selects.Kind != "Service" {
			got = c.selects.Spec.Selector["matchLabels"]
		}
		if want := c.pods.Spec.Template.Metadata.Labels; !reflect.DeepEqual(got, want) {
			t.Errorf("%s %s selects %v, not %v", c.selects.Kind, c.selects.Metadata.Name, got, want)
		}
	}
}

func TestProbesAndScrapesReachTheWorkersPort(t *testing.T) {
	c, service, listen := find(t, "Deployment", "hinge").container(), find(t, "Service", "hinge"), workerConfig(t).HTTP.Listen
	for _, name := range []string{c.Startup.Get.Port, c.Liveness.Get.Port, c.Readiness.Get.Port, service.Spec.Ports[0].TargetPort} {
		if want := ":" + strconv.Itoa(c.port(t, name)); listen != want {
			t.Errorf("http.listen is %q, but the port %s needs %q", listen, name, want)
		}
	}
	if service.Spec.ClusterIP != "None" || !service.Spec.PublishNotReady {
		t.Error("the Service's DNS name does not list every worker, ready or not")
	}
	var prometheus struct {
		Jobs []struct {
			DNS []struct {
				Names []string
				Port  int
			} `yaml:"dns_sd_configs"`
		} `yaml:"scrape_configs"`
	}
	readYAML(t, "prometheus/prometheus.yml", &prometheus)
	if dns := prometheus.Jobs[0].DNS[0]; !strings.HasPrefix(dns.Names[0], service.Metadata.Name+".") || listen != ":"+strconv.Itoa(dns.Port) {
		t.Errorf("Prometheus scrapes %v, which is not the workers' Service and port", dns)
	}
}

func TestLosingTheBrokerFailsOnlyTheReadinessProbe(t *testing.T) {
	c, w := find(t, "Deployment", "hinge").container(), startWorker(t)
	answers := func(p probe, want int) bool {
		status, _ := w.get(t, p.Get.Path)
		return status == want
	}
	natstest.Await(t, "readiness to pass", func() bool { return answers(c.Readiness, http.StatusOK) })
	w.link.Cut()
	natstest.Await(t, "readiness to fail", func() bool { return answers(c.Readiness, http.StatusServiceUnavailable) })
	if !answers(c.Startup, http.StatusOK) || !answers(c.Liveness, http.StatusOK) {
		t.Error("the startup or liveness probe fails, so the worker would be restarted")
	}
	if _, page := w.get(t, "/metrics"); !strings.Contains(page, "\nhinge_ready 0\n") {
		t.Errorf("the metrics do not say that the worker is not ready:\n%s", page)
	}
}

// The sum is the one in docs/deployment.md.
func TestTheConfigFitsTheMemoryLimit(t *testing.T) {
	const kernelCache, rest = 256 << 20, 256 << 20
	limit, err := humanize.ParseBytes(find(t, "Deployment", "hinge").container().Resources.Limits.Memory)
	must(t, err)
	limits := workerConfig(t).Limits
	if need := uint64(2*limits.StateBytes + 4*limits.DecodedBytes + kernelCache + rest); need > limit/10*9 {
		t.Errorf("a worker may need %s, over 90%% of its limit of %s", humanize.IBytes(need), humanize.IBytes(limit))
	}
}

func TestTheBrokerIsWhereTheWorkersLook(t *testing.T) {
	c, service := find(t, "StatefulSet", "hinge-nats").container(), find(t, "Service", "hinge-nats")
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ContinueOnError), c.Args, nil, nil, nil)
	must(t, err)
	if !options.JetStream || options.StoreDir != c.Mounts[0].Path {
		t.Errorf("%q does not put JetStream on the volume", c.Args)
	}
	if options.Port != c.port(t, service.Spec.Ports[0].TargetPort) {
		t.Errorf("the Service does not lead to port %d", options.Port)
	}
	if options.HTTPPort != c.port(t, c.Readiness.Get.Port) || c.Readiness.Get.Path != server.HealthzPath {
		t.Errorf("the probe %v is not the broker's health check", c.Readiness.Get)
	}
	if got, want := string(workerConfig(t).NATS.URL), fmt.Sprintf("nats://%s:%d", service.Metadata.Name, options.Port); got != want {
		t.Errorf("nats.url is %s, not %s", got, want)
	}
}
