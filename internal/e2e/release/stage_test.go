package release

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
)

// traced returns a message with the headers that a stage passes on.
func traced(subject string, payload []byte) *nats.Msg {
	return &nats.Msg{Subject: "hinge." + subject, Data: payload, Header: nats.Header{
		"traceparent": {"00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"}, "tracestate": {"a=b"},
	}}
}

func TestWhatARunningStageOffersIsKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		w := startWorker(t, []string{"columns.features=[x, colour, flag, embedding]", "columns.keep=[at, weight]"}, "nats.store="+t.TempDir())
		c := connect(t, w.broker)
		rows := encode(t, r.table(t, mixed(100, 110)))
		noModel := c.request(traced("predict", rows))

		// The second model has been tested, so it has every figure.
		for _, batch := range []span{mixed(0, 50), mixed(50, 100)} {
			r.deliver(c, delivery{"train", batch})
			w.await("a model", c.allLearned)
		}
		w.await("the second model to serve", func() bool { return c.request(traced("predict", rows)).Header.Get("Hinge-Model") == "2" })
		for _, payload := range [][]byte{rows, junk} {
			_, err := c.js.PublishMsg(t.Context(), traced("score", payload))
			must(t, err)
		}
		w.await("the outputs", func() bool { return c.allScored() && len(c.messages(reports, "vectors")) == len(c.summaries()) })

		headers, columns := facts{}, facts{}
		for subject, stream := range map[string]string{"predictions": outputs, "rejected": outputs, "summaries": reports, "vectors": reports} {
			msg := c.messages(stream, subject)[0]
			addHeaders(headers, subject, msg.Header)
			addColumns(columns, subject, schemaOf(t, msg.Data))
		}
		reply := c.request(traced("predict", rows))
		addHeaders(headers, "predict", reply.Header)
		addColumns(columns, "predict", schemaOf(t, reply.Data))
		addHeaders(headers, "predict with no model", noModel.Header)
		addHeaders(headers, "predict of junk", c.request(traced("predict", junk)).Header)
		addHeaders(headers, "predict of too many rows", c.request(traced("predict", idsOnly(t, 30_000))).Header)

		r.expectFacts(t, "headers", headers)
		r.expectFacts(t, "columns", columns)
		r.expectFacts(t, "subjects", subjects(c))
		r.expectFacts(t, "routes", routes(w))
		r.expectFacts(t, "metrics", metrics(w))
		r.expectFacts(t, "stream-commands", streamCommands(w))
	})
}

// addHeaders leaves out the values that differ from run to run, and those that are prose.
func addHeaders(got facts, of string, header nats.Header) {
	for name := range header {
		if name == "Nats-Msg-Id" || name == micro.ErrorHeader {
			got.add("%s %s", of, name)
		} else {
			got.add("%s %s: %s", of, name, header.Get(name))
		}
	}
}

func schemaOf(t *testing.T, payload []byte) *arrow.Schema {
	t.Helper()
	reader, err := ipc.NewReader(bytes.NewReader(payload))
	must(t, err)
	defer reader.Release()
	return reader.Schema()
}

func addColumns(got facts, of string, schema *arrow.Schema) {
	for _, field := range schema.Fields() {
		got.add("%s %s: %s", of, field.Name, field.Type)
	}
}

// subjects notes what the stage has made on the broker.
func subjects(c client) facts {
	got := facts{}
	streams := c.js.ListStreams(c.t.Context())
	for info := range streams.Info() {
		config := info.Config
		got.add("stream %s: %s, %s", config.Name, config.Storage, config.Retention)
		for _, subject := range config.Subjects {
			got.add("stream %s holds %s", config.Name, subject)
		}
	}
	must(c.t, streams.Err())
	got.add("consumer hinge_scorers_* takes %s", c.scorers().Config.FilterSubject)
	for _, endpoint := range fromJSON[micro.Info](c.t, c.request(nats.NewMsg("$SRV.INFO.hinge")).Data).Endpoints {
		got.add("service hinge endpoint %s: %s", endpoint.Name, endpoint.Subject)
	}
	return got
}

// get returns a response's status and media type, and its body.
func (w *worker) get(path string) (answer, body string) {
	w.t.Helper()
	response, err := (&http.Client{Timeout: patience}).Get(w.page + path)
	must(w.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(w.t, err)
	media, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return fmt.Sprint(response.StatusCode, " ", media), string(data)
}

func routes(w *worker) facts {
	got := facts{}
	for _, path := range []string{"/", "/healthz", "/readyz", "/metrics", "/state.json"} {
		answer, _ := w.get(path)
		got.add("GET %s: %s", path, answer)
	}
	return got
}

var (
	metricType   = regexp.MustCompile(`(?m)^# TYPE (hinge_\w+) (\w+)$`)
	metricSeries = regexp.MustCompile(`(?m)^(hinge_\w+)\{(.*)\} `)
)

func metrics(w *worker) facts {
	got := facts{}
	_, text := w.get("/metrics")
	for _, m := range metricType.FindAllStringSubmatch(text, -1) {
		got.add("%s: %s", m[1], m[2])
	}
	for _, m := range metricSeries.FindAllStringSubmatch(text, -1) {
		for label := range strings.SplitSeq(m[2], ",") {
			got.add("%s{%s}", m[1], label)
		}
	}
	return got
}

func streamCommands(w *worker) facts {
	got := facts{}
	got.addFields(w.t, "status --json ", w.hinge("status", "--json"))
	got.addFields(w.t, "model list --json ", w.hinge("model", "list", "--json"))
	for _, output := range []string{"predictions", "summaries", "vectors", "rejected"} {
		got.addFields(w.t, "tail "+output+" --format json ", w.hinge("tail", output, "--all", "--rows=1", "--format=json"))
	}
	return got
}
