package sdk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

// guardTopics are those that one guard closes together.
var guardTopics = []Topic{Host, Origin}

// facts are one finding on one transport: all that an explanation or a remedy may depend on.
type facts struct {
	Finding
	capture.Transport
	sdk SDK
}

func factsOf(t capture.Transport) facts {
	sdk, _ := first(All(), func(s SDK) bool { return s.ID == t.SDK }) // A later rampart may know more of them.
	return facts{Transport: t, sdk: sdk}
}

func (s facts) about(topics ...Topic) bool { return slices.Contains(topics, s.Topic) }

// sites lists the transport itself, and those around it.
func (s facts) sites() []capture.Site { return append([]capture.Site{s.Site}, s.Around...) }

func (s facts) site(name string) (capture.Site, bool) {
	return first(s.sites(), func(site capture.Site) bool { return site.Name == name })
}

// uses makes a remedy's condition: that one of the names was seen.
func uses(names ...string) func(facts) bool {
	return func(s facts) bool {
		return slices.ContainsFunc(s.sites(), func(site capture.Site) bool { return slices.Contains(names, site.Name) })
	}
}

// inRole finds the likeliest site that has the first of the roles that any has.
func (s facts) inRole(roles ...capture.Role) (capture.Site, bool) {
	for _, role := range roles {
		if site, ok := first(s.Around, func(site capture.Site) bool { return site.Role == role }); ok {
			return site, true
		}
	}
	return capture.Site{}, false
}

func (s facts) locked(name string) capture.Package {
	found, _ := first(s.Packages, func(p capture.Package) bool { return p.Name == name && IsVersion(p.Version) })
	return found
}

// version is the SDK's own, or empty.
func (s facts) version() string {
	return s.locked(s.sdk.Package).Version
}

// before reports whether the SDK is known to be older than that version.
func (s facts) before(version string) bool { return older(s.version(), version) }

// release names the SDK with its version, as in "mcp 1.28.1".
func (s facts) release() string { return strings.TrimSpace(s.sdk.Title + " " + s.version()) }

// cite names a site and its line, with its host where that was read.
func cite(site capture.Site) string {
	text := site.Name
	host := site.Settings["host"]
	if host.Loopback() || host.Wildcard() {
		written := "(host=%q)"
		if site.Name == expressHelper {
			written = "({ host: %q })"
		}
		text += fmt.Sprintf(written, host)
	}
	return inert.Quote(text) + " at " + inert.Quote(site.String())
}

// because says that the transport is built here, and what the SDK does of itself.
func (s facts) because(fact string) string {
	return fmt.Sprintf("%s sets up the transport, and %s %s.", cite(s.Site), s.release(), fact)
}

// turnsOff says that a site's setting disables the SDK's guard.
func turnsOff(site capture.Site, setting string) string {
	return fmt.Sprintf("%s turns the SDK's guard off with %s.", cite(site), inert.Quote(setting))
}

const ownAudience = " Put the server's own public URL in place of the example."
