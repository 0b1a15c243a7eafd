package capture

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

const (
	tailLines  = 30
	tokenLines = 5
	// A longer line is read in pieces that overlap, so that no secret is cut in two unseen.
	longestPiece = 64 << 10
	pieceOverlap = 16 << 10
	keptOfLine   = 400
)

// A LogWatcher reads a server's or a build's output of any size in bounded memory.
// It keeps the last lines and those that hold the token, redacted. It is safe for concurrent use.
type LogWatcher struct {
	redactor Redactor

	mu      sync.Mutex
	partial []byte
	log     Log
}

// NewLogWatcher returns a watcher that keeps none of the redactor's secrets.
func NewLogWatcher(redactor Redactor) *LogWatcher { return &LogWatcher{redactor: redactor} }

func (w *LogWatcher) Write(p []byte) (int, error) {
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
				rest := w.redactor.Text(string(w.partial))
				w.partial = append(w.partial[:0], rest[max(0, len(rest)-pieceOverlap):]...)
			}
		}
	}
	return len(p), nil
}

// Log returns what has been kept so far.
func (w *LogWatcher) Log() *Log {
	w.mu.Lock()
	defer w.mu.Unlock()
	log := w.withLine(Log{slices.Clone(w.log.Tail), slices.Clone(w.log.TokenLines)}, w.partial)
	return &log
}

func (w *LogWatcher) withLine(log Log, raw []byte) Log {
	line := w.redactor.Text(strings.TrimRight(string(raw), "\r\n"))
	if strings.TrimSpace(line) == "" {
		return log
	}
	if at := strings.Index(line, string(Token)); at >= 0 && len(log.TokenLines) < tokenLines && !fromQueryProbe(line) {
		log.TokenLines = append(log.TokenLines, Clip(line[max(0, at-keptOfLine/2):], keptOfLine))
	}
	log.Tail = append(log.Tail[max(0, len(log.Tail)-tailLines+1):], Clip(line, keptOfLine))
	return log
}

func fromQueryProbe(line string) bool {
	return strings.Contains(line, QueryMark) || strings.Contains(line, "access_token="+string(Token))
}

// Clip returns at most limit bytes of text, as valid UTF-8, with "…" where it was cut.
func Clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
