// Package browser knows what a browser lets a page do across origins, after the Fetch standard.
package browser

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

// The CORS headers.
const (
	AllowOrigin      = "Access-Control-Allow-Origin"
	AllowCredentials = "Access-Control-Allow-Credentials"
	AllowHeaders     = "Access-Control-Allow-Headers"
	AllowMethods     = "Access-Control-Allow-Methods"
	ExposeHeaders    = "Access-Control-Expose-Headers"
	RequestHeaders   = "Access-Control-Request-Headers"
	RequestMethod    = "Access-Control-Request-Method"
)

// A Page is a script on another origin.
type Page struct {
	Origin string
	// Credentials is set when it has the browser attach cookies or Basic authentication.
	Credentials bool
}

// PageOf returns the page that sent a request, as one that asks for no credentials.
func PageOf(request capture.Request) Page { return Page{Origin: request.Header.Get("Origin")} }

// CanRead reports whether the page may read a reply with these headers.
func (p Page) CanRead(reply capture.Header) bool {
	allowed := reply.Get(AllowOrigin)
	if p.Credentials {
		return allowed == p.Origin && AllowsCredentials(reply)
	}
	return allowed == "*" || allowed == p.Origin && allowed != ""
}

// CanSee reports whether the page may read the named header of a reply.
func (p Page) CanSee(reply capture.Header, name string) bool {
	return reply.Has(name) && p.CanRead(reply) && p.covers(reply.Get(ExposeHeaders), name)
}

// CanPOST reports whether, after this reply to its preflight, the page may POST with the named headers.
func (p Page) CanPOST(preflight capture.Reply, names []string) bool {
	refused := func(name string) bool { return !p.covers(preflight.Header.Get(AllowHeaders), name) }
	return preflight.Status/100 == 2 && p.CanRead(preflight.Header) && !slices.ContainsFunc(names, refused)
}

func (p Page) covers(list, name string) bool {
	return Lists(list, name) || !p.Credentials && Lists(list, "*")
}

// AllowsCredentials reports whether a reply carries the one value that browsers honour.
func AllowsCredentials(reply capture.Header) bool { return reply.Get(AllowCredentials) == "true" }

// Lists reports whether a comma-separated header value holds the item.
func Lists(list, item string) bool {
	for listed := range strings.SplitSeq(list, ",") {
		if strings.EqualFold(strings.TrimSpace(listed), item) {
			return true
		}
	}
	return false
}

// UnsafeHeaders names the headers of an MCP request that make a browser ask first, as it lists them.
func UnsafeHeaders(request capture.Header) []string {
	var names []string
	if request.MediaType() == "application/json" {
		names = append(names, "content-type")
	}
	for _, name := range []string{capture.MethodHeader, capture.VersionHeader, capture.SessionHeader} {
		if request.Has(name) {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

// Ambient returns those of the credentials that a browser attaches by itself.
func Ambient(credentials capture.Header) capture.Header {
	return slices.DeleteFunc(slices.Clone(credentials), func(line string) bool {
		line = strings.ToLower(line)
		return !strings.HasPrefix(line, "cookie:") && !strings.HasPrefix(line, "authorization: basic ")
	})
}
