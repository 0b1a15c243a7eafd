package serverlog

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
)

const token = "s3cr3t-Qm9v7ZkP2xWd"

func TestWatcherFindsTheTokenAnywhere(t *testing.T) {
	for _, before := range []int{0, longestPiece - 5, 2*longestPiece - 5, 3 * longestPiece} {
		w := NewWatcher(secret.List{token: secret.Token}.Redactor())
		for piece := range slices.Chunk([]byte(strings.Repeat(".", before)+token+" and on\r\n"), 4099) {
			_, _ = w.Write(piece)
		}
		for n := range 1000 {
			_, _ = fmt.Fprintln(w, "line", n)
		}
		log := w.Log()
		if len(log.TokenLines) == 0 || strings.Contains(fmt.Sprint(log), token[:6]) {
			t.Errorf("after %d bytes: %q", before, log.TokenLines)
		}
		if len(log.Tail) != tailLines || log.Tail[tailLines-1] != "line 999" {
			t.Errorf("tail: %q", log.Tail)
		}
	}
}

func watch(output string) *capture.Log {
	w := NewWatcher(secret.List{token: secret.Token, "Bearer " + token: secret.Setting}.Redactor())
	w.Excuse = func(line string) bool { return strings.HasPrefix(line, "> ") }
	_, _ = io.WriteString(w, output)
	return w.Log()
}

func TestOnlyTheTokenItselfCountsAsLogged(t *testing.T) {
	for output, want := range map[string]bool{
		"send Authorization: Bearer <token>":                              false,
		"GET /mcp?access_token=" + token + "&" + capture.QueryMark + "=1": false,
		"> serve --token " + token:                                        false,
		"access_token=" + token:                                           true,
		"Authorization: Bearer " + token:                                  true,
		token[:5] + "\x1b[1m" + token[5:]:                                 true,
		strings.Repeat("> "+token+"\n", 2*tokenLines) + "got " + token:    true,
	} {
		if got := len(watch(output).TokenLines) > 0; got != want {
			t.Errorf("%q: %t", output, got)
		}
	}
}

func TestKeptLinesHaveNoColourAndNoUnlistedKey(t *testing.T) {
	log := watch("\x1b[31mError\x1b[0m: api_key=Zq81xN4pLw0Hj72KdUe5 was refused\n\x1b[0m\nMissing key: S3_API_KEY")
	if want := []string{"Error: api_key=<hidden> was refused", "Missing key: S3_API_KEY"}; !slices.Equal(log.Tail, want) {
		t.Errorf("got %q", log.Tail)
	}
}
