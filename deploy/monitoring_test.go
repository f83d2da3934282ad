package deploy

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/testkit/outside"
)

type ruleFile struct{ Groups []ruleGroup }

type ruleGroup struct {
	Name  string
	Rules []rule
}

type rule struct {
	Alert       string            `yaml:",omitempty"`
	Record      string            `yaml:",omitempty"`
	Expr        string            `yaml:",omitempty"`
	Annotations map[string]string `yaml:",omitempty"`
}

func alerts(t *testing.T) (all []rule) {
	var file ruleFile
	readYAML(t, "prometheus/alerts.yml", &file)
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	if len(all) == 0 {
		t.Fatal("there are no alerts")
	}
	return all
}

// dashboardQueries returns the dashboard's PromQL, with its variables filled in as Grafana would.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
	}
	must(t, json.Unmarshal(readFile(t, "grafana/dashboard.json"), &dashboard))
	values := []string{"$__rate_interval", "1m"}
	for _, variable := range dashboard.Templating.List {
		values = append(values, "$"+variable.Name, "any")
		if variable.Type == "query" {
			queries = append(queries, regexp.MustCompile(`^label_values\((.*), \w+\)$`).ReplaceAllString(variable.Query, "$1"))
		}
	}
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for i, query := range queries {
		if queries[i] = strings.NewReplacer(values...).Replace(query); strings.Contains(queries[i], "$") {
			t.Errorf("%s has a variable that the dashboard lacks", query)
		}
	}
	return queries
}

func TestPromtoolAcceptsTheRulesAndTheScrapeConfig(t *testing.T) {
	promtool := outside.Program(t, "promtool")
	run(t, promtool, "check", "rules", "prometheus/alerts.yml")
	run(t, promtool, "check", "config", "prometheus/prometheus.yml")
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	run(t, outside.Program(t, "promtool"), "test", "rules", "prometheus/alerts_test.yml")
}

func TestEachAlertHasARemedyATestAndARowInTheManual(t *testing.T) {
	tests, manual := string(readFile(t, "prometheus/alerts_test.yml")), string(readFile(t, "../docs/deployment.md"))
	for _, rule := range alerts(t) {
		if rule.Annotations["summary"] == "" || rule.Annotations["remedy"] == "" {
			t.Errorf("%s lacks a summary or a remedy", rule.Alert)
		}
		if !strings.Contains(tests, `alertname="`+rule.Alert+`"`) {
			t.Errorf("no case in alerts_test.yml makes %s fire", rule.Alert)
		}
		if !strings.Contains(manual, "`"+rule.Alert+"`") {
			t.Errorf("docs/deployment.md does not list %s", rule.Alert)
		}
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	group := ruleGroup{Name: "dashboard"}
	for _, query := range dashboardQueries(t) {
		group.Rules = append(group.Rules, rule{Record: "query", Expr: query})
	}
	text, err := yaml.Marshal(ruleFile{[]ruleGroup{group}})
	must(t, err)
	run(t, outside.Program(t, "promtool"), "check", "rules", "--lint=none", writeTemp(t, text))
}

var (
	selector     = regexp.MustCompile(`\b((?:hinge|process|go)_\w+)(\{[^}]*\})?`)
	labelMatcher = regexp.MustCompile(`(\w+)!?=("[^"]*")`)
)

func TestQueriesNameOnlySeriesThatAWorkerHas(t *testing.T) {
	w := startWorker(t)
	w.feed(t)
	_, page := w.get(t, "/metrics")
	queries := dashboardQueries(t)
	for _, rule := range alerts(t) {
		queries = append(queries, rule.Expr)
	}
	for _, match := range selector.FindAllStringSubmatch(strings.Join(queries, "\n"), -1) {
		series := regexp.MustCompile(`(?m)^`+match[1]+`[{ ].*`).FindAllString(page, -1)
		if len(series) == 0 {
			t.Errorf("a worker has no metric %s", match[1])
		}
		for _, label := range labelMatcher.FindAllStringSubmatch(match[2], -1) {
			hasLabel := func(line string) bool { return strings.Contains(line, label[1]+"="+label[2]) }
			if label[1] != "job" && !slices.ContainsFunc(series, hasLabel) { // Prometheus adds the job
				t.Errorf("%s has no series with %s=%s", match[1], label[1], label[2])
			}
		}
	}
}
