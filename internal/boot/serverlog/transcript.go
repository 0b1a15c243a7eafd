package serverlog

import (
	"bytes"
	"sync"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
)

// keptOfOutput is how much a transcript keeps of each end. It holds any help page.
const keptOfOutput = 64 << 10

// A Transcript keeps the beginning and the end of a server's output, to be read for settings and addresses.
// It is safe for concurrent use.
type Transcript struct {
	Redactor secret.Redactor

	mu         sync.Mutex
	head, tail []byte
	hasGap     bool
}

// Write takes everything.
func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	room := min(keptOfOutput-len(t.head), len(p))
	t.head, t.tail = append(t.head, p[:room]...), append(t.tail, p[room:]...)
	if len(t.tail) > 2*keptOfOutput {
		t.tail, t.hasGap = append(t.tail[:0], t.tail[len(t.tail)-keptOfOutput:]...), true
	}
	return len(p), nil
}

// Text is redacted and without colour. The lines that the gap cuts are left out, since they may hold half a secret.
func (t *Transcript) Text() string {
	t.mu.Lock()
	head, tail := t.head, t.tail
	if t.hasGap {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	text := string(head) + string(tail)
	t.mu.Unlock()
	return t.Redactor.Text(inert.WithoutColour(text))
}

// IsFull reports whether some of the output has had to be dropped.
func (t *Transcript) IsFull() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.hasGap
}
