package launch

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
)

func TestWhereTheTokenGoes(t *testing.T) {
	for _, c := range []struct{ file, text, credential, launched, empty string }{
		{"", `serve --token {token} -v`, "R", `serve --token R -v`, `serve --token "" -v`},
		{"", `serve --token={token}`, "R", `serve --token=R`, `serve --token=""`},
		{"", `serve -t{token}`, "R", `serve -tR`, `serve -t""`},
		{"", `KEY=sk-live_{token}_v2 serve`, "sk-live_R_v2", `KEY=sk-live_R_v2 serve`, `KEY="" serve`},
		{"", `serve '{"x-key":"{token}"}'`, "R", `serve '{"x-key":"R"}'`, `serve '{"x-key":""}'`},
		{"", `serve "it's \" Bearer {token}" {token}`, "R", `serve "it's \" Bearer R" R`, `serve "it's \" Bearer " ""`},
		{"", `token={token}; serve ${token}`, "R", `token=R; serve ${token}`, `token=""; serve ${token}`},
		{"a.yml", "url: /{token}\nkey: k_{token}\n", "k_R", "url: /{token}\nkey: k_R\n", "url: /{token}\nkey: \n"},
		{"a.sh", "# It's so.\nserve {token} -v", "R", "# It's so.\nserve R -v", "# It's so.\nserve \"\" -v"},
	} {
		settings, text := Settings{Run: c.text}, func(s Settings) string { return s.Run + s.Files[c.file] }
		if c.file != "" {
			settings = Settings{Files: map[string]string{c.file: c.text}}
		}
		token := settings.NewToken()
		short := strings.NewReplacer(token.Random, "R").Replace
		got := []string{
			short(token.Credential),
			short(text(settings.WithToken(token))),
			text(settings.WithTrialToken(capture.EmptyToken)),
		}
		if want := []string{c.credential, c.launched, c.empty}; !slices.Equal(got, want) || len(token.Random) < 32 {
			t.Errorf("%s: got %q, want %q", c.text, got, want)
		}
	}
}

func TestNoTokenIsMadeWithNoPlaceForIt(t *testing.T) {
	files := map[string]string{"api.yml": "/verify/{token}: Hello {{token}}, ${token}"}
	if (Settings{Run: "serve {port} ${token}", Files: files}).NewToken().Made() {
		t.Error("a token was made")
	}
}

func FuzzToken(f *testing.F) {
	f.Add("a_{token} '${token}' \\", "#!\n-{token}{token}/{token}")
	f.Fuzz(func(t *testing.T, run, file string) {
		settings := Settings{Run: run, Files: map[string]string{"a": file}}
		token := settings.NewToken()
		settings.WithTrialToken(capture.EmptyToken)
		if filled := settings.WithToken(token); !strings.Contains(filled.Run+filled.Files["a"], token.Credential) {
			t.Errorf("%q is not in %+v", token.Credential, filled)
		}
	})
}
