package stage

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/stage/internal/dashboard"
)

// serveHTTP serves the page, the health checks and the metrics, all read-only.
func serveHTTP(config configs.Config, monitor *monitor, metrics *metrics, log *slog.Logger) (stop func(), err error) {
	if config.HTTP.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", config.HTTP.Listen)
	if err != nil {
		return nil, fmt.Errorf("http.listen: %w; give each worker on a machine its own port, or port 0 for any free one", err)
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	monitor.httpURL = "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))

	mux := http.NewServeMux()
	mux.Handle("GET /", dashboard.Handler(&page{stage: config.Name, task: config.Task, rejected: config.ResolvedSubjects().Rejected, monitor: monitor}))
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprintln(out, "ok") })
	mux.HandleFunc("GET /readyz", func(out http.ResponseWriter, _ *http.Request) {
		if reason := monitor.notReady(); reason != "" {
			http.Error(out, reason, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(out, "ok")
	})
	server := &http.Server{
		Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }() // returns when it is closed
	return func() { _ = server.Close() }, nil
}
