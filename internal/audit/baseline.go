package audit

import (
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/secret"
)

// A Way is one manner in which a finding shows on one route.
type Way struct {
	Route string      `json:"route"`
	Era   capture.Era `json:"era,omitempty"`
	// Probe is empty for the flaw's plainest form, which includes all others.
	Probe string `json:"probe,omitempty"`
}

// anyNarrowerWay stands for all but the plainest form, in a report that does not list its ways.
const anyNarrowerWay = "*"

func waysOf(rule rules.Rule, v rules.Verdict) []Way {
	var ways []Way
	seen := waySet{}
	for _, x := range v.Hits {
		way := Way{Route: x.Endpoint.Route, Era: x.Endpoint.Era}
		if x.Endpoint.Undeclared {
			way.Era = capture.Streamable // it is most likely that handler, which ignores the version
		}
		if !isPlainest(rule, x) {
			way.Probe = x.Attempt.Name()
		}
		if !seen.includes(way) {
			seen.add(way)
			ways = append(ways, way)
		}
	}
	return ways
}

func isPlainest(rule rules.Rule, x probe.Result) bool {
	if len(rule.Needs) == 0 || rule.ReadsAll || x.Attempt.Probe == capture.Control {
		return true
	}
	results := rule.Needs[0].Results(x.Endpoint)
	return results.Any() && results[0].Attempt.Name() == x.Attempt.Name()
}

// A waySet holds ways without the keys in their routes, since a key may change or be hidden.
type waySet map[Way]bool

func (s waySet) add(w Way) {
	w.Route = secret.WithoutKeys(w.Route)
	s[w] = true
}

// includes reports whether the set has the way, or a wider one.
func (s waySet) includes(w Way) bool {
	route := secret.WithoutKeys(w.Route)
	has := func(probe string) bool { return s[Way{Route: route, Era: w.Era, Probe: probe}] }
	return has("") || w.Probe != "" && (has(w.Probe) || has(anyNarrowerWay))
}

// Has reports whether the report holds the finding, and it has got no worse since.
func (r *Report) Has(f Finding) bool {
	return slices.ContainsFunc(r.Findings, func(known Finding) bool { return known.Rule == f.Rule && known.covers(f) })
}

func (f Finding) covers(now Finding) bool {
	known := waySet{}
	for _, way := range f.ways() {
		known.add(way)
	}
	newWay := slices.ContainsFunc(now.ways(), func(w Way) bool { return !known.includes(w) })
	// Ports are counted and not compared, since many servers take any free one.
	newPort := len(ports(now.Places)) > len(ports(f.Places))
	beyondLoopback := func(p capture.Place) bool { return !p.Loopback() }
	newlyExposed := slices.ContainsFunc(now.Places, beyondLoopback) && !slices.ContainsFunc(f.Places, beyondLoopback)
	return !newWay && !newPort && !newlyExposed
}

// ways works them out from the places and the proof, for a finding that lists none.
func (f Finding) ways() []Way {
	if f.Ways != nil {
		return f.Ways
	}
	var ways []Way
	for _, p := range f.Places {
		way := Way{Route: p.Route, Era: p.Era}
		if f.Proof != nil && isNarrowInFormat1(f.Proof.Exchange) {
			way.Probe = anyNarrowerWay
		}
		ways = append(ways, way)
	}
	return ways
}

// isNarrowInFormat1 goes by the names that probes had when reports first listed no ways.
// The proof was then the plainest form that had been seen.
func isNarrowInFormat1(proof capture.NamedExchange) bool {
	switch proof.Probe {
	case "auth/disguised":
		return true
	case "auth/anonymous":
		return proof.Variant != "" && proof.Variant != "session id only"
	case "auth/wrong-token":
		return proof.Variant != "made-up"
	case "page/rebinding":
		return proof.Variant != ""
	case "origin/foreign", "host/foreign":
		return slices.Contains([]string{http.MethodGet, http.MethodDelete, "new session"}, proof.Variant)
	default:
		return false
	}
}

func ports(places []capture.Place) []string {
	var all []string
	for _, p := range places {
		all = append(all, p.Port())
	}
	slices.Sort(all)
	return slices.Compact(all)
}
