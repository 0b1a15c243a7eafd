package probe

import (
	"context"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/shape"
)

// mostRoutes is how many are tried on one port.
const mostRoutes = 1000

// sendToOthers probes what each port has besides MCP, and takes up the routes that turn out to be MCP.
func (r *run) sendToOthers(ctx context.Context, b *battery) {
	r.redactor = r.secrets().Redactor()
	round := func(add func(*listener)) {
		for _, l := range r.listeners {
			if l.base.Address != "" {
				add(l)
			}
		}
		b.send(ctx, r.others(), Guards)
	}
	round((*listener).addUsualRoutes)
	round((*listener).addKnownRoutes)
	round((*listener).addKnownSockets)
	round((*listener).addOtherAddress)
	r.search(ctx, (*listener).routesThatAnswerLikeMCP)
	b.send(ctx, r.others(), Clients)
}

func (r *run) others() []*Endpoint {
	var all []*Endpoint
	for _, l := range r.listeners {
		all = append(all, l.others...)
	}
	return all
}

func (l *listener) addUsualRoutes() {
	for _, route := range append([]string{capture.MadeUpRoute}, usualRoutes...) {
		l.addOther(capture.HTTPRoute, l.base.Address, route)
	}
	for _, route := range append([]string{capture.MadeUpRoute}, usualSockets...) {
		l.addOther(capture.WebSocket, l.base.Address, route)
	}
	for _, e := range l.endpoints {
		if !e.Evidence.Secondary {
			l.addOther(capture.WebSocket, l.base.Address, e.Route)
		}
	}
}

// addKnownRoutes adds those of the log, the source and the server's own API description.
func (l *listener) addKnownRoutes() {
	if !l.run.rationsLogins() {
		l.declareDescribedRoutes()
	}
	l.declareUnderEndpoint()
	for _, route := range l.declaredPaths {
		l.addOther(capture.HTTPRoute, l.base.Address, route)
	}
}

// addKnownSockets adds the known routes that may upgrade. One that does gives a plain GET an error or a page, not JSON.
func (l *listener) addKnownSockets() {
	// A server that upgrades on a made-up path does so on all.
	upgradesAnywhere := slices.ContainsFunc(l.others, func(e *Endpoint) bool {
		return e.Route == capture.MadeUpRoute && upgraded(e)
	})
	givesJSON := map[string]bool{}
	for _, e := range filter(l.others, gaveJSON) {
		givesJSON[e.Route] = true
	}
	for _, route := range l.declaredPaths {
		declared := l.declared[route]
		mayUpgrade := declared.Takes(http.MethodGet) && !givesJSON[route]
		if declared.WebSocket || mayUpgrade && !upgradesAnywhere {
			l.addOther(capture.WebSocket, l.base.Address, route)
		}
	}
}

func upgraded(e *Endpoint) bool { return SocketControl.Results(e.Evidence).Allowed().Any() }

func gaveJSON(e *Endpoint) bool {
	return slices.ContainsFunc(RouteControl.Results(e.Evidence).Allowed(), func(x Result) bool {
		return x.Content() == shape.Object || x.Content() == shape.List
	})
}

func (l *listener) declareDescribedRoutes() {
	for _, e := range l.others {
		for _, route := range slices.Sorted(maps.Keys(e.operations)) {
			l.declare(Route{Path: route, Methods: e.operations[route], From: capture.FromDescription})
		}
	}
}

// addOtherAddress repeats the routes that gave JSON where a guard may hold for loopback only.
func (l *listener) addOtherAddress() {
	at := slices.IndexFunc(l.addresses, func(address string) bool { return !loopback.Host(address) })
	if at < 0 {
		return
	}
	for _, e := range l.others {
		if gaveJSON(e) || upgraded(e) {
			l.addOther(e.Evidence.Kind, l.addresses[at], e.Route)
		}
	}
}

func (l *listener) addOther(kind capture.Kind, address, route string) {
	place := l.base
	place.Address, place.Route = address, route
	key := otherKey{kind, place}
	if l.hasOther[key] || kind == capture.HTTPRoute && l.belongsToMCP(route) {
		return
	}
	l.hasOther[key] = true
	e := l.newEndpoint(place, "")
	e.Evidence.Kind = kind
	e.takePaceOf(l.firstServed())
	declared := l.declared[route]
	if declared != nil && nameSaysItActs(route, declared.Takes(http.MethodGet)) {
		e.leftOut = capture.NameSaysItActs
	}
	l.others = append(l.others, e)
}

type otherKey struct {
	kind  capture.Kind
	place capture.Place
}

// belongsToMCP reports whether a path is an endpoint's own, or the one for its messages.
func (l *listener) belongsToMCP(route string) bool {
	route = strings.TrimSuffix(route, "/")
	return slices.ContainsFunc(l.endpoints, func(e *Endpoint) bool {
		messages, _, _ := strings.Cut(e.Session().target, "?")
		isOwn := route == strings.TrimSuffix(e.Route, "/") && route != capture.MadeUpRoute
		return isOwn || messages != "" && route == strings.TrimSuffix(messages, "/")
	})
}

// routesThatAnswerLikeMCP are those whose name did not say that they are.
func (l *listener) routesThatAnswerLikeMCP() []*candidate {
	if l.servesEveryPath() {
		return nil
	}
	var routes []string
	for _, e := range l.others {
		controls := RouteControl.Results(e.Evidence).Decided()
		if l.declared[e.Route] != nil && controls.Any() && l.answersLikeMCP(e.Route, controls[0].Exchange) {
			routes = append(routes, e.Route)
		}
	}
	return l.candidates(candidate{place: l.base}, routes)
}

// refusalsOfGET are the statuses with which MCP's SDKs turn a plain GET down.
var refusalsOfGET = []int{http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable}

// answersLikeMCP reads the reply of a declared route to a plain GET.
func (l *listener) answersLikeMCP(route string, get capture.Exchange) bool {
	turnedDown := slices.Contains(refusalsOfGET, get.Reply.Status)
	takesEveryMethod := l.declared[route].Methods == nil
	folder, _ := path.Split(strings.TrimSuffix(route, "/"))
	switch {
	case turnedDown && get.Content() == shape.MCPError:
		return true
	case !takesEveryMethod:
		return false
	case turnedDown && l.isInLog(route):
		return true // what an MCP server prints at its start is mostly its endpoint
	default:
		wantsPOSTOrStream := get.Reply.Status == http.StatusMethodNotAllowed || get.Content() == shape.EventStream
		return LooksLikeMCP(folder) && wantsPOSTOrStream
	}
}
