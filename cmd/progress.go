package cmd

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/hinge/hinge/cmd/internal/present"
)

// progress is a bar on stderr. It appears only on a terminal, and only once the
// work has gone on for a moment. Until the total is known it is a spinner.
type progress struct {
	mu          sync.Mutex
	title       string
	done, total int64
	bar         *progressbar.ProgressBar // nil until shown
	ticks       *time.Timer              // nil when ended, or not on a terminal
}

const (
	quietStart = 400 * time.Millisecond
	redraw     = 100 * time.Millisecond
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func startProgress(title string) *progress {
	p := &progress{title: title}
	p.mu.Lock()
	defer p.mu.Unlock()
	if isTerminal(os.Stderr) {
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
	p.title, p.done, p.total = title, 0, 0
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticks == nil {
		return
	}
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
	p.ticks.Reset(redraw)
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
