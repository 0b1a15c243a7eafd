package rules

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
)

// Where names places in prose. The eras of a route, and its spellings with and without a last slash, are one name.
func Where(places ...capture.Place) string {
	const most = 3
	var seen, names []string
	for _, p := range places {
		key := p.Address + strings.TrimSuffix(p.Route, "/")
		if !slices.Contains(seen, key) {
			seen, names = append(seen, key), append(names, inert.Quote(p.Address+p.Route))
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return And(names)
}

// And joins the items of a list as a sentence does.
func And(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Name names an attempt in prose.
func Name(a capture.Attempt) string { return "the probe " + inert.Quote(a.Name()) }

// Sent quotes one of the request's headers.
func Sent(x probe.Result, header string) string {
	if !x.Request.Header.Has(header) {
		return "no " + inert.Quote(header)
	}
	return inert.Quote(header + ": " + x.Request.Header.Get(header))
}

// Got quotes one of the reply's headers.
func Got(x probe.Result, header string) string {
	return inert.Quote(header + ": " + inert.Clip(x.Reply.Header.Get(header), 200))
}

// RequestKind is a noun for the request.
func RequestKind(x probe.Result) string {
	switch method := x.Request.Method; {
	case x.Step == capture.Upgrade:
		return "WebSocket upgrade"
	case x.Step == capture.Handshake:
		return "handshake"
	case method == http.MethodGet, method == http.MethodDelete, method == http.MethodPut:
		return method
	default:
		return "request"
	}
}
