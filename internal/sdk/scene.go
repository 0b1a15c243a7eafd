package sdk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

// The rules that one remedy closes together.
var (
	hostRules    = []string{"RBND02", "RBND07"}
	originRules  = []string{"RBND01", "RBND03", "RBND04", "RBND06", "CORS05"}
	guardRules   = slices.Concat(hostRules, originRules)
	corsRules    = []string{"CORS01", "CORS02", "CORS03", "CORS04", "CORS06"}
	unknownIDs   = []string{"SESS05", "SESS06", "SESS08"}
	stackTraces  = []string{"XPORT04"}
	hugeBodies   = []string{"LIMIT01"}
	crashes      = []string{"LIMIT04"}
	aliasedKeys  = []string{"PARSE02"}
	otherCallers = []string{"SESS09"}
)

// A scene is one finding on one transport: all that an explanation or a remedy may depend on.
type scene struct {
	Finding
	capture.Transport
	sdk SDK
}

func sceneOf(t capture.Transport) scene {
	sdk, _ := lookup(t.SDK)
	return scene{Transport: t, sdk: sdk}
}

func (s scene) about(rules []string) bool { return slices.Contains(rules, s.Rule) }

// site finds the transport itself, or a site around it, by name.
func (s scene) site(name string) (capture.Site, bool) {
	return first(append([]capture.Site{s.Site}, s.Around...), func(site capture.Site) bool { return site.Name == name })
}

// uses makes a remedy's condition: that one of the names was seen.
func uses(names ...string) func(scene) bool {
	return func(s scene) bool {
		return slices.ContainsFunc(names, func(name string) bool { _, ok := s.site(name); return ok })
	}
}

func (s scene) locked(name string) capture.Package {
	found, _ := first(s.Packages, func(p capture.Package) bool { return p.Name == name && IsVersion(p.Version) })
	return found
}

// version is the SDK's own, or empty.
func (s scene) version() string {
	if s.sdk.Packages == nil {
		return ""
	}
	return s.locked(s.sdk.Packages[0]).Version
}

// before reports whether the SDK is known to be older than that version.
func (s scene) before(version string) bool { return older(s.version(), version) }

// release names the SDK with its version, as in "mcp 1.28.1".
func (s scene) release() string { return strings.TrimSpace(s.sdk.Title + " " + s.version()) }

// cite names a site and its line, with its host where that was read.
func cite(site capture.Site) string {
	text := site.Name
	if host := site.Settings["host"]; host.Loopback() || host.Wildcard() {
		written := "(host=%q)"
		if site.Name == expressHelper {
			written = "({ host: %q })"
		}
		text += fmt.Sprintf(written, host)
	}
	return inert.Quote(text) + " at " + inert.Quote(site.String())
}

// because says that the transport is built here, and what the SDK does of itself.
func (s scene) because(fact string) string {
	return fmt.Sprintf("%s sets up the transport, and %s %s.", cite(s.Site), s.release(), fact)
}

// turnsOff says that a site's setting disables the SDK's guard.
func turnsOff(site capture.Site, setting string) string {
	return fmt.Sprintf("%s turns the SDK's guard off with %s.", cite(site), inert.Quote(setting))
}
