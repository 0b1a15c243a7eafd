// Package serverlog reads a server's output, of any size, in bounded memory.
package serverlog

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
)

const (
	tailLines  = 30
	tokenLines = 5
	// A longer line is read in pieces that overlap, so that no secret is cut in two unseen.
	longestPiece = 64 << 10
	pieceOverlap = 16 << 10
	keptOfLine   = 400
)

// A Watcher keeps the last lines of an output, redacted and without colour, and notes those that hold the token.
// It is safe for concurrent use.
type Watcher struct {
	// Excuse, if set, recognises a redacted line in which the token is not the server's fault.
	Excuse func(line string) bool

	redactor secret.Redactor

	mu      sync.Mutex
	partial []byte
	log     capture.Log
}

// NewWatcher returns a watcher that keeps none of the redactor's secrets.
func NewWatcher(redactor secret.Redactor) *Watcher { return &Watcher{redactor: redactor} }

func (w *Watcher) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range bytes.Lines(p) {
		for piece := range slices.Chunk(line, longestPiece) {
			w.partial = append(w.partial, piece...)
			if piece[len(piece)-1] == '\n' {
				w.log = w.withLine(w.log, w.partial)
				w.partial = w.partial[:0]
			} else if len(w.partial) > longestPiece {
				w.log = w.withLine(w.log, w.partial)
				// The overlap is redacted first, or it could begin with half a secret.
				rest := w.redactor.Text(inert.WithoutColour(string(w.partial)))
				w.partial = append(w.partial[:0], rest[max(0, len(rest)-pieceOverlap):]...)
			}
		}
	}
	return len(p), nil
}

// Log returns what has been kept so far.
func (w *Watcher) Log() *capture.Log {
	w.mu.Lock()
	defer w.mu.Unlock()
	log := capture.Log{Tail: slices.Clone(w.log.Tail), TokenLines: slices.Clone(w.log.TokenLines)}
	log = w.withLine(log, w.partial)
	for i, line := range log.Tail {
		log.Tail[i] = secret.Scrub(w.redactor.Text(line)) // The list may have grown since.
	}
	return &log
}

func (w *Watcher) withLine(log capture.Log, raw []byte) capture.Log {
	plain := inert.WithoutColour(strings.TrimRight(string(raw), "\r\n"))
	if strings.TrimSpace(plain) == "" {
		return log
	}
	line := w.redactor.Text(plain)
	if len(log.TokenLines) < tokenLines && w.redactor.Finds(plain, secret.Token) && !w.excuses(line) {
		log.TokenLines = append(log.TokenLines, string(secret.Token)) // The rest of the line may hold anything.
	}
	log.Tail = append(log.Tail[max(0, len(log.Tail)-tailLines+1):], inert.Clip(line, keptOfLine))
	return log
}

func (w *Watcher) excuses(line string) bool {
	return strings.Contains(line, capture.QueryMark) || w.Excuse != nil && w.Excuse(line)
}
