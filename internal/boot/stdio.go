package boot

import (
	"bytes"
	"io"
	"regexp"
	"sync"
	"time"
)

const (
	stdioID      = "rampart-stdio-check"
	stdioRequest = `{"jsonrpc":"2.0","id":"` + stdioID + `","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"rampart","version":"1"}}}` + "\n"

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

// A stdioCheck finds out whether a server speaks MCP on its standard streams, by asking it there.
type stdioCheck struct {
	// believeLog lets a last line such as "running on stdio" stand in for an answer.
	believeLog bool
	// keepOpen is for a server that exits when its input ends.
	keepOpen bool

	stdin         io.WriteCloser
	started       time.Time
	asked, hungUp bool

	mu                  sync.Mutex
	answered, announced time.Time
}

func (c *stdioCheck) begin(stdin io.WriteCloser) { c.stdin, c.started = stdin, time.Now() }

// Write reads the server's output.
func (c *stdioCheck) Write(p []byte) (int, error) {
	const longestBanner = 2 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answered.IsZero() && bytes.Contains(p, []byte(stdioID)) && !bytes.Contains(p, []byte("initialize")) &&
		(bytes.Contains(p, []byte(`"result"`)) || bytes.Contains(p, []byte(`"error"`))) {
		c.answered = time.Now()
	}
	c.announced = time.Time{}
	if c.believeLog && len(p) < longestBanner && announcesStdio().Match(p) {
		c.announced = time.Now()
	}
	return len(p), nil
}

// found moves the check on, and reports whether the server had by then shown that it serves stdio and nothing else.
func (c *stdioCheck) found(now time.Time, listening bool) bool {
	if c == nil {
		return false
	}
	switch age := now.Sub(c.started); {
	case !c.asked && age > askAfter && (!listening || age > hangUpAfter/2):
		c.asked = true
		_, _ = io.WriteString(c.stdin, stdioRequest) // A server that has closed its stdin is no stdio server.
	case !c.hungUp && !c.keepOpen && age > hangUpAfter && !listening && !c.wasAnswered():
		c.hungUp = true
		c.stdin.Close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	overdue := func(since time.Time, grace time.Duration) bool { return !since.IsZero() && now.Sub(since) > grace }
	return overdue(c.answered, answerGrace) || overdue(c.announced, bannerGrace) && !listening
}

func (c *stdioCheck) wasAnswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.answered.IsZero()
}
