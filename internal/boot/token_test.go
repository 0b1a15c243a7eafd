package boot

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
)

func TestWhereTheTokenGoes(t *testing.T) {
	for _, c := range []struct{ run, credential, launched, empty string }{
		{`serve --token {token} -v`, "R", `serve --token R -v`, `serve --token "" -v`},
		{`serve --token={token}`, "R", `serve --token=R`, `serve --token=""`},
		{`serve -t{token}`, "R", `serve -tR`, `serve -t""`},
		{`KEY=sk-live_{token}_v2 serve`, "sk-live_R_v2", `KEY=sk-live_R_v2 serve`, `KEY="" serve`},
		{`serve '{"x-key":"{token}"}'`, "R", `serve '{"x-key":"R"}'`, `serve '{"x-key":""}'`},
		{`serve "it's \" Bearer {token}" {token}`, "R", `serve "it's \" Bearer R" R`, `serve "it's \" Bearer " ""`},
	} {
		target := Target{Run: c.run}
		token := generateToken(target)
		short := strings.NewReplacer(token.random, "R").Replace
		got := []string{short(token.credential), short(token.launchWith(target).run), trialLaunch(target, capture.EmptyToken).run}
		if want := []string{c.credential, c.launched, c.empty}; !slices.Equal(got, want) || len(token.random) < 32 {
			t.Errorf("%s: got %q, want %q", c.run, got, want)
		}
	}
	if generateToken(Target{Run: "serve {port}"}).made() {
		t.Error("a token was invented with no place for it")
	}
}
