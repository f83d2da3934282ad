package page_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestKeysAreListedSearchedAndOpened(t *testing.T) {
	t.Parallel()
	const odd = "<b>a&b #1"
	var csv strings.Builder
	csv.WriteString("machine,x,y,label\n")
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 240 {
		key, label := []string{"pump", "press", odd}[i%3], i/3%2
		x := float64(4*label) + random.NormFloat64()/4
		if key == "press" {
			label = random.IntN(2)
		}
		fmt.Fprintf(&csv, "%s,%.3f,%.3f,%d\n", key, x, random.NormFloat64(), label)
	}
	b := openBrowser(t)
	w := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "columns.key=machine", "--set", "keys.partitions=2")
	b.do(chromedp.Navigate(w.page))
	w.train(csv.String())
	b.sees("#keys-about", "3 keys, 3 with a model of their own")
	w.train(csv.String())
	b.await(`document.querySelector("#keys tbody tr")?.textContent.startsWith("press") && document.querySelectorAll("#keys a").length === 3`)

	b.do(chromedp.SendKeys(chromedp.CSS("#key-search"), "A&B"))
	b.await(`document.querySelectorAll("#keys a").length === 1`)
	b.do(chromedp.Click(chromedp.CSS("#keys a")))
	b.sees("#open-key", "Key "+odd+".")
	b.sees("#open-key", "has had 160 rows")
	b.sees("#open-key", "those of its own model")
	b.holds(`!document.querySelector("#keys-card b")`)
	b.photograph("keys")
	b.do(chromedp.Click(chromedp.CSS("#open-key a")))
	b.sees("#open-key", "those of a shared model")
	b.usePhone("keys")
}
