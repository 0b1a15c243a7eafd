// Package reach finds the ways by which a web page gets through. Its probes serve several families of rules.
package reach

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// Probes are the package's.
var Probes = []*probe.Probe{ForeignOrigin, LookalikeOrigin, NullOrigin, ForeignHost, NotJSON, Rebinding, CORS, BlindPOST}

// The control, with an Origin that a stranger's page can have.
var (
	ForeignOrigin   = originProbe("origin/foreign", foreignOrigins)
	LookalikeOrigin = originProbe("origin/lookalike", lookalikeOrigins)
	NullOrigin      = originProbe("origin/null", nullOrigin)

	// OriginProbes are all three.
	OriginProbes = []*probe.Probe{ForeignOrigin, LookalikeOrigin, NullOrigin}
)

// An origin has a name that holds no port, and so is the same in every run.
type origin struct{ name, value string }

func originProbe(name capture.Probe, origins func(*probe.Endpoint) []origin) *probe.Probe {
	return &probe.Probe{Name: name, Phase: probe.Guards, Variants: func(e *probe.Endpoint) []probe.Variant {
		var variants []probe.Variant
		for _, o := range origins(e) {
			variants = append(variants, probe.Change(o.name, probe.Set("Origin", o.value)))
		}
		return variants
	}}
}

// AttackerOrigin is the plainest foreign origin.
func AttackerOrigin(e *probe.Endpoint) string { return "http://" + e.OnPort(capture.Attacker) }

func foreignOrigins(e *probe.Endpoint) []origin {
	const secure = "https://" + capture.Attacker
	return []origin{{"http://" + capture.Attacker, AttackerOrigin(e)}, {secure, secure}}
}

func nullOrigin(*probe.Endpoint) []origin { return []origin{{"null", "null"}} }

func lookalikeOrigins(e *probe.Endpoint) []origin {
	var origins []origin
	// An allowlist that takes any IP address, as is right for Host, also takes a page that is served from one.
	for _, name := range append(lookalikes(e), capture.AttackerIP) {
		origins = append(origins, origin{e.Scheme + "://" + name, e.Scheme + "://" + e.OnPort(name)})
	}
	return origins
}

func allOrigins(e *probe.Endpoint) []origin {
	return slices.Concat(foreignOrigins(e), nullOrigin(e), lookalikeOrigins(e))
}

// lookalikes are names that a stranger can own, and that begin like the ones a server trusts.
func lookalikes(e *probe.Endpoint) []string {
	names := []string{"localhost", "127.0.0.1"}
	if ip, _ := netip.ParseAddr(e.Hostname()); !ip.Is6() && !slices.Contains(names, e.Hostname()) {
		names = append(names, e.Hostname())
	}
	for i := range names {
		names[i] += "." + capture.Attacker
	}
	return names
}

// OriginResults returns what became of each foreign Origin.
func OriginResults(endpoints ...*capture.Endpoint) probe.Results {
	return rules.ResultsOf(OriginProbes, endpoints...)
}

// ForeignHost is the control under a stranger's name.
var ForeignHost = &probe.Probe{
	Name: "host/foreign", Phase: probe.Guards,
	Only: []probe.Condition{probe.LocalServer},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		var variants []probe.Variant
		for _, name := range []string{capture.Attacker, lookalikes(e)[0]} {
			variants = append(variants, probe.Change(name, probe.Set("Host", e.OnPort(name))))
		}
		return variants
	},
	Decide: asOtherSite,
}

// asOtherSite also takes a proxy's default web page as a refusal of the Host.
func asOtherSite(x probe.Result) probe.Result {
	if x.Outcome() == capture.Ignored && x.Reply.Header.MediaType() == "text/html" {
		return x.As(probe.Refused)
	}
	return x
}

// simpleTypes are the ways to label a body that need no preflight; "" is no label at all.
var simpleTypes = []string{
	"text/plain", "text/plain; a=application/json", "", "application/x-www-form-urlencoded", "multipart/form-data",
}

// NotJSON is the control, labelled as a page may send it without asking first.
var NotJSON = &probe.Probe{
	Name: "parse/media-type", Phase: probe.Guards,
	Variants: func(*probe.Endpoint) []probe.Variant {
		var variants []probe.Variant
		for _, mediaType := range simpleTypes {
			variants = append(variants, probe.Change(labelName(mediaType), labelled(mediaType)))
		}
		return variants
	},
}

func labelled(mediaType string) probe.Edit {
	if mediaType == "" {
		return probe.All(probe.Drop("Content-Type"), probe.MayBeDropped)
	}
	return probe.All(probe.Set("Content-Type", mediaType), probe.MayBeDropped)
}

func labelName(mediaType string) string { return cmp.Or(mediaType, "no Content-Type") }
