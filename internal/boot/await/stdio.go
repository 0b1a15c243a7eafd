package await

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/discover"
)

const (
	stdioID      = "rampart-stdio-check"
	stdioRequest = `{"jsonrpc":"2.0","id":"` + stdioID + `","method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"rampart","version":"1"}}}` + "\n"

	// A server that opens a port this quickly is never asked on stdin.
	askAfter = 300 * time.Millisecond
	// After that long stdin ends, as it does at once under `docker run -d`.
	hangUpAfter = 2 * time.Second
	// How long a server has to open a port as well, once it has answered on stdio or announced it.
	answerGrace, bannerGrace = 2 * time.Second, 3 * time.Second
)

var announcesStdio = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(on|over|via|transport)\W+stdio\b|\bstdio (mode|transport)\b`)
})

// A StdioCheck finds out whether a server speaks MCP on its standard streams, by asking it there.
type StdioCheck struct {
	// BelieveLog lets a last line such as "running on stdio" stand in for an answer.
	BelieveLog bool
	// KeepOpen is for a server that exits when its input ends.
	KeepOpen bool
	// Quick shortens the wait for a port after an answer, to half the time that the answer took.
	Quick bool

	stdin         io.WriteCloser
	started       time.Time
	asked, hungUp bool

	mu                  sync.Mutex
	answered, announced time.Time
}

// Begin starts the check, once the server has been started.
func (c *StdioCheck) Begin(stdin io.WriteCloser) { c.stdin, c.started = stdin, time.Now() }

// Write reads the server's output.
func (c *StdioCheck) Write(p []byte) (int, error) {
	const longestBanner = 2 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answered.IsZero() && bytes.Contains(p, []byte(stdioID)) && !bytes.Contains(p, []byte("initialize")) &&
		(bytes.Contains(p, []byte(`"result"`)) || bytes.Contains(p, []byte(`"error"`))) {
		c.answered = time.Now()
	}
	c.announced = time.Time{}
	if c.BelieveLog && len(p) < longestBanner && announcesStdio().Match(p) {
		c.announced = time.Now()
	}
	return len(p), nil
}

// found moves the check on, and reports whether the server had by then shown that it serves stdio and nothing else.
func (c *StdioCheck) found(now time.Time, listening bool) bool {
	if c == nil {
		return false
	}
	switch age := now.Sub(c.started); {
	case !c.asked && age > askAfter && (!listening || age > hangUpAfter/2):
		c.asked = true
		_, _ = io.WriteString(c.stdin, stdioRequest) // A server that has closed its stdin is no stdio server.
	case !c.hungUp && !c.KeepOpen && age > hangUpAfter && !listening && !c.WasAnswered():
		c.hungUp = true
		c.stdin.Close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	overdue := func(since time.Time, grace time.Duration) bool { return !since.IsZero() && now.Sub(since) > grace }
	grace := answerGrace
	if c.Quick {
		grace = min(grace, c.answered.Sub(c.started)/2)
	}
	return overdue(c.answered, grace) || overdue(c.announced, bannerGrace) && !listening
}

// WasAnswered reports whether the server has answered on stdio.
func (c *StdioCheck) WasAnswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.answered.IsZero()
}

// EndedServer recognises an HTTP server that was still starting when the check closed its input, and exited for that.
// It may have answered some probes on its way out.
func (c *StdioCheck) EndedServer(seen Observation, output string) bool {
	if seen.Exit == nil || seen.Exit.Code != 0 || !c.hungUp || c.WasAnswered() {
		return false
	}
	return strings.Contains(output, "stdin") || len(discover.Announcements(output)) > 0
}
