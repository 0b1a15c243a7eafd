package serverlog

import (
	"io"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/secret"
)

func TestATranscriptKeepsBothEndsAndNoPartOfASecret(t *testing.T) {
	const password = "SECRET-SECRET-SECRET"
	output := &Transcript{Redactor: secret.List{password: secret.Setting}.Redactor()}
	_, _ = io.WriteString(output, "\x1b[31mfirst\x1b[0m\n")
	for range 100_000 {
		_, _ = io.WriteString(output, password+"\n")
	}
	_, _ = io.WriteString(output, "last")
	text := output.Text()
	hasBothEnds := strings.HasPrefix(text, "first\n") && strings.HasSuffix(text, "\nlast")
	if !hasBothEnds || !output.IsFull() || strings.ContainsAny(text, "SECRT") || len(text) > 3*keptOfOutput {
		t.Errorf("%d bytes, from %q to %q", len(text), text[:30], text[len(text)-30:])
	}
}
