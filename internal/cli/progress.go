package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/inert"
)

const eraseLine = "\r\x1b[K"

// progress says what a scan is waiting for. On a terminal, a line below the steps counts the seconds.
type progress struct {
	out      io.Writer
	terminal bool

	mu     sync.Mutex
	since  time.Time
	ticker *time.Timer
}

func (a *app) newProgress() *progress {
	return &progress{out: a.Stderr, terminal: a.isTerminal(a.Stderr)}
}

// Step prints one line.
func (p *progress) Step(text string) {
	p.print(inert.Lines(text))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since = time.Now()
	if p.terminal && p.ticker == nil {
		p.ticker = time.AfterFunc(time.Second, p.tick)
	}
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		_, _ = fmt.Fprintf(p.out, "%s  %s", eraseLine, time.Since(p.since).Truncate(time.Second))
		p.ticker.Reset(time.Second)
	}
}

func (p *progress) print(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		line = eraseLine + line
	}
	_, _ = fmt.Fprintln(p.out, line)
}

// clear ends the count, before the report is printed.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ticker != nil {
		p.ticker.Stop()
		p.ticker = nil
		_, _ = io.WriteString(p.out, eraseLine)
	}
}

// Log shows a build's output under its title.
func (p *progress) Log(title string) io.WriteCloser {
	p.Step(title)
	return inert.NewLineWriter(func(line string) { p.print("  | " + line) })
}
