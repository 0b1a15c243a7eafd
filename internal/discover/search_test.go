package discover

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// given reports whether a start has these words among its settings.
type given = func(words string) bool

// A script stands in for starting containers: it gives the outcome for the words of some settings.
type script struct {
	help    map[string]string
	respond func(has given) Outcome
}

func (s script) Start(settings Settings) (Outcome, bool) {
	ordered := slices.Concat(settings.Of(Env), settings.Arguments(), settings.Of(Token), settings.Of(TokenHeader))
	line := " " + strings.Join(ordered.Words(), " ") + " "
	return s.respond(func(words string) bool { return strings.Contains(line, " "+words) }), true
}

func (s script) Help(settings Settings) (string, bool) {
	return s.help[settings.Of(Subcommand).String()], true
}

var (
	stdio   = Outcome{Status: Stdio}
	serves  = Outcome{Status: Serves}
	refuses = Outcome{Status: RequiresAuth, Reply: "Unauthorized"}
)

func exits(output string) Outcome { return Outcome{Status: Exited, Output: output, Summary: output} }

func always(outcome Outcome) func(given) Outcome { return func(given) Outcome { return outcome } }

// servesWith speaks stdio unless it is given exactly these words.
func servesWith(words string) func(given) Outcome {
	return func(has given) Outcome {
		if has(words + " ") {
			return serves
		}
		return stdio
	}
}

func searchIn(files map[string]string, server script) Result {
	repository := fstest.MapFS{}
	for name, text := range files {
		repository[name] = &fstest.MapFile{Data: []byte(text)}
	}
	first, _ := server.Start(nil)
	return Search(Query{Documents: Read(repository, "."), First: first, Allows: func(Setting) bool { return true }}, server)
}

func TestTheSwitchIsFoundAtTheFirstAttempt(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"help", "  --transport <type>  transport to use (choices: \"stdio\", \"http\", default: \"stdio\")", "--transport http"},
		{"help", "usage: s [--transport {stdio,sse,streamable-http}]", "--transport streamable-http"},
		{"help", "  -mode string\n    \tstdio or http (default \"stdio\")", "-mode http"},
		{"help", "  -http string\n    \tif set, serve at this address instead of stdio", "-http :8080"},
		{"help", "  --http      serve over HTTP\n  --sse       serve over SSE", "--http"},
		{"help", "  --port <port>  port to listen on\n  --host <host>  host to bind", "--port 8080"},
		{"help", "Available Commands:\n  stdio  Start on stdio\n  http   Start HTTP server", "http"},
		{"README.md", "```\nnpx some-mcp --transport=http --host 0.0.0.0\n```\nclaude mcp add --transport sse x", "--transport=http"},
		{"README.md", "node dist/index.js streamableHttp", "streamableHttp"},
		{"README.md", "some-mcp serve --http", "serve --http"},
		{"README.md", "| `APP_MODE` | `stdio` or `httpStream` |", "APP_MODE=httpStream"},
		{"README.md", "\ufeffdocker run -e USE_STREAMABLE_HTTP=1 image\r\n", "USE_STREAMABLE_HTTP=1"},
		{"README.md", "| `start=remote` | Serves over HTTP instead of stdio |", "start=remote"},
		{"server.json", "\"name\": \"X_TRANSPORT\",\n\"choices\": [\"stdio\", \"streamable-http\"]", "X_TRANSPORT=streamable-http"},
		{"package.json", `"start:http": "node dist/http-server.js",`, "node dist/http-server.js"},
		{".env.example", "# MCP_TRANSPORT_TYPE=http", "MCP_TRANSPORT_TYPE=http"},
		{"deploy/compose.yaml", "    environment:\n      TRANSPORT: ${TRANSPORT:-http}", "TRANSPORT=http"},
		{"src/config.py", `transport = os.getenv("ACME_TRANSPORT", "stdio")`, "ACME_TRANSPORT=http"},
	} {
		server := script{respond: servesWith(c.want)}
		if c.file == "help" {
			server.help = map[string]string{"": c.text}
		}
		result := searchIn(map[string]string{c.file: c.text}, server)
		if result.Best.Status != Serves || len(result.Tried) > 1 {
			t.Errorf("%s: want %s, tried %v", c.text, c.want, result.Tried)
		}
	}
}

func TestWhatTheSearchEndsWith(t *testing.T) {
	for name, c := range map[string]struct {
		readme  string
		help    map[string]string
		respond func(has given) Outcome
		want    string
	}{
		"a value that only the usage error lists": {readme: "--transport http", respond: func(has given) Outcome {
			if has("--transport http ") {
				return exits("Invalid value. Choose from: stdio, streamable_http")
			}
			return servesWith("--transport streamable_http")(has)
		}, want: "--transport streamable_http"},

		"a flag in a subcommand's help": {
			help:    map[string]string{"": "Commands:\n  serve   Start the server", "serve": "  --transport string   stdio or http"},
			respond: servesWith("serve --transport http"), want: "serve --transport http",
		},

		"Streamable HTTP before SSE": {readme: "--transport sse\nOr use --port.", respond: func(has given) Outcome {
			if has("--transport sse") || has("--port") {
				return Outcome{Status: ServesSSE}
			}
			return servesWith("--transport streamable-http")(has)
		}, want: "--transport streamable-http"},

		"variables that are asked for one by one": {
			readme: "ACME_KEY=sk-live4f9a1c\nACME_URL=https://acme.com/api/v4",
			respond: func(has given) Outcome {
				switch {
				case !has("ACME_KEY=sk-"):
					return exits("Error: ACME_KEY is not set")
				case !has("ACME_URL="):
					return exits("KeyError: 'ACME_URL'")
				}
				return serves
			},
			want: "ACME_KEY=sk-dummy… ACME_URL=https://dummy.invalid/api/v4",
		},

		"two variables that are one of the ways": {respond: func(has given) Outcome {
			if has("ACME_DOMAIN=") && has("ACME_KEY=") {
				return serves
			}
			return exits(`{"message":"Configure either ACME_PROFILE, or both ACME_DOMAIN and ACME_KEY.","stack":"` + strings.Repeat("x", 2000))
		}, want: "ACME_DOMAIN=dummy.invalid ACME_KEY=dummy…"},

		"a host under the service's domain": {
			readme: "ACME_SITE=https://abc123.apps.acme.com",
			respond: func(has given) Outcome {
				if has("ACME_SITE=https://dummy.apps.acme.com") {
					return serves
				}
				return exits("Please set ACME_SITE to a valid URL")
			},
			want: "ACME_SITE=https://dummy.apps.acme.com",
		},

		"a field of a settings class": {readme: "Set `ACME_TENANT_ID`.", respond: func(has given) Outcome {
			if has("ACME_TENANT_ID=") {
				return serves
			}
			return exits("1 validation error for Settings\ntenant_id\n  Field required [type=missing]")
		}, want: "ACME_TENANT_ID=" + dummyUUID},

		"a variable that is spelled out": {readme: "Set `ACME_API_KEY`.", respond: func(has given) Outcome {
			if has("ACME_API_KEY=") {
				return serves
			}
			return exits("An API key is required.")
		}, want: "ACME_API_KEY=dummy…"},

		"no token for a server that serves without": {
			readme: "MCP_TRANSPORT=http MCP_AUTH_TOKEN=secret", respond: servesWith("MCP_TRANSPORT=http"), want: "MCP_TRANSPORT=http",
		},

		"a token, and not the way around it": {respond: func(has given) Outcome {
			switch {
			case has("AUTH_DISABLED"), has("AUTH_TOKEN={token}"):
				return serves
			case has("AUTH_TOKEN="):
				return refuses
			}
			return exits("Either AUTH_DISABLED=true or AUTH_TOKEN is required")
		}, want: "AUTH_TOKEN={token}"},

		"a token in a header of its own": {
			readme: "`MCP_API_KEY`: what clients must send",
			respond: func(has given) Outcome {
				if has("MCP_API_KEY={token}") && has("X-API-Key") {
					return serves
				}
				return Outcome{Status: RequiresAuth, Reply: "missing X-API-Key header"}
			},
			want: "MCP_API_KEY={token} (the token in X-API-Key)",
		},

		"the test issuer": {readme: "OAUTH_ISSUER_URL=\nOAUTH_AUDIENCE=\nOAUTH_SKIP_ISSUER=", respond: func(has given) Outcome {
			if has("OAUTH_ISSUER_URL={issuer}") {
				return serves
			}
			return Outcome{Status: RequiresAuth, Reply: `Bearer resource_metadata="x"`}
		}, want: "OAUTH_ISSUER_URL={issuer} OAUTH_AUDIENCE={audience}"},

		"any token of the right shape": {readme: "Tokens start with `acme_`.", respond: func(has given) Outcome {
			if has("acme_") {
				return serves
			}
			return refuses
		}, want: "(the token acme_madeup…)"},
	} {
		result := searchIn(map[string]string{"README.md": c.readme}, script{c.help, c.respond})
		if got := result.Best.Settings.String(); got != c.want || result.Best.Status != Serves {
			t.Errorf("%s: got %s, after %v", name, got, result.Tried)
		}
	}
}

func TestNoDefenceIsTurnedOffAndNoAddressChanged(t *testing.T) {
	const weak = "DISABLE_AUTH=true MCP_ALLOWED_HOSTS=* CORS_ORIGIN=* DANGEROUSLY_OMIT_AUTH=1 NODE_ENV=development AUTH_MODE=none " +
		"REQUIRE_AUTH_TOKEN=true USE_BEARER_TOKEN=true " +
		"HOST=0.0.0.0 MCP_HTTP_HOST=0.0.0.0 BIND_ADDRESS=0.0.0.0 ALLOW_INSECURE_HTTP=true --no-auth --insecure-http --host 0.0.0.0"
	help := map[string]string{"": `  --http-addr string  address (default "127.0.0.1:80")`}
	for _, outcome := range []Outcome{exits("Error: must set " + weak), {Status: RequiresAuth, Reply: weak}, stdio} {
		tried := searchIn(map[string]string{"README.md": weak}, script{help, always(outcome)}).Tried
		// A made-up token changes nothing in the server.
		if len(tried) > 1 || len(tried) == 1 && len(tried[0].Settings.Of(Token)) == 0 {
			t.Errorf("tried %v", tried)
		}
	}
}

func TestWhatTheUserSetIsLeftAndTheLeadIsGiven(t *testing.T) {
	query := Query{
		Documents: []Document{{Readme, "README.md", "\n--transport http"}}, First: stdio,
		Allows: func(s Setting) bool { return !s.IsArgument() },
	}
	result := Search(query, script{respond: servesWith("--transport http")})
	if len(result.Tried) > 0 || result.Untried.String() != "--transport http" || result.Untried[0].Evidence != "README.md:2" {
		t.Errorf("%+v", result)
	}
}

func TestRealSecretsAreNotRead(t *testing.T) {
	files := map[string]string{".env": "MCP_TRANSPORT=http", "node_modules/x/README.md": "--http", "a_test.go": `"--http"`}
	if result := searchIn(files, script{respond: always(stdio)}); len(result.Tried) > 0 {
		t.Errorf("tried %v", result.Tried)
	}
}

func TestAServerThatKeepsAskingIsGivenUpOn(t *testing.T) {
	asked := 0
	result := searchIn(nil, script{respond: func(given) Outcome {
		asked++
		return exits(fmt.Sprintf("KEY_%d is required", asked))
	}})
	if len(result.Tried) != mostAttempts {
		t.Errorf("%d attempts", len(result.Tried))
	}
}

func TestAServerThatNeedsItsServiceIsGivenUpOn(t *testing.T) {
	result := searchIn(map[string]string{"README.md": "--transport http"}, script{respond: func(has given) Outcome {
		if has("DB_URL=") {
			return exits("Error: dial tcp: lookup dummy.invalid: no such host")
		}
		return exits("DB_URL is required")
	}})
	// The switch is still tried on its own, since a server may need its service only on stdio.
	if len(result.Tried) < 2 || result.Tried[1].Settings.String() != "--transport http" {
		t.Errorf("tried %v", result.Tried)
	}
}

func TestNoOtherKeysAreTriedOnAServiceThatIsOutOfReach(t *testing.T) {
	readme := map[string]string{"README.md": "ACME_KEY=ak_123 ACME_SECRET=as_123"}
	result := searchIn(readme, script{respond: func(has given) Outcome {
		if has("ACME_KEY=") && has("ACME_SECRET=") {
			return exits("Error: dial tcp: lookup acme.example: no such host")
		}
		return exits("ACME_KEY and ACME_SECRET are required")
	}})
	if len(result.Tried) != 1 {
		t.Errorf("tried %v", result.Tried)
	}
}

func TestTheTimeInALogLineIsNoProgress(t *testing.T) {
	second := 0
	server := script{respond: func(given) Outcome {
		second++
		return exits(fmt.Sprintf("12:00:%02d fatal: the licence has expired", second))
	}}
	result := searchIn(map[string]string{"README.md": "--transport http"}, server)
	if len(result.Tried) == 0 || len(result.Best.Settings) > 0 {
		t.Errorf("the closest of %v is %v", result.Tried, result.Best)
	}
}

func TestHostileDocumentsAreReadInBoundedTime(t *testing.T) {
	var names strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&names, "A%d_TRANSPORT=http stdio sse\n", i)
	}
	began := time.Now()
	longLines := strings.Repeat(strings.Repeat("--mode stdio ", 110)+"\n", 1000)
	files := map[string]string{"README.md": names.String(), "docs/a.md": longLines}
	searchIn(files, script{respond: always(exits(strings.Repeat("a key is required\n", 7000)))})
	// It takes about a second. Work that grew with the square of the input would take many minutes.
	if took := time.Since(began); took > 2*time.Minute {
		t.Errorf("it took %s", took)
	}
}

func TestMissingVariable(t *testing.T) {
	for output, want := range map[string]string{
		"Error: BRAVE_API_KEY environment variable is required": "BRAVE_API_KEY",
		"KeyError: 'PORT'": "PORT",
		"Missing variables:\n  - JIRA_URL\n  - JIRA_TOKEN":         "JIRA_URL",
		"Error [ERR_MODULE_NOT_FOUND]: package express is missing": "",
		"getaddrinfo EAI_AGAIN dummy.invalid":                      "",
		"Usage:\n  --key  required, or API_KEY":                    "",
		"using LOG_LEVEL=info":                                     "",
	} {
		if got := MissingVariable(output); got != want {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("--transport http\nAPI_URL=https://u:p@x:1/a\nKEY=0x0123456789abcdef", "Error: API_URL or KEY is required")
	f.Add("serve --http :80", "required flag(s) \"a\" not set\nUsage:\n  http  start")
	f.Fuzz(func(t *testing.T, readme, output string) {
		for _, outcome := range []Outcome{exits(output), {Status: RequiresAuth, Reply: output}} {
			server := script{map[string]string{"": output}, always(outcome)}
			files := map[string]string{"README.md": readme}
			first, second := searchIn(files, server), searchIn(files, server)
			if fmt.Sprint(first) != fmt.Sprint(second) {
				t.Error("two searches differ")
			}
			for _, attempt := range first.Tried {
				if slices.ContainsFunc(attempt.Settings, func(s Setting) bool { return name(s.Name).weakens() }) {
					t.Errorf("tried %v", attempt.Settings)
				}
			}
		}
	})
}
