package capture

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const secret = "s3cr3t-Qm9v7ZkP2xWd"

func TestLogWatcherFindsTheTokenAnywhere(t *testing.T) {
	for _, before := range []int{0, longestPiece - 5, 2*longestPiece - 5, 3 * longestPiece} {
		w := NewLogWatcher(Secrets{secret: Token}.Redactor())
		for piece := range slices.Chunk([]byte(strings.Repeat(".", before)+secret+" and on\r\n"), 4099) {
			_, _ = w.Write(piece)
		}
		for n := range 1000 {
			_, _ = fmt.Fprintln(w, "line", n)
		}
		log := w.Log()
		if len(log.TokenLines) == 0 || strings.Contains(fmt.Sprint(log), secret[:6]) {
			t.Errorf("after %d bytes: %q", before, log.TokenLines)
		}
		if len(log.Tail) != tailLines || log.Tail[tailLines-1] != "line 999" {
			t.Errorf("tail: %q", log.Tail)
		}
	}
}

func TestExcerptNeverShowsHalfASecret(t *testing.T) {
	r := Secrets{secret: Token}.Redactor()
	for offset := range 200 {
		if got := r.Excerpt(strings.Repeat(" ", offset)+strings.Repeat(secret, 100), 150); strings.Contains(got, secret[:2]) {
			t.Fatalf("offset %d: %q", offset, got)
		}
	}
}

func TestShortSecretsAreWholeWords(t *testing.T) {
	if got := (Secrets{"dev": Token}).Redactor().Text("Bearer dev, not device"); got != "Bearer <token>, not device" {
		t.Error(got)
	}
}
