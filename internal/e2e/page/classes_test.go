package page_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// letters is a CSV file with ten rows for each of 26 classes, which lie on a grid. Those of Q are scattered over it.
func letters(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var csv strings.Builder
	csv.WriteString("across,up,label\n")
	for i := range 260 {
		class, spread := i%26, 0.1
		if 'A'+class == 'Q' {
			spread = 1
		}
		fmt.Fprintf(&csv, "%.3f,%.3f,%c\n", float64(class%6)+spread*random.NormFloat64(), float64(class/6)+spread*random.NormFloat64(), 'A'+class)
	}
	return csv.String()
}

// One stage serves all of these, as a pool of many classes has every chart.
func TestManyClassesByKeyboardAndTouch(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	trainer := start(t, "run", "--set", "nats.store="+t.TempDir(), "--set", "publish.interval=0s", "--set", "solver.c=10",
		"--set", "pool=[{name: narrow, kernel: {gamma: 4}}, {name: wide, kernel: {gamma: 2}}]")
	b.do(chromedp.Navigate(trainer.page))
	published := 0
	publish := func() {
		trainer.train(letters(uint64(published)))
		published++
		b.await(fmt.Sprint(version, " >= ", published))
	}
	for range 3 {
		publish()
	}
	b.showsManyClasses(3 * 260)
	b.readsByKeyboard(publish)
	b.photograph("letters")
	b.usePhone("letters")
	b.readsByTouch()
}

func (b browser) showsManyClasses(rows int) {
	b.t.Helper()
	b.holds(`new Set([...document.querySelectorAll("#boundary .area-name")].map((name) => name.textContent)).size >= 25`)
	b.holds(`[...document.querySelectorAll("#boundary .area-name")].every((name) =>
		document.querySelectorAll("#boundary .edge")[name.textContent.charCodeAt(0) - 65]
			.isPointInFill({x: name.getAttribute("x"), y: name.getAttribute("y")}))`)

	counted, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](
		`fetch("state.json").then((r) => r.json()).then((s) => s.model.margins.counts.reduce((a, b) => a + b))`, chromedp.EvalAwaitPromise))
	if err != nil || counted != rows {
		b.t.Errorf("the margins count %d of %d rows: %v", counted, rows, err)
	}
	b.holds(`[...document.querySelectorAll("#regions strong")].reduce((sum, n) => sum + Number(n.textContent), 0) ===
		parseInt(document.querySelector("#regions-about").textContent)`)

	const classes = `[...document.querySelectorAll("#classes tbody tr")]`
	b.holds(classes + `.length === 26 && ` + classes + `[0].cells[0].textContent === "Q"`)
	b.holds(classes + `.map((row) => parseFloat(row.cells[3].textContent)).every((recall, i, all) => i === 0 || recall >= all[i - 1])`)
	b.holds(classes + `.every((row) => row.getBoundingClientRect().bottom <= row.closest(".card").getBoundingClientRect().bottom)`)
}
