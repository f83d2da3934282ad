package cmd

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/hinge/hinge/cmd/internal/present"
)

// progress is a bar on stderr. It appears only on a terminal, and only once the
// work has gone on for a moment. Until the total is known it is a spinner.
// One that is logged writes lines where there is no terminal.
type progress struct {
	mu          sync.Mutex
	title       string
	done, total int64
	bar         *progressbar.ProgressBar // nil until shown
	ticks       *time.Timer              // nil when ended, or if nothing is ever shown

	logged   bool
	lastLine string    // that was logged in this phase
	lastTime time.Time // when it was
}

const (
	quietStart = 400 * time.Millisecond
	redraw     = 100 * time.Millisecond

	// Lines are spaced so as not to flood a log. A percentage ends after a hundred, but a pipe may run for days.
	percentInterval = time.Second
	pipeInterval    = 10 * time.Second
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func startProgress(title string) *progress { return (&progress{title: title}).start() }

func startLoggedProgress(title string) *progress {
	return (&progress{title: title, logged: !isTerminal(os.Stderr)}).start()
}

func (p *progress) start() *progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.logged || isTerminal(os.Stderr) {
		p.ticks = time.AfterFunc(quietStart, p.draw)
	}
	return p
}

// set records how far the work is. A total of 0 is unknown.
func (p *progress) set(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if total != p.total {
		p.erase()
	}
	p.done, p.total = done, total
}

// next starts another phase, of unknown length.
func (p *progress) next(title string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.title, p.done, p.total, p.lastLine = title, 0, 0, ""
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticks == nil {
		return
	}
	if !p.logged {
		p.drawBar()
	} else if line := p.dueLine(time.Now()); line != "" {
		note("%s", line)
	}
	p.ticks.Reset(redraw)
}

// dueLine returns the line to log, or "". A phase's first is due at once, and others only if they say something new.
func (p *progress) dueLine(now time.Time) string {
	line, interval := p.title, percentInterval
	if p.total > 0 {
		line = fmt.Sprintf("%s: %d%% of %s", p.title, 100*min(p.done, p.total)/p.total, humanize.Bytes(uint64(p.total)))
	} else if p.done > 0 {
		line, interval = fmt.Sprintf("%s: %s so far", p.title, humanize.Bytes(uint64(p.done))), pipeInterval
	}
	if line == p.lastLine || p.lastLine != "" && now.Sub(p.lastTime) < interval {
		return ""
	}
	p.lastLine, p.lastTime = line, now
	return line
}

func (p *progress) drawBar() {
	if p.bar == nil {
		total := p.total
		if total == 0 {
			total = -1
		}
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.title), progressbar.OptionSetWidth(30),
			progressbar.OptionUseANSICodes(true), progressbar.OptionSpinnerType(14), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true))
	}
	// A bar that cannot be drawn is no reason to stop.
	if p.total > 0 && p.done > 0 {
		_ = p.bar.Set64(min(p.done, p.total-1)) // a full bar would stop its clock
	} else {
		_ = p.bar.RenderBlank()
	}
}

func (p *progress) erase() {
	if p.bar != nil {
		fmt.Fprint(os.Stderr, "\r\x1b[2K")
		p.bar = nil
	}
}

// warn prints a warning above the bar.
func (p *progress) warn(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		fmt.Fprint(os.Stderr, "\r\x1b[2K")
	}
	warn(message)
}

// end removes the bar. It may be called again.
func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.ticks = nil
}

func warn(message string) { note("warning: %s", present.Text(message)) }

// note tells the user something that is not the command's result.
func note(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
