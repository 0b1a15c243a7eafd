package secret

import (
	"strings"
	"testing"
)

const (
	plain  = "hunter2-plain"
	random = "Zq81xN4pLw0Hj72KdUe5"
)

func variable(line string) List {
	name, value, _ := strings.Cut(line, "=")
	l := List{}
	l.AddVariable(name, value)
	return l
}

func TestSecretsAreFoundByName(t *testing.T) {
	for name := range strings.FieldsSeq(`SECRET_KEY_BASE API_KEYS DB_PWD MCP_AUTH OPENAI_API_KEY_2 NPM_AUTH PGPASSWORD
		npm_token GH_PAT apiKey APIKEY clientSecret STRIPE_KEY SMTP_PASS AUTH_HEADER MCP_TOKENS AWS_SECRET_ACCESS_KEY`) {
		if variable(name + "=" + plain)[plain] == "" {
			t.Errorf("%s is not hidden", name)
		}
	}
}

func TestSecretsAreFoundInsideValues(t *testing.T) {
	for line, want := range map[string]List{
		"API_KEYS=first-key-1,second-key-2":                             {"first-key-1": Setting, "second-key-2": Setting},
		"DB_PWD=hunter2":                                                {"hunter2": Possible},
		"PASSWORD=correct horse battery":                                {"correct horse battery": Setting},
		"MCP_AUTH=Basic bWU6aHVudGVyMi1wbGFpbg==":                       {plain: Setting},
		"AUTH_TOKENS={token},other-token-1":                             {"other-token-1": Possible},
		`CONFIG={"db":{"password":"a \"b\" 12345"},"port":1}`:           {`a "b" 12345`: Setting},
		`CONFIG={"apiKeys":["` + plain + `"]}`:                          {plain: Setting},
		`CONFIG={"args":["--token","` + plain + `"]}`:                   {plain: Setting},
		`TOKENS={"` + plain + `":{"client_id":"me"}}`:                   {plain: Possible},
		`HEADERS={"Authorization": "Bearer ` + plain + `"}`:             {plain: Setting},
		"REPO=https://" + plain + "@example.com/a.git":                  {plain: Possible},
		"DATABASE_URL=postgres://me:p%40ss-word1@db/app":                {"p%40ss-word1": Setting, "p@ss-word1": Setting},
		"UPSTREAM=https://example.com/v1?api_key=" + plain + "&a=b":     {plain: Setting},
		"WEBHOOK_URL=https://example.com/services/" + random:            {random: Possible},
		"CONNECTION=Server=db;Password=" + plain + ";Encrypt=true":      {plain: Setting},
		"OPENAI=sk-proj-" + random:                                      {"sk-proj-" + random: Setting},
		"UPSTREAM=" + random:                                            {random: Possible},
		"TOKEN_EXCHANGE=on_behalf_of_the_user":                          {"on_behalf_of_the_user": Possible},
		"API_TOKEN=your-access-token-here":                              {"your-access-token-here": Possible},
		"PASSWORD_ADMIN=hunter2":                                        {"hunter2": Possible},
		"SORT_KEY=created_at_descending":                                {"created_at_descending": Possible},
		"TLS_KEY=-----BEGIN PRIVATE KEY-----\n" + random + "\n-----END": {random: Setting},
	} {
		got := variable(line)
		for value, mask := range want {
			if got[value] != mask {
				t.Errorf("%s: %q is not %s in %q", line, value, mask, got)
			}
		}
	}
}

func TestOrdinarySettingsStayReadable(t *testing.T) {
	for line := range strings.FieldsSeq(`TRANSPORT=streamable-http MCP_AUTH=disabled MCP_AUTH=oauth AUTH_MODE=client_credentials
		TOKEN_FILE=/run/token GOOGLE_APPLICATION_CREDENTIALS=/run/key.json KEY=dummy TOKEN=sk_{token} MAX_TOKENS=100000000
		TOKEN_TTL=3600 PWD=/home/Me/App1 SSH_AUTH_SOCK=/tmp/ssh-Zq81xN4pLw0H/agent.1 API_KEY_HEADER=X-API-Key
		AUTH=http://auth:8080/realms/main DATABASE_URL=postgres://postgres:postgres@db:5432/app MODEL=claude-3-5-sonnet-20241022
		GIT_SHA=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b CLIENT_ID=3f2a9c1e-7b4d-4e8a-9c3b-1d5e7f9a2b4c AUTHOR=somebody-else
		PATH=/nix/store/9f86d081884c7d659a2feaa0c55ad015-node/bin:/bin REQUIRE_AUTH=sometimes OAUTH_ISSUER={issuer}
		KEYCLOAK_REALM=production TOKENIZER=cl100k_base CONFIG={"transport":"streamable-http","auth":{"type":"client_secret_post"}}
		CLASS=StreamableHTTPServerTransport TARGET=x86_64-unknown-linux-gnu PASSTHROUGH=everything TOKEN_PARAM=session_token
		HEADER_KEY=Mcp-Session-Id`) {
		if got := variable(line); len(got) > 0 {
			t.Errorf("%s: hides %q", line, got)
		}
	}
}

func TestSecretsAreFoundInCommands(t *testing.T) {
	for _, command := range [][]string{
		{"--api-key", plain}, {"--password=" + plain}, {"--auth=" + plain}, {"--auth", "me:" + plain},
		{"--header=Authorization: Bearer " + plain}, {"-H", "X-API-Key: " + plain}, {"--env=GH_PAT=" + plain},
		{"--oauth2Bearer", plain}, {"--user=me:" + plain}, {"--config", `{"secret":"` + plain + `"}`},
	} {
		asWords, asScript := List{}, List{}
		asWords.AddArguments(command)
		asScript.AddText("npm ci; serve --stateless " + strings.Join(command, " ") + "; true")
		if asWords[plain] == "" || asScript[plain] == "" {
			t.Errorf("%q: as words %q, in a script %q", command, asWords, asScript)
		}
	}
	const harmless = `echo token required; serve --no-auth dist/app --token "$FROM_ENV" --auth --transport streamable-http --key={token}`
	l := List{}
	l.AddText(harmless)
	l.AddArguments(strings.Fields(harmless))
	if len(l) > 0 {
		t.Errorf("hides %q", l)
	}
}

func TestKeysInPaths(t *testing.T) {
	sameRoute := func(a, b string) bool { return WithoutKeys(a) == WithoutKeys(b) }
	for path, want := range map[string]string{
		"/s/" + random + "/mcp":                       "/s/<key>/mcp",
		"/s/plainwords/mcp":                           "/s/<key>/mcp",
		"/3f2a9c1e-7b4d-4e8a-9c3b-1d5e7f9a2b4c/sse":   "/<key>/sse",
		"/mcp/a1b2c3d4":                               "/mcp/<key>",
		"/api/SECRETVALUE/mcp":                        "/api/<key>/mcp",
		"/v1beta1/streamable-http/2025-06-18":         "",
		"/.well-known/oauth-protected-resource":       "",
		"/servers/context7/myServer/k8s-tools/mcp.js": "",
	} {
		l := List{}
		l.AddPath(path)
		got := l.Redactor().Text(path)
		if want == "" {
			want = path
		}
		if got != want || !sameRoute(path, got) {
			t.Errorf("%s: got %s", path, got)
		}
	}
	if sameRoute("/s/<key>/mcp", "/s/<key>/sse") || sameRoute("/<key>", "/streamable") ||
		!sameRoute("/s/<secret>/mcp", "/s/<key>/mcp") {
		t.Error("routes are compared by more or less than their keys")
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"", "token=a,b", `{"key":["--token","x"]}`, "https://a:b@c/" + random, "--auth 'Basic ='", "/s/%zz345678"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l := List{}
		l.AddVariable("TOKEN", text)
		l.AddArguments(strings.Fields(text))
		l.AddPath(text)
		l.Add(random, Token)
		if _, listed := l[""]; listed || strings.Contains(Scrub(l.Redactor().Text(text+" "+random)), random) {
			t.Errorf("%q gives %q", text, l)
		}
	})
}
