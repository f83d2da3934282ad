package page_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestThePageShowsWordsAsText(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	w := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "publish.interval=0s", "--set", "columns.words=[text]")
	w.train("text,label\n" + strings.Repeat("win a <b>prize</b> now,<i>spam</i>\nlunch at noon now,ham\nclaim your <b>prize</b>,<i>spam</i>\nsee you at lunch,ham\n", 5))
	b.do(chromedp.Navigate(w.page))
	b.await(version + ` >= 1 && document.querySelector("#words dd")`)
	b.sees("#boundary-title", "Words that decide")
	b.sees("#words", "<i>spam</i>")
	b.sees("#words", "prize")
	b.holds(`!document.querySelector("#words i, #words b") && document.querySelector("#boundary").hidden`)
	b.photograph("words")
}
