package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestThePageSpeaksOfEachTask(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	for task, title := range map[string]string{"detect": "Share flagged over time", "regress": "Mean error over time"} {
		w := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "publish.interval=0s", "--set", "pool=auto", "--set", "task="+task)
		for seed := range uint64(3) {
			w.train(strings.NewReplacer("plain", "0.5", markup, "7").Replace(slope(seed, 1)))
		}
		b.do(chromedp.Navigate(w.page))
		b.await(fmt.Sprint(version, ` >= 1 && document.querySelector("#boundary svg") && document.querySelector("#margins svg")`))
		b.sees("#history-title", title)
		b.holds(`!/accura|class|margin|NaN|undefined/i.test(document.body.innerText)`)
		b.photograph(task)
	}
}
