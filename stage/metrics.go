package stage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// metrics holds what a worker counts. Its gauges are read from the monitor at each scrape.
type metrics struct {
	registry *prometheus.Registry

	scored       [model.BadRow + 1]prometheus.Counter // by status
	learned      prometheus.Counter
	rejects      *prometheus.CounterVec
	rejectedRows *prometheus.CounterVec
	requests     *prometheus.CounterVec
	answered     prometheus.Counter // the requests with code 200
	published    prometheus.Counter
	updates      prometheus.Histogram
	unseen       *unseenCategories
}

func newMetrics(monitor *monitor) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), unseen: monitor.unseen}
	m.registry.MustRegister(gauges{monitor}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Namespace: "hinge", Name: name, Help: help}, labels)
	}
	scored := counter("rows_scored_total", "Rows that this worker has predicted, on score or predict.", "status")
	for status := range m.scored {
		m.scored[status] = scored.WithLabelValues(model.RowStatus(status).String())
	}
	m.learned = counter("rows_learned_total", "Labelled rows that this worker has put in the window.").WithLabelValues()
	m.rejects = counter("rejects_total", "Rejects that this worker has made.", "code")
	m.rejects.WithLabelValues("gap") // so that the first one shows as an increase
	m.rejectedRows = counter("rejected_rows_total", "Rows and labels behind those rejects, where they could be counted.", "code")
	m.requests = counter("predict_requests_total", "Requests on predict that this worker has answered.", "code")
	m.answered = m.requests.WithLabelValues("200")
	m.published = counter("models_published_total", "Models that this worker has published.").WithLabelValues()
	m.updates = promauto.With(m.registry).NewHistogram(prometheus.HistogramOpts{
		Namespace: "hinge", Name: "update_seconds", Help: "Time to move the model to the window's optimum.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 3, 11),
	})
	return m
}

func (m *metrics) countPredictions(p model.Predictions) {
	var counts [len(m.scored)]int
	for _, status := range p.Status {
		counts[status]++
	}
	for status, n := range counts {
		if n > 0 {
			m.scored[status].Add(float64(n))
		}
	}
}

var unseenMetric = prometheus.NewDesc("hinge_unseen_category_rows_total",
	"Rows that this worker has predicted whose text in a column is not among the model's categories.", []string{"column"}, nil)

var weightMetric = prometheus.NewDesc("hinge_member_weight", "A member's weight in the serving pool; 0 for a shadow.", []string{"member"}, nil)

// gauges leaves out what a worker does not know, such as the age of no model.
type gauges struct{ monitor *monitor }

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64) {
		if !math.IsNaN(value) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("hinge_"+name, help, nil, nil), prometheus.GaugeValue, value)
		}
	}
	status := g.monitor.status()
	gauge("ready", "1 if this worker can work.", oneIf(status.NotReady == ""))
	gauge("trainer_active", "1 if this worker is the active trainer; with keys, that of partition 0.", oneIf(status.Trainer != nil && status.Trainer.Partition == 0))
	collectVerdict(g.monitor.verdict(), out)
	if t := status.Trainer; t != nil {
		gauge("train_lag_messages", "Messages that the trainer has yet to read.", float64(t.Lag))
		gauge("window_rows", "Rows in the window.", float64(t.Learner.WindowRows))
		gauge("waiting_rows", "Scored rows that wait for a label.", float64(t.Learner.WaitingRows))
		gauge("waiting_labels", "Labels that wait for their row.", float64(t.Learner.WaitingLabels))
	}
	collectKeys(status, gauge, out)
	if s := status.Scorer; s != nil {
		gauge("score_lag_messages", "Messages that no scorer has finished.", float64(s.Lag))
		for column, rows := range s.Unseen {
			out <- prometheus.MustNewConstMetric(unseenMetric, prometheus.CounterValue, float64(rows), column)
		}
	}
	if r := status.Router; r != nil {
		gauge("route_lag_messages", "Messages of predictions that wait to be routed.", float64(r.Lag))
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("hinge_rows_routed_total", "Rows that this worker has routed.", nil, nil), prometheus.CounterValue, float64(r.Rows))
	}
	r := g.monitor.running.Load()
	if r == nil {
		return
	}
	served := r.serving.current()
	if served == nil {
		return
	}
	s, isPinned := served.Summary(), false
	for _, head := range r.currentHeads() {
		isPinned = isPinned || head.Pinned != nil || len(head.KeyPins) > 0
		if m := head.Serving(); r.fleet != nil && m != nil && m.Version > s.Version { // the shared model seldom changes
			s.Version, s.TrainedAt = m.Version, m.At
		}
	}
	if t := status.Trainer; r.fleet != nil { // and its accuracy is not the fleet's
		s.Metrics = cmp.Or(t, roster.Sum(nil)).Learner.Metrics
	}
	gauge("model_version", "Version of the serving model.", float64(s.Version))
	gauge("model_pinned", "1 if a model is pinned.", oneIf(isPinned))
	gauge("model_age_seconds", "Time since the serving model was published.", time.Since(s.TrainedAt).Seconds())
	gauge("model_converged", "1 if the serving model is the optimum of its window.", oneIf(s.Converged))
	gauge("kkt_gap", "Largest KKT gap among the serving model's class pairs.", s.KKTGap)
	if s.SupportVectors >= 0 {
		gauge("support_vectors", "Support vectors of the serving model.", float64(s.SupportVectors))
	}
	for _, member := range s.Members {
		out <- prometheus.MustNewConstMetric(weightMetric, prometheus.GaugeValue, member.Weight, member.Name)
	}
	collectFigures(s, gauge)
}

// collectFigures adds those of the model's task.
func collectFigures(s model.Summary, gauge func(name, help string, value float64)) {
	switch m := s.Metrics; s.Task {
	case solver.Detect:
		gauge("alert_rate", "Recent share of rows that were flagged.", m.AlertRate)
		gauge("alert_threshold", "Score above which the serving model flags a row.", s.Threshold)
	case solver.Regress:
		gauge("mae", "Recent mean absolute error when the serving model was trained.", m.MAE)
		gauge("coverage", "Recent share of labels between low and high.", m.Coverage)
		gauge("mean_mae", "Recent mean absolute error of giving the mean label.", m.MeanMAE)
		gauge("repeat_mae", "Recent mean absolute error of repeating the last label.", m.RepeatMAE)
	case solver.Classify:
		gauge("accuracy", "Recent accuracy when the serving model was trained.", s.Metrics.Accuracy)
		gauge("kappa", "Recent Cohen's kappa.", s.Metrics.Kappa)
		gauge("majority_accuracy", "Recent accuracy of naming the commonest class.", s.Metrics.MajorityAccuracy)
		gauge("repeat_accuracy", "Recent accuracy of repeating the last label.", s.Metrics.RepeatAccuracy)
	}
}

var fetchesMetric = prometheus.NewDesc("hinge_key_fetches_total", "Keys' models that this worker has fetched.", nil, nil)

// collectKeys adds nothing in a stage with no key. No metric has a label for each key.
func collectKeys(status roster.Worker, gauge func(name, help string, value float64), out chan<- prometheus.Metric) {
	if status.Trains {
		keys := cmp.Or(status.Trainer, roster.Sum(nil)).Learner.Keys
		gauge("partitions_held", "Partitions that this worker trains.", float64(len(status.Partitions)))
		gauge("keys", "Keys in those partitions.", float64(keys.Keys))
		gauge("keys_own_model", "Of those, the keys that have a model of their own.", float64(keys.OwnModels))
		gauge("keys_troubled", "Of those, the keys whose predictions or model have a problem.", float64(keys.Troubled))
	}
	if s := status.Scorer; s != nil && status.Evidence.Loaded != nil {
		gauge("keys_cached", "Keys whose own models this worker holds for scoring.", float64(s.CachedKeys))
		out <- prometheus.MustNewConstMetric(fetchesMetric, prometheus.CounterValue, float64(s.Fetches))
	}
}

var (
	verdictMetric  = prometheus.NewDesc("hinge_verdict", "1 for the level of the stage's verdict, and 0 for the others.", []string{"level"}, nil)
	findingMetric  = prometheus.NewDesc("hinge_finding", "1 for each finding of the verdict.", []string{"code", "level"}, nil)
	lastGoodMetric = prometheus.NewDesc("hinge_last_good_version", "The version from before an incident; 0 with none.", nil, nil)
)

func collectVerdict(v verdict.Verdict, out chan<- prometheus.Metric) {
	for _, level := range verdict.Levels {
		out <- prometheus.MustNewConstMetric(verdictMetric, prometheus.GaugeValue, oneIf(level == v.Level), string(level))
	}
	out <- prometheus.MustNewConstMetric(lastGoodMetric, prometheus.GaugeValue, float64(v.LastGoodVersion))
	for i, found := range v.Findings {
		if !slices.ContainsFunc(v.Findings[:i], func(f verdict.Finding) bool { return f.Code == found.Code && f.Level == found.Level }) {
			out <- prometheus.MustNewConstMetric(findingMetric, prometheus.GaugeValue, 1, found.Code, string(found.Level))
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
