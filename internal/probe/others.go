package probe

import (
	"context"
	"maps"
	"net/http"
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
	for _, path := range append([]string{capture.MadeUpRoute}, usualRoutes...) {
		l.addOther(capture.HTTPRoute, l.base.Address, path)
	}
	for _, path := range append([]string{capture.MadeUpRoute}, usualSockets...) {
		l.addOther(capture.WebSocket, l.base.Address, path)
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
	// A server that upgrades on a made-up path does so on all.
	upgradesAnywhere := slices.ContainsFunc(l.others, func(e *Endpoint) bool {
		return e.Route == capture.MadeUpRoute && SocketControl.Results(e.Evidence).Allowed().Any()
	})
	for _, path := range l.declaredPaths {
		declared := l.declared[path]
		l.addOther(capture.HTTPRoute, l.base.Address, path)
		if declared.WebSocket || !upgradesAnywhere && declared.Takes(http.MethodGet) {
			l.addOther(capture.WebSocket, l.base.Address, path)
		}
	}
}

func (l *listener) declareDescribedRoutes() {
	for _, e := range l.others {
		for _, path := range slices.Sorted(maps.Keys(e.operations)) {
			l.declare(Route{Path: path, Methods: e.operations[path], From: capture.FromDescription})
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
		gaveJSON := RouteControl.Results(e.Evidence).Allowed().Where(func(x Result) bool {
			return x.Content() == shape.Object || x.Content() == shape.List
		})
		if gaveJSON.Any() || SocketControl.Results(e.Evidence).Allowed().Any() {
			l.addOther(e.Evidence.Kind, l.addresses[at], e.Route)
		}
	}
}

func (l *listener) addOther(kind capture.Kind, address, path string) {
	place := l.base
	place.Address, place.Route = address, path
	key := otherKey{kind, place}
	if l.hasOther[key] || kind == capture.HTTPRoute && l.belongsToMCP(path) {
		return
	}
	l.hasOther[key] = true
	e := l.newEndpoint(place, "")
	e.Evidence.Kind = kind
	if known := l.firstServed(); known != nil {
		e.slowest, e.roundTrip = known.slowest, known.roundTrip
	}
	if declared := l.declared[path]; declared != nil && NameSaysItActs(path, declared.Takes(http.MethodGet)) {
		e.leftOut = capture.NameSaysItActs
	}
	l.others = append(l.others, e)
}

type otherKey struct {
	kind  capture.Kind
	place capture.Place
}

// belongsToMCP reports whether a path is an endpoint's own, or the one for its messages.
func (l *listener) belongsToMCP(path string) bool {
	path = strings.TrimSuffix(path, "/")
	return slices.ContainsFunc(l.endpoints, func(e *Endpoint) bool {
		messages, _, _ := strings.Cut(e.Session().target, "?")
		isOwn := path == strings.TrimSuffix(e.Route, "/") && path != capture.MadeUpRoute
		return isOwn || messages != "" && path == strings.TrimSuffix(messages, "/")
	})
}

// routesThatAnswerLikeMCP are those whose name did not say that they are.
func (l *listener) routesThatAnswerLikeMCP() []*candidate {
	if l.servesEveryPath() {
		return nil
	}
	var paths []string
	for _, e := range l.others {
		controls := RouteControl.Results(e.Evidence).Decided()
		if declared := l.declared[e.Route]; declared != nil && controls.Any() && answersLikeMCP(controls[0].Exchange, e.Route, *declared) {
			paths = append(paths, e.Route)
		}
	}
	return l.candidates(candidate{place: l.base}, paths)
}

func answersLikeMCP(get capture.Exchange, path string, declared capture.Declaration) bool {
	status := get.Reply.Status
	turnedDown := status == http.StatusBadRequest || status == http.StatusMethodNotAllowed || status == http.StatusNotAcceptable
	// A handler for every method, right under a path called mcp, that has nothing for a plain GET.
	mountedUnderMCP := declared.Methods == nil && LooksLikeMCP(path[:strings.LastIndex(strings.TrimSuffix(path, "/"), "/")+1])
	return turnedDown && get.Content() == shape.MCPError ||
		mountedUnderMCP && (status == http.StatusMethodNotAllowed || get.Content() == shape.EventStream)
}
