package page_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// slope is a CSV file whose label follows its first column, whose name is markup. The others are noise.
func slope(seed uint64, sign float64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var csv strings.Builder
	csv.WriteString("<i>a</i>,b,c,label\n")
	for range 200 {
		a, label := random.NormFloat64(), "plain"
		if sign*a+random.NormFloat64()/4 > 0 {
			label = markup
		}
		fmt.Fprintf(&csv, "%.3f,%.3f,%.3f,%s\n", a, random.NormFloat64(), random.NormFloat64(), label)
	}
	return csv.String()
}

func TestAPoolAndItsShadows(t *testing.T) {
	b := openBrowser(t)
	trainer := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "publish.interval=0s", "--set", `pool=[
		{name: quick, window: {size: 20}, kernel: {gamma: auto*4}},
		{name: steady, relevance: true},
		{name: blind, shadow: true, columns: {features: [b, c]}},
		{name: agile, shadow: true, window: {size: 100}, kernel: linear}]`)
	b.do(chromedp.Navigate(trainer.page))
	b.sees("#shadows", "Too early to tell")
	for i, sign := range []float64{1, 1, 1, 1, -1, -1, -1} {
		trainer.train(slope(uint64(i), sign))
		b.await(fmt.Sprint(version, " > ", i))
		if i == 3 {
			b.sees("#boundary-about", "its member steady")
			b.sees("#regions-about", "in the member steady.")
			b.await(`document.querySelector("#relevance .region").textContent.startsWith("<i>a</i>")`)
			b.sees("#shadows", "blind: Worse, by more than chance")
		}
	}

	// A worker that starts now, with no pool in its config, has seen none of that.
	other := start(t, "run", "--set", "nats.url="+trainer.broker, "--set", "roles=[score]")
	b.do(chromedp.Navigate(other.page))
	b.await(`[...document.querySelectorAll("#weights .band")].map((band) => band.points.length).join() === "14,14"`)
	b.sees("#hints", "The shortest window has taken over since")
	b.sees("#boundary-about", "its member quick")
	b.sees("#members", "window.size=20")
	b.sees("#shadows", "agile: No clear difference") // it gained in one streak, just after the change
	b.sees("#shadows", "On the same 1,200 rows")
	b.await(noMarkup)
	b.photograph("pool-wide")
	b.do(chromedp.Click(chromedp.CSS("#weights")))
	b.sees("#weights-readout", "Version 4")
	b.usePhone("pool")
}

func TestAShadowBesideASingleModel(t *testing.T) {
	b := openBrowser(t)
	trainer := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "kernel.gamma=1e4", "--set", "pool=[{name: trial, shadow: true, kernel: linear}]")
	b.do(chromedp.Navigate(trainer.page))
	for i := range 2 {
		trainer.train(slope(uint64(i), 1))
		b.await(fmt.Sprint(version, " > ", i))
	}
	b.sees("#shadows", "trial: Better, by more than chance")
	b.sees("#shadows-card", "remove its shadow: true")
	b.sees("#notes", "See trial under Shadows")
	b.await(`["weights", "members", "relevance"].every((id) => !document.getElementById(id).checkVisibility())`)
	b.photograph("shadow")
}
