package boot

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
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

func TestSecretSettings(t *testing.T) {
	got := secretSettings(Target{
		Env: []Variable{
			{Name: "API_KEY", Value: "secret-1"}, {Name: "DATABASE_URL", Value: "postgres://app:secret-2@db/app"},
			{Name: "TRANSPORT", Value: "streamable-http"}, {Name: "TOKEN_FILE", Value: "/run/token"}, {Name: "KEY", Value: "dummy"}, {Name: "TOKEN", Value: "sk_{token}"},
		},
		BuildArgs: []Variable{{Name: "npm_token", Value: "secret-3"}},
		Args:      []string{"--api-key", "secret-4", "--password=secret-5", "--no-token", "--transport", "streamable-http"},
		Run:       `echo token required; GH_PAT='secret-6' serve --token "$FROM_THE_ENVIRONMENT"`,
	})
	slices.Sort(got)
	if want := []string{"secret-1", "secret-2", "secret-3", "secret-4", "secret-5", "secret-6"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASettingThatHoldsTheTokenDoesNotHideItsLeak(t *testing.T) {
	env := []Variable{{Name: "AUTH_TOKEN", Value: "Bearer the-real-token,another-secret"}}
	s := newScanner(Job{Target: Target{Env: env}, Plan: probe.Plan{Token: "the-real-token"}})
	if got := s.redactor.Text(env[0].Value); got != "Bearer <token><secret>" {
		t.Errorf("got %s", got)
	}
}

func TestABuildsLongLinesAreCutWithoutHalfASecret(t *testing.T) {
	const secret = "SECRET-SECRET-SECRET"
	redactor := capture.Secrets{secret: capture.Token}.Redactor()
	for _, before := range []int{0, 2<<10 - 5, 64<<10 - 5, 1 << 20} {
		var out bytes.Buffer
		copyRedacted(&out, strings.NewReader(strings.Repeat(".", before)+secret+"\nnext"), redactor)
		if text := out.String(); strings.Contains(text, "S") || !strings.HasSuffix(text, "\nnext\n") || len(text) > 3<<10 {
			t.Errorf("after %d bytes: %d bytes that end in %q", before, len(text), text[max(0, len(text)-40):])
		}
	}
}

func TestUsesContext(t *testing.T) {
	for dockerfile, want := range map[string]bool{
		"FROM a\nCOPY . .": true,
		"from a\r\ncopy --chown=1 \\\r\n # why\r\n src /app\r\n": true,
		`COPY ["src", "/app"]`:                                       true,
		"RUN --mount=type=bind,target=. go build":                    true,
		"RUN --mount=target=. go build":                              true,
		"RUN --mount=type=cache,target=/c npm i -g server\n# COPY .": false,
		"COPY --from=build /out /out":                                false,
		"ADD https://example.invalid/server.jar /":                   false,
		"COPY <<EOF /config\nport: 1\nEOF":                           false,
		"\\\n\\\n":                                                   false,
	} {
		if got := usesContext(dockerfile); got != want {
			t.Errorf("%q: got %t", dockerfile, got)
		}
	}
}
