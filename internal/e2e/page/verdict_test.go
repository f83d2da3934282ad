package page_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const verdictIsFirst = `document.body.firstElementChild.id === "verdict" && [...document.querySelectorAll("header, main")].every((e) =>
	e.hidden || e.getBoundingClientRect().top >= document.querySelector("#verdict").getBoundingClientRect().bottom)`

type finding struct {
	Level    string `json:"level"`
	Headline string `json:"headline"`
	Detail   string `json:"detail"`
}

// withFindings serves a worker's page under a path, with other findings: no one stage has ten at once.
func withFindings(t *testing.T, w worker, findings func() []finding) string {
	target, err := url.Parse(w.page)
	must(t, err)
	proxy, mux := httputil.NewSingleHostReverseProxy(target), http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/state.json", func(out http.ResponseWriter, r *http.Request) {
		answer, state := httptest.NewRecorder(), map[string]any{}
		proxy.ServeHTTP(answer, r)
		_ = json.Unmarshal(answer.Body.Bytes(), &state) // fails only as the test ends
		state["findings"] = findings()
		_ = json.NewEncoder(out).Encode(state)
	})
	server := httptest.NewServer(http.StripPrefix("/hinge", mux))
	t.Cleanup(server.Close)
	return server.URL + "/hinge/"
}

func TestTenFindings(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	var asked atomic.Int64
	var recovered atomic.Bool
	b.do(chromedp.Navigate(withFindings(t, start(t, "run", "--set", "nats.store="+t.TempDir()), func() (all []finding) {
		n := asked.Add(1)
		for i, level := range []string{"bad", "warn", "warn", "warn", "warn", "warn", "wait", "good", "note", "note"} {
			all = append(all, finding{level, fmt.Sprintf("Column %c has drifted for %d s", 'a'+i, n), fmt.Sprintf(
				"Since 12:00:00, %d rows have had the value it`s %s. The model has not been trained on any such rows, and may be wrong on them. "+
					"Run `hinge model pin 412 --set nats.url=nats://a-broker-with-a-long-name.example.com:4222`, and then `hinge acknowledge`.", n, markup)})
		}
		if recovered.Load() {
			return all[1:]
		}
		return all
	})))
	b.sees("#spoken-verdict[role=status]", "Failing: Column a has drifted")
	b.holds(verdictIsFirst + " && " + noMarkup)
	b.holds(`[...document.querySelectorAll(".level")].map((l) => l.textContent).join() === "Failing,Warning,Warning,Warning,Warning,Warning,Unknown,OK,Note,Note"`)
	b.holds(`[...document.querySelectorAll("#detail code")].map((c) => c.textContent.slice(0, 17)).join() === "hinge model pin 4,hinge acknowledge"`)

	// The third of the others starts closed. Opened, it stays so and keeps the focus, and a selected command stays selected.
	const third = `document.activeElement.textContent.includes("Column d") && document.activeElement.parentNode.open`
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + " "))
	b.holds(third)
	b.eval(`getSelection().selectAllChildren(document.querySelector("#detail code:last-of-type")), ""`)
	spoken, shown := b.text("#spoken-verdict"), b.text("#headline")
	b.await(fmt.Sprintf(`document.querySelector("#headline").textContent !== %q`, shown))
	b.holds(`getSelection().toString() === "hinge acknowledge"`)
	if again := b.text("#spoken-verdict"); again != spoken {
		t.Errorf("the same verdict was announced again, as %q", again)
	}
	b.photograph("findings")

	recovered.Store(true)
	b.sees("#spoken-verdict", "Warning: Column b has drifted")
	b.holds(third)
	b.usePhone("findings")
}
