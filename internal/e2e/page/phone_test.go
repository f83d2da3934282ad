package page_test

import (
	_ "embed"
	"fmt"

	"github.com/chromedp/chromedp"
)

//go:embed testdata/faults.js
var faults string

// setDark turns the page's rules for the dark scheme on or off.
const setDark = `(window.darkRules ??= [...document.styleSheets[0].cssRules].find((r) => r.conditionText?.includes("dark"))).media.mediaText = %q`

// usePhone narrows the page to a small touch screen, and checks that it can be read there in light and dark.
func (b browser) usePhone(name string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateTouch))
	b.await(`innerWidth === 360 && [...document.querySelectorAll(".chart > svg")].every((s) => s.clientWidth === s.parentNode.clientWidth)`)
	b.holds(verdictIsFirst)
	for _, scheme := range []struct{ name, media string }{{"dark", "all"}, {"light", "not all"}} {
		b.eval(fmt.Sprintf(setDark, scheme.media))
		if found := b.eval(faults); found != "" {
			b.t.Errorf("on a phone, in the %s scheme:\n%s", scheme.name, found)
		}
		b.photograph(name + "-phone-" + scheme.name)
	}
}
