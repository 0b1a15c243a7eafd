package sdk

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

func goSDK() SDK {
	const module = "github.com/modelcontextprotocol/go-sdk"
	settings := []string{"DisableLocalhostProtection", "Stateless"}
	return SDK{
		ID: "go-sdk", Title: "go-sdk", Language: syntax.Go,
		Package:   module,
		Imports:   []string{module + "/mcp"},
		SessionID: `^[A-Z2-7]{26}$`,
		Markers: append(aroundGo(),
			builds("NewStreamableHTTPHandler", streamable, settings...),
			builds("NewSSEHandler", sse, settings...),
			Marker{Role: capture.IssuesIDs, Name: "GetSessionID", Then: `\s*[:=]`, Eras: streamable, NeedsImport: true},
			Marker{Role: capture.SetsUp, Name: "NewCrossOriginProtection"},
		),
		advisories: []advisory{
			{"CVE-2026-27896", module, "", "1.3.1", "JSON keys match in any letter case", []Topic{JSONKeys}},
			{"CVE-2026-34742", module, "", "1.4.0", "Host is not checked", nil},
			{"CVE-2026-33252", module, "", "1.4.1", "Content-Type is not checked", []Topic{ContentType}},
			{"GHSA-q382-vc8q-7jhj", module, "", "1.4.1", "a JSON key with a NUL is honoured", []Topic{JSONKeys}},
		},
		explain: explainGoSDK,
		remedies: []remedy{goGuard(), goAudience(), goBodyLimit(), {
			name: "Stateless servers", topics: []Topic{UnknownSessions},
			when: func(s facts) bool { return s.Settings["Stateless"] == capture.On },
			fix:  "A stateless server keeps no sessions, so have it issue no ids. Add this field to the `mcp.ServerOptions` of `mcp.NewServer`.",
			code: `GetSessionID: func() string { return "" },`,
		}},
	}
}

func explainGoSDK(s facts) string {
	hostCheckSince := "1.4.0"
	if s.Name == "NewSSEHandler" {
		hostCheckSince = "1.6.0"
	}
	crossOrigin, wrapped := s.site("NewCrossOriginProtection")
	// 1.4.1 brought an Origin check to the Streamable handler, and 1.6.0 withdrew it.
	mayCheckOrigin := s.Name != "NewSSEHandler" && !s.before("1.4.1") && (s.version() == "" || s.before("1.6.0"))
	switch {
	case s.about(Host) && s.Settings["DisableLocalhostProtection"] == capture.On:
		return turnsOff(s.Site, "DisableLocalhostProtection")
	case s.about(Host) && wrapped:
		return strings.TrimSpace(explainGoHost(s, hostCheckSince) + " " +
			cite(crossOrigin) + " compares Origin with Host, and under rebinding they match.")
	case s.about(Host):
		return explainGoHost(s, hostCheckSince)
	case s.about(Origin) && !wrapped && !mayCheckOrigin:
		return s.because("does not check Origin by itself")
	case s.about(UnknownSessions) && s.Settings["Stateless"] == capture.On:
		return cite(s.Site) + " sets `Stateless`, so it keeps no record of the ids that it issues."
	case s.about(BodySize) && s.before("1.7.0"):
		return s.because("sets no limit on a body; 1.7.0 is the first that does")
	}
	return ""
}

func explainGoHost(s facts, checkedSince string) string {
	switch {
	case s.before(checkedSince):
		return s.because("does not check Host")
	case !slices.ContainsFunc(s.Places, capture.Place.Loopback):
		return s.because("checks Host by itself only on connections that arrive on loopback") +
			" Those through a published port do not."
	}
	return ""
}

func mcpGo() SDK {
	const module = "github.com/mark3labs/mcp-go"
	return SDK{
		ID: "mcp-go", Title: "mcp-go", Language: syntax.Go,
		Package:   module,
		Imports:   []string{module + "/server"},
		SessionID: `^mcp-session-`,
		Markers: append(aroundGo(),
			builds("NewStreamableHTTPServer", streamable),
			builds("NewSSEServer", sse),
			Marker{Role: capture.GrantsCORS, Name: "WithStreamableHTTPCORS", Eras: streamable, NeedsImport: true},
			Marker{Role: capture.GrantsCORS, Name: "WithSSECORS", Eras: sse, NeedsImport: true},
			Marker{Role: capture.IssuesIDs, Name: "WithSessionIdManager", Eras: streamable, NeedsImport: true},
			Marker{Role: capture.IssuesIDs, Name: "WithSessionIdManagerResolver", Eras: streamable, NeedsImport: true},
			Marker{Role: capture.IssuesIDs, Name: "WithSessionIDGenerator", Eras: sse, NeedsImport: true},
			Marker{
				Role: capture.SetsUp, Name: "WithDisableLocalhostProtection", With: `^\s*true\b`, Eras: streamable,
				NeedsImport: true,
			},
			Marker{
				Role: capture.SetsUp, Name: "WithSSEDisableLocalhostProtection", With: `^\s*true\b`, Eras: sse,
				NeedsImport: true,
			},
		),
		advisories: []advisory{{"CVE-2026-81092", module, "", "0.56.0", "Host is not checked", nil}},
		explain:    explainMCPGo,
		remedies: []remedy{goGuard(), goAudience(), goBodyLimit(), {
			name: "Sessions", topics: []Topic{UnknownSessions}, when: hasDefaultSessions, since: "0.43.1",
			fix: "Have the server remember the ids that it issues: put this first among the options of `NewStreamableHTTPServer`." +
				" With several replicas, it needs sticky sessions.",
			code: `server.WithStateful(true)`,
		}},
	}
}

func hasDefaultSessions(s facts) bool {
	_, own := s.inRole(capture.IssuesIDs)
	return !own && s.Name == "NewStreamableHTTPServer"
}

func explainMCPGo(s facts) string {
	switch {
	case s.about(Host):
		if off, ok := s.inRole(capture.SetsUp); ok {
			return turnsOff(off, "true")
		}
		return explainGoHost(s, "0.56.0")
	case s.about(Origin):
		return s.because("does not check Origin by itself")
	case s.about(UnknownSessions) && hasDefaultSessions(s):
		return s.because("by default checks only the shape of a session id")
	}
	return ""
}

func aroundGo() []Marker {
	return slices.Concat([]Marker{
		{Role: capture.GrantsCORS, Name: "cors", Then: `\.(New|Default|AllowAll|Handler)\(`},
		{Role: capture.GrantsCORS, Name: "CORS"},
		corsHeader,
		{Role: capture.VerifiesTokens, Name: "oidc.Config", Then: `\{`},
		{Role: capture.VerifiesTokens, Name: "jwt", Then: `\.(Parse|ParseWithClaims|ParseSigned|NewParser)\(`},
		{Role: capture.ParsesBodies, Name: "ReadAll", With: `^(r|req|request|\w+\.Request(\(\))?)\.Body$`, Common: true},
		{Role: capture.ParsesBodies, Name: "MaxBytesReader", Common: true},
	}, calls(capture.Authenticates, "RequireBearerToken"), []Marker{
		{Role: capture.Authenticates, Name: "http.StatusUnauthorized", After: `[(,]\s*`, Then: `\s*[,)]`},
	}, ownAuthentication(`(Header\.Get|GetHeader)\("`))
}

func goGuard() remedy {
	return guardRemedy("in Go", nil, guardUse{
		where: "wrap the handler of the whole listener", line: "http.ListenAndServe(addr, hostguard.Wrap(mux))",
	})
}

func goAudience() remedy {
	return remedy{
		name: "Audience, with go-oidc", topics: []Topic{Audience}, when: uses("oidc.Config"),
		fix:  "Give the verifier the server's URL as its `ClientID`, and remove `SkipClientIDCheck`." + ownAudience,
		code: `&oidc.Config{ClientID: "https://mcp.example.com/mcp"}`,
	}
}

func goBodyLimit() remedy {
	return remedy{
		name: "Body size in Go", topics: []Topic{BodySize},
		fix:  "Wrap the handler in `http.MaxBytesHandler`.",
		code: "import \"net/http\"\n\nhttp.MaxBytesHandler(handler, 4<<20)",
	}
}
