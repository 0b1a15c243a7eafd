package wire

import (
	"context"
	"errors"
	"io"

	"github.com/rampart/rampart/internal/capture"
)

var errTooLarge = errors.New("too large")

// A headReader stops after left bytes, until left is made negative, and remembers how reading ended.
type headReader struct {
	conn io.Reader
	left int
	err  error
}

func (h *headReader) Read(p []byte) (n int, err error) {
	switch {
	case h.left < 0:
		return h.conn.Read(p)
	case h.left == 0:
		err = errTooLarge
	default:
		n, err = h.conn.Read(p[:min(len(p), h.left)])
		h.left -= n
	}
	h.err = err
	return n, err
}

// explain tells a connection that ended in the head from bytes that are not HTTP.
func (h *headReader) explain(parseErr error) (capture.Failure, error) {
	nothingCame := h.left == maxHead
	endedOnAWholeLine := errors.Is(h.err, io.EOF) && !errors.Is(parseErr, io.ErrUnexpectedEOF)
	if h.err == nil || endedOnAWholeLine && !nothingCame {
		return capture.NotHTTP, parseErr
	}
	return capture.Dropped, h.err
}

// A meter reads one message of at most [MaxMessage] bytes, waiting its turn once the message is large.
type meter struct {
	source  io.Reader
	large   chan struct{}
	done    <-chan struct{}
	read    int
	holding bool
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > MaxMessage {
		return 0, errTooLarge
	}
	if m.read > largeMessage && !m.holding {
		select {
		case m.large <- struct{}{}:
			m.holding = true
		case <-m.done:
			return 0, context.Canceled
		}
	}
	n, err := m.source.Read(p)
	m.read += n
	return n, err
}

// reset starts the count again, for the next message.
func (m *meter) reset() {
	if m.holding {
		<-m.large
	}
	m.read, m.holding = 0, false
}
