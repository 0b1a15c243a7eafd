package sdk

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

func goSDK() SDK {
	const module = "github.com/modelcontextprotocol/go-sdk"
	settings := []string{"DisableLocalhostProtection", "Stateless"}
	return SDK{
		ID: "go-sdk", Title: "go-sdk", Language: Go,
		Packages: []string{module},
		Imports:  []string{module + "/mcp"},
		Markers: append(goCORS(),
			Marker{Role: capture.BuildsTransport, Name: "NewStreamableHTTPHandler", Eras: streamable, Settings: settings},
			Marker{Role: capture.BuildsTransport, Name: "NewSSEHandler", Eras: sse, Settings: settings},
			Marker{Role: capture.IssuesIDs, Name: "GetSessionID", Then: `\s*[:=]`, Eras: streamable},
			Marker{Role: capture.SetsUp, Name: "NewCrossOriginProtection", Anywhere: true},
		),
		advisories: []advisory{
			{"CVE-2026-27896", module, "", "1.3.1", "JSON keys match in any letter case", []Topic{JSONKeys}},
			{"CVE-2026-34742", module, "", "1.4.0", "Host is not checked", nil},
			{"CVE-2026-33252", module, "", "1.4.1", "Content-Type is not checked", []Topic{ContentType}},
			{"GHSA-q382-vc8q-7jhj", module, "", "1.4.1", "a JSON key with a NUL is honoured", []Topic{JSONKeys}},
		},
		explain: explainGoSDK,
		remedies: []remedy{goGuard, goBodyLimit, {
			name: "Stateless servers", topics: []Topic{UnknownSessions},
			when: func(s facts) bool { return s.Settings["Stateless"] == capture.On },
			fix:  "A stateless server keeps no sessions, so have it issue no ids. Give these options to `mcp.NewServer`.",
			code: `&mcp.ServerOptions{GetSessionID: func() string { return "" }}`,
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
		return strings.TrimSpace(explainGoHost(s, hostCheckSince) + " " + cite(crossOrigin) + " compares Origin with Host, and under rebinding they match.")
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
		return s.because("checks Host by itself only on connections that arrive on loopback") + " Those through a published port do not."
	}
	return ""
}

func mcpGo() SDK {
	const module = "github.com/mark3labs/mcp-go"
	return SDK{
		ID: "mcp-go", Title: "mcp-go", Language: Go,
		Packages: []string{module},
		Imports:  []string{module + "/server"},
		Markers: append(goCORS(),
			Marker{Role: capture.BuildsTransport, Name: "NewStreamableHTTPServer", Eras: streamable},
			Marker{Role: capture.BuildsTransport, Name: "NewSSEServer", Eras: sse},
			Marker{Role: capture.GrantsCORS, Name: "WithStreamableHTTPCORS", Eras: streamable},
			Marker{Role: capture.GrantsCORS, Name: "WithSSECORS", Eras: sse},
			Marker{Role: capture.IssuesIDs, Name: "WithSessionIdManager", Eras: streamable},
			Marker{Role: capture.IssuesIDs, Name: "WithSessionIdManagerResolver", Eras: streamable},
			Marker{Role: capture.IssuesIDs, Name: "WithSessionIDGenerator", Eras: sse},
			Marker{Role: capture.SetsUp, Name: "WithDisableLocalhostProtection", With: `^\s*true\b`, Eras: streamable},
			Marker{Role: capture.SetsUp, Name: "WithSSEDisableLocalhostProtection", With: `^\s*true\b`, Eras: sse},
		),
		advisories: []advisory{{"CVE-2026-81092", module, "", "0.56.0", "Host is not checked", nil}},
		explain:    explainMCPGo,
		remedies: []remedy{goGuard, goBodyLimit, {
			name: "Sessions", topics: []Topic{UnknownSessions}, when: hasDefaultSessions, since: "0.43.1",
			fix:  "Have the server remember the ids that it issues. With several replicas, that needs sticky sessions.",
			code: `server.NewStreamableHTTPServer(..., server.WithStateful(true))`,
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

func goCORS() []Marker {
	return []Marker{
		{Role: capture.GrantsCORS, Name: "cors", Then: `\.(New|Default|AllowAll|Handler)\(`, Anywhere: true},
		{Role: capture.GrantsCORS, Name: "CORS", Anywhere: true},
		corsHeader,
	}
}

var goGuard = remedy{
	name: "Host and Origin in Go", topics: guardTopics,
	fix: "Serve `guard(handler)` in place of the SDK's handler, on every MCP route and from your own `http.Server`." + ownNames,
	code: `func guard(next http.Handler) http.Handler {
	hosts := []string{"localhost", "127.0.0.1", "::1", "mcp.example.com"}
	origins := []string{"https://app.example.com"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		if !slices.Contains(hosts, host) || origin != "" && !slices.Contains(origins, origin) {
			http.Error(w, "Forbidden", http.StatusForbidden)
			return
		}
		r = r.Clone(r.Context())
		r.Host = "localhost" // checked above; the SDK would refuse a local proxy's name
		next.ServeHTTP(w, r)
	})
}`,
}

var goBodyLimit = remedy{
	name: "Body size in Go", topics: []Topic{BodySize},
	fix:  "Wrap the SDK's handler in a limit.",
	code: `http.MaxBytesHandler(handler, 4<<20)`,
}
