package deploy

import (
	"context"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage"
)

// worker runs in this process on the ConfigMap's config, with only its addresses changed.
type worker struct {
	config configs.Config
	link   *natstest.Link // to its broker
	page   string
}

func startWorker(t *testing.T) worker {
	w := worker{config: workerConfig(t), link: natstest.NewLink(t, natstest.Broker(t))}
	w.config.NATS.URL, w.config.HTTP.Listen = w.link.URL, "127.0.0.1:0"
	ctx, stop := context.WithCancel(t.Context())
	pages, ended := make(chan string, 1), make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = stage.Run(ctx, w.config, stage.WithLogger(slog.New(slog.DiscardHandler)), stage.OnReady(func(at stage.Addresses) { pages <- at.HTTP }))
	}()
	t.Cleanup(func() {
		stop()
		<-ended
	})
	select {
	case w.page = <-pages:
	case <-ended:
		t.Fatalf("the worker ended: %v", err)
	}
	return w
}

func (w worker) get(t *testing.T, path string) (status int, body string) {
	t.Helper()
	response, err := http.Get(w.page + path)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

// feed sends labelled rows until the serving model has an accuracy, the last of the gauges to appear.
func (w worker) feed(t *testing.T) {
	producer, err := client.Dial(w.config)
	must(t, err)
	defer producer.Close()
	random := rand.New(rand.NewPCG(1, 0))
	natstest.Await(t, "a model with an accuracy", func() bool {
		x, labels := mat.NewDense(100, 1, nil), make([]int, 100)
		for i := range labels {
			labels[i] = random.IntN(2)
			x.Set(i, 0, random.NormFloat64()+3*float64(labels[i]))
		}
		payloads, err := arrowio.FromRows(model.FromMatrix(x, labels)).Encode(1 << 19)
		must(t, err)
		must(t, producer.Send(t.Context(), "train", payloads...))
		_, page := w.get(t, "/metrics")
		return strings.Contains(page, "\nhinge_accuracy ")
	})
	natstest.Await(t, "a finding", func() bool {
		must(t, producer.Send(t.Context(), "score", []byte(strings.Repeat(`{"other": 1}`+"\n", 50))))
		_, page := w.get(t, "/metrics")
		return strings.Contains(page, `level="failing"} 1`)
	})
}
