// Package sdk knows the MCP SDKs: how each builds its transport, what it guards by itself,
// which versions have advisories, and how to fix the rest. It reads nothing but a capture.
package sdk

import (
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// An SDK is one entry of the table.
type SDK struct {
	// ID is what a capture calls it.
	ID       string
	Title    string
	Language syntax.Language
	// Package is its name in a lockfile.
	Package string
	// Imports are the words of which one shows that a file uses it.
	Imports []string
	// Markers that build a transport are in order of preference.
	Markers []Marker
	// SessionID is a regular expression for the ids that it issues by default, if no other SDK's look alike.
	SessionID string

	// base names, for a version, the package of the SDK that it is built on. It is nil if there is none.
	base       func(version string) string
	advisories []advisory
	// explain may return nothing, when the source does not account for the finding.
	explain func(facts) string
	// remedies are tried in order.
	remedies []remedy
}

// Base is the package of the SDK that a version is built on, or empty. The version may be empty too.
func (s SDK) Base(version string) string {
	if s.base == nil {
		return ""
	}
	return s.base(version)
}

// A Marker describes a site to look for.
type Marker struct {
	Role capture.Role
	// Name is a whole word of the code, or of a string if InString is set.
	Name     string
	InString bool
	// Then is a regular expression for what follows the name; empty means a call's opening bracket.
	Then string
	// After is one for what must come before it. With none, it must not be a declaration.
	After string
	// With and Without are regular expressions that a call's arguments must and must not match.
	With, Without string
	// Eras are those that it bears on; none means all.
	Eras []capture.Era
	// Settings names the arguments to record.
	Settings []string
	// NeedsImport is set when its own file must import the SDK. Otherwise any file of the package may.
	NeedsImport bool
	// Common is set for what unrelated code does too. It counts only in the transport's file, or on its route.
	Common bool
}

// Serves reports whether the marker bears on the era.
func (m Marker) Serves(era capture.Era) bool { return m.Eras == nil || slices.Contains(m.Eras, era) }

var (
	sse        = []capture.Era{capture.SSE}
	streamable = []capture.Era{capture.Streamable, capture.Modern}
	// These are for SDKs that do not know the newest era.
	sessions       = []capture.Era{capture.Streamable}
	sessionsAndSSE = []capture.Era{capture.Streamable, capture.SSE}
)

var corsHeader = Marker{
	Role: capture.GrantsCORS, Name: "Access-Control-Allow-Origin", InString: true, Then: `["']`,
}

// builds describes a call that builds a transport, in a file that imports the SDK.
func builds(name string, eras []capture.Era, settings ...string) Marker {
	return Marker{Role: capture.BuildsTransport, Name: name, Eras: eras, Settings: settings, NeedsImport: true}
}

// calls describes calls that have a role in any file of the server.
func calls(role capture.Role, names ...string) []Marker {
	var markers []Marker
	for _, name := range names {
		markers = append(markers, Marker{Role: role, Name: name})
	}
	return markers
}

// ownAuthentication describes a token check that is written by hand. A request's header is read after the given text.
func ownAuthentication(reads string) []Marker {
	const notAssigned = `["'](\]\s*[^=\s]|[^\]])`
	return []Marker{
		{Role: capture.Authenticates, Name: "Authorization", InString: true, After: reads, Then: notAssigned},
		{Role: capture.Authenticates, Name: "authorization", InString: true, After: reads, Then: notAssigned},
		{Role: capture.Authenticates, Name: "WWW-Authenticate", InString: true, After: `["']`, Then: `["']`},
	}
}

// All returns the table. Where two SDKs claim one site, the earlier has it.
var All = sync.OnceValue(func() []SDK {
	return []SDK{
		goSDK(), mcpGo(),
		mcpHandler(), typeScript2(), typeScript1(), npmFastMCP(),
		pythonFastMCP(), pythonSDK(), pythonSDK2(),
		rustSDK(), javaSDK(), cSharpSDK(),
	}
})

func first[T any](list []T, matches func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return found, false
}
