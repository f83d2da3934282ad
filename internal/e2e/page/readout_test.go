package page_test

import (
	"fmt"
	"regexp"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// charts are in the order of the Tab key, with what they read in a stage of letters.
var charts = []struct{ id, first, leftOfIt, tapped string }{
	{"history", `^Version 3, at .*: model \d+\.\d%, commonest class`, `^Version 2, `, `^Version \d, `},
	{"boundary", `^across [\d.]+, up [\d.]+: `, `^across `, `^across `},
	{"weights", `^Version 3, at .*: narrow \d+\.\d%, wide \d+\.\d%`, `^Version 2, `, `^Version \d, `},
	{"margins", `^From 1 to 1.25: \d+ rows .* on the margin or beyond`, `^From 0.75 to 1: .* inside the margin`, `^From .* rows?`},
}

// readout checks what a chart reads, and that a screen reader is told the same.
func (b browser) readout(id, pattern string) string {
	b.t.Helper()
	text, spoken := b.text("#"+id+"-readout"), b.text("#spoken-readout[role=status]")
	if !regexp.MustCompile(pattern).MatchString(text) || spoken != text {
		b.t.Errorf("%s reads %q and says %q; want %s", id, text, spoken, pattern)
	}
	return text
}

func (b browser) readsByKeyboard(publish func()) {
	b.t.Helper()
	b.holds(fmt.Sprint(`document.querySelectorAll(".chart").length === `, len(charts)))
	for _, chart := range charts {
		for tabs := 0; b.eval("document.activeElement.id") != chart.id; tabs++ {
			if tabs > 12 {
				b.t.Fatalf("the Tab key does not reach %s", chart.id)
			}
			b.do(chromedp.KeyEvent(kb.Tab))
		}
		b.holds(`getComputedStyle(document.activeElement).outlineStyle === "solid" && (document.activeElement.ariaLabel || document.activeElement.ariaLabelledByElements[0].textContent)`)
		b.do(chromedp.KeyEvent(kb.ArrowLeft))
		first := b.readout(chart.id, chart.first)
		b.do(chromedp.KeyEvent(kb.ArrowLeft))
		if b.readout(chart.id, chart.leftOfIt) == first {
			b.t.Errorf("%s stays at %q", chart.id, first)
		}
	}

	b.do(chromedp.Focus(chromedp.CSS("#boundary")), chromedp.KeyEvent(kb.Home+kb.PageDown))
	corner := b.readout("boundary", `^across -?[01][.\d]*, up -?[01][.\d]*: `)

	publish()
	b.holds(`document.activeElement.id === "boundary" && document.querySelectorAll(".cursor > *").length === 4`)
	b.sees("#history-readout", "Version 2, ")
	b.sees("#margins-readout", "From 0.75 to 1: ")
	if spoken := b.text("#spoken-readout"); spoken != corner {
		b.t.Errorf("a refresh said %q", spoken)
	}
	b.do(chromedp.Focus(chromedp.CSS("#history")), chromedp.KeyEvent(kb.End))
	b.readout("history", "^Version 4, ")
	for _, chart := range charts {
		b.do(chromedp.Focus(chromedp.CSS("#"+chart.id)), chromedp.KeyEvent(kb.Escape))
	}
	b.holds(`!document.querySelector(".cursor > *")`)
}

func (b browser) readsByTouch() {
	b.t.Helper()
	tapped := map[string]string{}
	for _, chart := range charts {
		b.do(chromedp.Tap(chromedp.CSS("#" + chart.id)))
		b.await(fmt.Sprintf(`document.querySelector("#%s .cursor > *")`, chart.id))
		tapped[chart.id] = b.readout(chart.id, chart.tapped)
	}
	b.awaitRefresh()
	for id, want := range tapped {
		// The boundary may still be redrawn for the last model, with other axes.
		if got := b.text("#" + id + "-readout"); got != want && id != "boundary" {
			b.t.Errorf("after a refresh %s reads %q, want %q", id, got, want)
		}
	}
	b.holds(`document.querySelectorAll(".cursor > *").length === 4`)
	b.photograph("tapped")

	// The readout agrees with the name under the finger.
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](`{
		const name = [...document.querySelectorAll(".area-name")].find((name) => name.textContent === "M");
		name.scrollIntoView({ block: "center" });
		const { x, y, width, height } = name.getBoundingClientRect();
		[x + width / 2, y + height / 2];
	}`))
	must(b.t, err)
	b.do(chromedp.TapXY(at[0], at[1]))
	b.sees("#boundary-readout", "class M, ")
}
