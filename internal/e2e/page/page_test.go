package page_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const (
	markup   = "<b>x</b>"
	noMarkup = `!document.querySelector("b, i")`
	greyed   = `getComputedStyle(document.querySelector("main")).filter === "grayscale(1)"`
	hasCurve = `document.querySelector("#history .accuracy")?.points.length > 2`
	// The first 60 models come in a burst, and the rest at a walk.
	evenCurve = `[...document.querySelector("#history .accuracy").points].filter((p) => p.x < 30).length < 12`
	version   = `Number(document.querySelector("#tiles").textContent.match(/version (\d+)/)?.[1])`
)

func TestTheDemoIsLive(t *testing.T) {
	b := openBrowser(t)
	demo := start(t, "demo", "--stay")
	b.do(chromedp.Navigate(demo.page))

	b.await("window.first = " + version)
	b.await(version + " > window.first")
	b.await(version + " > 70")
	b.await(hasCurve + " && " + evenCurve)
	b.await(`["#boundary .edge", "#boundary .vector", "#margins .bar", "#regions .region"].every((s) => document.querySelector(s))`)
	b.await(`/Learning[1-9]/.test(document.querySelector("#tiles").textContent)`)
	b.sees("#columns", "dep_delay")
	b.do(chromedp.Click(chromedp.CSS("#history")))
	b.sees("#history-readout", "Version")

	// The demo's labels are numbers, so this one comes back as the cause of a reject.
	demo.train("id,month,day,sched_dep_time,sched_arr_time,carrier,origin,dest,distance,dep_delay,label\n" +
		"0,6,1,500,640,US,EWR,CLT,529,-9," + markup + "\n")
	b.sees("#rejects", markup)
	b.await(noMarkup)
	b.await(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`)
	b.photograph("wide")
	b.usePhone("demo")
}

// disc is a CSV file whose label is markup inside a circle. So is a column's name.
func disc(rows int) string {
	var csv strings.Builder
	csv.WriteString("<i>a</i>,b,label\n")
	for i := range rows {
		radius, label := 1+math.Sin(float64(i*i)), "plain"
		if radius < 1 {
			label = markup
		}
		fmt.Fprintf(&csv, "%.3f,%.3f,%s\n", radius*math.Cos(float64(i)), radius*math.Sin(float64(i)), label)
	}
	return csv.String()
}

func TestAStageFromStartToStop(t *testing.T) {
	b := openBrowser(t)
	trainer := start(t, "run", "--set", "nats.store="+t.TempDir())
	b.do(chromedp.Navigate(trainer.page))
	b.sees("#detail", "No labelled row")
	b.photograph("empty")

	trainer.train("<i>a</i>,b,label\n2,2,plain\n3,2,plain\n")
	b.sees("#detail", "class")
	b.sees("#headline", "No model yet")

	for published := range 4 {
		trainer.train(disc(250))
		b.await(fmt.Sprint(version, " > ", published))
	}
	b.sees("#headline", "The model is healthy")
	b.await(`["weights", "members", "shadows", "relevance"].every((id) => !document.getElementById(id).checkVisibility())`)

	// Workers that start now have seen none of that, and must show it all the same.
	var other worker
	for _, roles := range []string{"[train, score]", "[train]", "[score]"} {
		other = start(t, "run", "--set", "nats.url="+trainer.broker, "--set", "roles="+roles)
		b.do(chromedp.Navigate(other.page))
		b.sees("#headline", "The model is healthy")
		b.await(hasCurve)
		b.sees("#classes", markup)
		b.sees("#boundary-key", markup)
		b.sees("#boundary", "<i>a</i>")
		b.sees("#columns", "<i>a</i>")
		b.await(noMarkup)
	}

	trainer.run("model", "pin", b.eval(version+".toString()"))
	b.sees("#notes", "is pinned")
	b.photograph("pinned")

	b.sees("#tiles", "Lag0 messagestrain 0, score 0")
	b.holds("!(" + greyed + ")")

	// What comes after a reset must not be judged by what came before.
	trainer.run("reset")
	b.await(`!document.querySelector("#history svg")`)

	must(t, trainer.process.Kill()) // and its embedded broker with it
	b.sees("#headline", "This worker is not ready")
	b.looksStopped("not ready")
}

func (b browser) looksStopped(role string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector("#role").textContent === %q`, role))
	b.sees("#tiles", "Lagunknown train and score")
	b.holds(greyed)
}

func TestNoTrainerAndThenNoWorker(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	scorer := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "roles=[score]")
	b.do(chromedp.Navigate(scorer.page))
	b.sees("#role", "scoring")
	b.sees("#tiles", "Lagunknown train unknown, score 0")
	b.photograph("no-trainer")

	must(t, scorer.process.Kill())
	b.sees("#headline", "The worker is unreachable")
	b.sees("#spoken-verdict", "Failing: The worker is unreachable")
	b.looksStopped("not answering")
	b.photograph("unreachable")
	b.usePhone("unreachable")
}
