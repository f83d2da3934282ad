package demo

import (
	"context"
	"fmt"
	"strings"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/stage"
)

// screen writes what the demo has to say.
type screen struct {
	Options
	drawn int // lines of the last report
}

func (s *screen) introduce(at stage.Addresses) error {
	var page present.Page
	page.Line("Will this flight arrive late (1) or on time (0)? New York, June 2013.")
	page.Line("Each flight is scored as it leaves, and labelled %d flights later.", labelDelay)
	page.Line("Data: US Bureau of Transportation Statistics, via nycflights13 (CC0).")
	page.Line("")
	if s.Stay {
		if at.HTTP != "" {
			page.Row("Dashboard", at.HTTP)
		}
		page.Row("Broker", at.NATS)
		page.Line("")
	}
	return page.Print(s.Out)
}

func (s *screen) report(ctx context.Context, f *feed) error {
	m, err := f.worker.Get(ctx, 0)
	if err != nil {
		return err
	}
	summary := m.Summary()
	var page present.Page
	page.Heading("Accuracy on %s, each predicted before its label was sent", present.Of(f.judged, "flight"))
	page.Accuracy(f.share(f.right), f.share(f.majorityRight), f.share(f.repeatRight))
	page.Vectors(summary)
	summed := ""
	if len(summary.Members) > 0 {
		page.Shares(summary.Members)
		summed = " for all members"
	}
	page.Heading("Model %d: the last %s, %s, KKT gap %s",
		summary.Version, present.Of(summary.Rows, "flight"), present.Of(summary.Features, "feature"), present.Number(summary.KKTGap, 2))
	page.Line("  update time %s%s, the mean of %s (vector path %s)",
		present.Seconds(f.updateSeconds/float64(f.updates)), summed, present.Count(f.updates), simd.Path())
	if s.Stay {
		page.Heading("Still streaming. Open the dashboard, or press Ctrl-C to stop.")
	}
	var text strings.Builder
	if err := page.Print(&text); err != nil {
		return err
	}
	return s.draw(text.String())
}

// draw puts a report in the place of the last one.
func (s *screen) draw(report string) error {
	// A line that wrapped would throw the count of lines off.
	const noWrap, wrap, clearLine, clearBelow = "\x1b[?7l", "\x1b[?7h", "\x1b[K", "\x1b[J"
	if s.Live {
		up := strings.Repeat("\x1b[A", s.drawn)
		s.drawn = strings.Count(report, "\n")
		report = noWrap + "\r" + up + strings.ReplaceAll(report, "\n", clearLine+"\n") + clearBelow + wrap
	}
	_, err := fmt.Fprint(s.Out, report)
	return err
}

func (s *screen) logLine(t tally) error {
	_, err := fmt.Fprintf(s.Out, "%s: hinge %s, commonest class %s, repeat last label %s\n", present.Of(t.judged, "flight"),
		present.Percent(t.share(t.right)), present.Percent(t.share(t.majorityRight)), present.Percent(t.share(t.repeatRight)))
	return err
}

func (s *screen) conclude() error {
	_, err := fmt.Fprintln(s.Out, "\nTry your data: hinge backtest FILE --set pool=auto --set columns.label=NAME")
	return err
}
