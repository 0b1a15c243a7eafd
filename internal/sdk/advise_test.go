package sdk_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/test/testbed"
)

func TestExplanationSaysOnlyWhatTheSourceShows(t *testing.T) {
	const loopback, published = "127.0.0.1:80", "192.0.2.1:80"
	for _, test := range []struct {
		fixture string
		topic   sdk.Topic
		address string
		edits   []edit
		want    string
	}{
		{"py-mcp-1.28-wildcard", sdk.Host, loopback, nil,
			"`FastMCP(host=\"0.0.0.0\")` at `server.py:5` passes no `transport_security`, and mcp 1.28.1 only guards loopback hosts by itself."},
		{"py-mcp-1.19", sdk.Origin, loopback, nil,
			"`FastMCP(host=\"127.0.0.1\")` at `server.py:5` passes no `transport_security`, and mcp 1.19.0 guards nothing by itself."},
		{"py-mcp-1.28-unguarded", sdk.Host, loopback, nil,
			"`TransportSecuritySettings` at `server.py:10` turns the SDK's guard off with `enable_dns_rebinding_protection=False`."},
		{"py-mcp-1.28-direct-sse", sdk.Host, loopback, nil,
			"`SseServerTransport` at `server.py:19` passes no `security_settings`, and mcp 1.28.1 never guards a transport that is built directly without them."},
		{"py-mcp-1.28", sdk.Host, loopback, []edit{{`"127.0.0.1"`, "HOST"}},
			"`FastMCP` at `server.py:5` passes no `transport_security`, and mcp 1.28.1 only guards loopback hosts by itself."},
		{"py-mcp-1.28", sdk.Host, loopback, nil, ""},
		{"py-mcp-1.28-wildcard", sdk.Host, loopback, []edit{{`"echo",`, `"echo", transport_security=own,`}}, ""},
		{"py-mcp-1.28-wildcard", sdk.Host, loopback, []edit{{`"PORT"])`, `"PORT"]), **more`}}, ""},
		{"py-mcp-1.28-wildcard", sdk.Authentication, loopback, nil, ""},
		{"py-fastmcp-3.1", sdk.Host, loopback, nil,
			"`run` at `server.py:15` sets up the transport, and fastmcp 3.1.0 checks neither Host nor Origin, whatever address it binds."},

		{"go-sdk-1.9.1-wildcard", sdk.Host, published, nil, "`NewStreamableHTTPHandler` at `main.go:22` sets up the transport, and go-sdk 1.9.1 " +
			"checks Host by itself only on connections that arrive on loopback. Those through a published port do not."},
		{"go-sdk-1.9.1", sdk.Host, loopback, nil, ""},
		{"go-sdk-1.9.1", sdk.Host, loopback, []edit{{"get, nil", "get, &mcp.StreamableHTTPOptions{\nDisableLocalhostProtection: true,\n}"}},
			"`NewStreamableHTTPHandler` at `main.go:22` turns the SDK's guard off with `DisableLocalhostProtection`."},
		{"go-sdk-1.3.1-crossorigin", sdk.Host, loopback, nil, "`NewStreamableHTTPHandler` at `main.go:22` sets up the transport, and go-sdk 1.3.1 " +
			"does not check Host. `NewCrossOriginProtection` at `main.go:22` compares Origin with Host, and under rebinding they match."},
		{"go-sdk-1.4.1", sdk.Origin, loopback, nil, ""},
		{"mcp-go-1.10.0", sdk.Host, loopback, []edit{{"Server(s)", "Server(s, server.WithDisableLocalhostProtection(true))"}},
			"`WithDisableLocalhostProtection` at `main.go:18` turns the SDK's guard off with `true`."},

		{
			"ts-1.32-createapp", sdk.Origin, loopback, nil,
			"`createMcpExpressApp` at `server.mjs:15` checks at most Host, never Origin.",
		},
		{"ts-1.32-createapp", sdk.Host, loopback, []edit{{"App();", "App({ host });"}},
			"`createMcpExpressApp` at `server.mjs:15` passes no `allowedHosts`, and @modelcontextprotocol/sdk 1.32.3 only guards loopback hosts by itself."},
		{"ts-1.32-createapp", sdk.Host, loopback, []edit{{"App();", "App({ host, allowedHosts });"}}, ""},
		{"ts-1.23-express", sdk.Host, loopback, []edit{{"sessionIdGenerator:", "...options, sessionIdGenerator:"}}, ""},
		{"ts-1.23-express", sdk.Host, loopback, []edit{{"sessionIdGenerator:", "enableDnsRebindingProtection: false, sessionIdGenerator:"}},
			"`StreamableHTTPServerTransport` at `server.mjs:22` turns the SDK's guard off with `enableDnsRebindingProtection`."},
	} {
		dir, _ := checkout(t, testbed.Named(test.fixture), test.edits)
		place := capture.Place{Address: test.address, Era: capture.Streamable}
		if strings.HasSuffix(test.fixture, "sse") {
			place.Era = capture.SSE
		}
		c := &capture.Capture{Endpoints: []*capture.Endpoint{{Place: place}}}
		// The advice must need nothing that a saved capture loses.
		saved, err := json.Marshal(locate(t, source.Settings{Workspace: dir, Run: "make"}, c))
		must(t, err)
		must(t, json.Unmarshal(saved, &c.Source))
		got := sdk.Advise(c, sdk.Finding{Topic: test.topic, Places: []capture.Place{place}})
		if got.Explanation != test.want || got.Location.Path == "" {
			t.Errorf("%s on %s with %v, at %v:\n got %s\nwant %s",
				test.topic, test.fixture, test.edits, got.Location, got.Explanation, test.want)
		}
	}
}

// built is the source of a server on an SDK, with pairs of package and version.
func built(id, name string, versions ...string) capture.Source {
	transport := capture.Transport{
		SDK: id, Site: capture.Site{Name: name, Location: capture.Location{Path: "a`b", Line: 1}},
	}
	for pair := range slices.Chunk(versions, 2) {
		locked := capture.Package{Name: pair[0], Version: pair[1], Location: capture.Location{Path: "lock", Line: 2}}
		transport.Packages = append(transport.Packages, locked)
	}
	return capture.Source{Transports: []capture.Transport{transport}}
}

func TestAdvisoriesKeepToTheirPackageAndRange(t *testing.T) {
	const goSDK = "github.com/modelcontextprotocol/go-sdk"
	for _, test := range []struct {
		source capture.Source
		want   string
	}{
		{built("go-sdk", "", goSDK, "1.4.0"), "CVE-2026-33252 GHSA-q382-vc8q-7jhj"},
		{built("go-sdk", "", goSDK, "1.4.1-0.20260101000000-abcdefabcdef"), "CVE-2026-33252 GHSA-q382-vc8q-7jhj"},
		{built("go-sdk", "", goSDK, "1.4.1"), "none"},
		{built("go-sdk", "", goSDK, "1.10.0"), "none"},
		{built("mcp-go", "", "github.com/mark3labs/mcp-go", "1.0.0"), "none"},
		{
			built("typescript-1", "", "@modelcontextprotocol/sdk", "1.9.0"),
			"CVE-2025-66414 CVE-2026-111768 CVE-2026-111771",
		},
		{built("typescript-1", "", "@modelcontextprotocol/sdk", "1.32.0"), "none"},
		{built("typescript-2", "", "@modelcontextprotocol/server", "2.2.0"), "CVE-2026-111768 CVE-2026-111771"},
		{
			built("mcp-handler", "", "mcp-handler", "1.0.1", "@modelcontextprotocol/sdk", "1.31.0"),
			"CVE-2026-111768 CVE-2026-111771",
		},
		{built("mcp-handler", "", "mcp-handler", "1.0.1"), "unknown"},
		{built("npm-fastmcp", "", "fastmcp", "1.0.0"), "none"},
		{built("python", "", "mcp", "1.30"), "none"},
		{built("python", "", "mcp", "1.30.0rc1"), "CVE-2026-59951 CVE-2026-116684"},
		{built("python-2", "", "mcp", "2.0.0b1"), "CVE-2026-109527 CVE-2026-59951"},
		{built("python-fastmcp", "", "fastmcp", "1.0", "mcp", "1.30.0.post1"), "none"},
		{built("python-fastmcp", "", "mcp", "1.29.1"), "CVE-2026-59951 CVE-2026-116684"},
		{built("python-fastmcp", "", "fastmcp", "1.0"), "unknown"},
		{built("python", ""), "unknown"},
		{built("python", "", "mcp", "soon"), "unknown"},
		{built("rust", ""), "unknown"},
		{built("an SDK of a later rampart", "", "mcp", "1.0.0"), "unknown"},
		{capture.Source{}, "unknown"},
	} {
		hits, known := sdk.Advisories(test.source)
		var ids []string
		for _, hit := range hits {
			ids = append(ids, hit.ID)
		}
		if ids == nil {
			ids = []string{map[bool]string{true: "none", false: "unknown"}[known]}
		}
		if got := strings.Join(ids, " "); got != test.want {
			t.Errorf("%+v: %s, want %s", test.source.Transports, got, test.want)
		}
	}
}

func TestUpgradesHaveOneTargetAndOnlyWhereTheSDKIsTheCause(t *testing.T) {
	const mcpGo, npm = "github.com/mark3labs/mcp-go", "@modelcontextprotocol/sdk"
	ownParser := built("typescript-1", "", npm, "1.29.0")
	ownParser.Transports[0].Around = []capture.Site{{Role: capture.ParsesBodies, Name: "express.json"}}
	for _, test := range []struct {
		source capture.Source
		topic  sdk.Topic
		// want holds the versions that the fix names.
		want string
	}{
		{built("python", "FastMCP", "mcp", "1.9.0"), sdk.SDKAdvisory, "1.30.0"},
		{built("python", "FastMCP", "mcp", "1.9.0"), sdk.Crash, "1.30.0"},
		{built("python", "FastMCP", "mcp", "1.28.1"), sdk.BodySize, "1.30.0"},
		{built("python", "FastMCP", "mcp", "1.9.0"), sdk.Host, ""},
		{built("python-fastmcp", "run", "fastmcp", "2.14.3", "mcp", "1.28.1"), sdk.BodySize, ""},
		{built("mcp-go", "NewStreamableHTTPServer", mcpGo, "0.32.0"), sdk.SDKAdvisory, "0.56.0"},
		{built("mcp-go", "NewStreamableHTTPServer", mcpGo, "0.32.0"), sdk.UnknownSessions, "0.56.0"},
		{built("mcp-go", "NewStreamableHTTPServer"), sdk.UnknownSessions, "0.43.1"},
		{built("typescript-1", "", npm, "1.29.0"), sdk.BodySize, "1.32.0"},
		{ownParser, sdk.BodySize, ""},
		{built("typescript-1", "", npm, "1.13.3"), sdk.SDKAdvisory, "1.32.0 1.26.0"}, // which changed how servers are shared
	} {
		fix := sdk.Advise(&capture.Capture{Source: test.source}, sdk.Finding{Topic: test.topic}).Fix
		if got := strings.Join(regexp.MustCompile(`\d+\.\d+\.\d+`).FindAllString(fix, -1), " "); got != test.want {
			t.Errorf("%s on %s: %q names %q, want %q", test.topic, sdk.Describe(test.source), fix, got, test.want)
		}
	}
}

func TestTheGuardIsShownInTheProjectsOwnLanguage(t *testing.T) {
	for _, test := range []struct {
		sdk, path string
		commonJS  bool
		want      guard.Language
	}{
		{"mcp-go", "main.go", false, guard.Go}, {"python-2", "a.py", false, guard.Python}, {"mcp-handler", "route.ts", false, guard.TypeScript},
		{"typescript-1", "a.js", false, guard.ESModule}, {"typescript-1", "a.js", true, guard.CommonJS},
	} {
		source := built(test.sdk, "")
		source.Transports[0].Path, source.Transports[0].CommonJS = test.path, test.commonJS
		got, want := sdk.Advise(&capture.Capture{Source: source}, sdk.Finding{Topic: sdk.Origin}), guard.For(test.want)
		if got.Code+"\n" != want.Source {
			t.Errorf("%s: the guard is not in %s", test.path, test.want)
		}
		for _, part := range []string{"`rampart fix`", want.Path, guard.WhoNeedsListing} {
			if !strings.Contains(got.Fix, part) {
				t.Errorf("%s: %q lacks %q", test.path, got.Fix, part)
			}
		}
	}
}

func TestOtherSDKsGetALocationAndGeneralAdvice(t *testing.T) {
	for _, id := range []string{"rust", "an SDK of a later rampart"} {
		source := built(id, "New")
		got := sdk.Advise(&capture.Capture{Source: source}, sdk.Finding{Topic: sdk.Host})
		if got != (sdk.Advice{Location: source.Transports[0].Location}) {
			t.Errorf("%s: %+v", id, got)
		}
	}
}

func TestAPathCannotEndItsCodeSpan(t *testing.T) {
	c := &capture.Capture{Source: built("python", "SseServerTransport")}
	got := sdk.Advise(c, sdk.Finding{Topic: sdk.Host}).Explanation
	if !strings.Contains(got, "`a\\x60b:1`") {
		t.Error(got)
	}
}
