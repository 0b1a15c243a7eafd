package probe

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

const mostRedirects = 3

// A candidate is a route on which MCP is sought.
type candidate struct {
	listener *listener
	// place has an era only if no other is to be tried.
	place capture.Place
	// named is set when the user gave this path, which may then have the credentials unasked.
	named bool
	// guessed is set when the path is only on rampart's own list.
	guessed bool
	// like is an endpoint that has the same route, and so the same query and need of credentials. It may be nil.
	like *Endpoint

	query, key string
}

// try returns the endpoints that answered on the route, or else the one that tells best why none did.
func (c *candidate) try(ctx context.Context) []*Endpoint {
	var weighed []capture.Attempt
	if c.like != nil {
		c.query, c.key = c.like.query, c.like.key
	} else if c.named && c.listener.run.plan.Query != "" {
		weighed = c.weighQuery(ctx)
	}
	eras := c.eras()
	withCredentials := c.named || c.like != nil && c.like.credentialed
	first := c.connect(ctx, eras[0], withCredentials, nil)
	for range mostRedirects {
		moved, ok := c.redirect(first.Evidence.Control().Reply)
		if !ok {
			break
		}
		place := c.place
		place.Route = moved
		if !c.listener.claim(place, c) {
			return []*Endpoint{first}
		}
		c.place = place
		first = c.connect(ctx, eras[0], withCredentials, nil)
	}
	first.Evidence.Attempts = append(weighed, first.Evidence.Attempts...)

	others := mapAll(c.listener.run, c.erasAfter(first, eras[1:]), func(era capture.Era) *Endpoint {
		return c.connect(ctx, era, withCredentials || first.credentialed, first)
	})
	tried := append([]*Endpoint{first}, others...)
	// An era that is locked or throttled while another is open is an endpoint still, and an untested one.
	found := filter(tried, func(e *Endpoint) bool {
		x := e.Evidence.Control()
		return e.speaksMCP() || x.Throttled() || e == first && x.Reply.Status == http.StatusUnauthorized
	})
	if len(found) > 0 {
		return found
	}
	telling := slices.IndexFunc(tried, func(e *Endpoint) bool { return e.refused() || busy(e.Evidence.Control().Reply) })
	return []*Endpoint{tried[max(0, telling)]}
}

// weighQuery finds out whether the URL's query is a key, which no page or stranger has,
// or only says which server is meant, as any caller can.
func (c *candidate) weighQuery(ctx context.Context) []capture.Attempt {
	e := c.endpoint(c.eras()[0])
	a := e.newAttempt(capture.Control, "without the query", Stranger)
	if s, _ := a.Open(ctx); s != nil {
		a.Greet(ctx, s)
		a.Send(ctx, e.Call(s))
		if s.end != nil {
			s.end(ctx) // the server may keep only one
		}
	}
	if !a.Last().RequiresAuth() {
		c.query = c.listener.run.plan.Query
		return nil
	}
	c.key = c.listener.run.plan.Query
	return []capture.Attempt{a.record()}
}

func (c *candidate) eras() []capture.Era {
	switch {
	case c.place.Era != "":
		return []capture.Era{c.place.Era}
	case strings.HasSuffix(strings.TrimSuffix(c.place.Route, "/"), "/sse"):
		return []capture.Era{capture.SSE, capture.Streamable, capture.Modern}
	default:
		return []capture.Era{capture.Streamable, capture.Modern, capture.SSE}
	}
}

// erasAfter leaves out the eras that the first one's reply rules out.
func (c *candidate) erasAfter(first *Endpoint, eras []capture.Era) []capture.Era {
	x := first.Evidence.Control()
	isFurther := len(c.listener.endpoints) > 0
	if x.Reply.Status == 0 && !first.speaksMCP() || isFurther && first.refused() {
		return nil
	}
	return filter(eras, func(era capture.Era) bool {
		switch era {
		case capture.Modern:
			return first.Era != capture.Streamable || !noSuchRoute(x.Reply)
		case capture.SSE:
			// This can mean listening to a silent stream, so the first endpoints' probes do not wait for it.
			return isFurther || !first.served
		default:
			return true
		}
	})
}

func (c *candidate) endpoint(era capture.Era) *Endpoint {
	place := c.place
	place.Era = era
	e := c.listener.newEndpoint(place, c.query)
	e.key, e.guessed = c.key, c.guessed
	e.takePaceOf(c.listener.firstServed())
	return e
}

// connect tries one era. before is the era that was tried first on this route, or nil.
func (c *candidate) connect(ctx context.Context, era capture.Era, withCredentials bool, before *Endpoint) *Endpoint {
	e := c.endpoint(era)
	e.takePaceOf(before)
	e.streamUnlikely = before != nil && before.served || c.like != nil && c.like.Era != era

	// A second session could end the only one, so that one is tried here first.
	primary := c.listener.primaryOf(era)
	if primary != nil && primary.single {
		if era.AnswersOnStream() && e.Route != primary.Route {
			return e
		}
		borrower := c.endpoint(era)
		borrower.lender, borrower.era, borrower.single = primary, primary.era, true
		borrower.version, borrower.method = primary.version, primary.method
		borrower.connect(ctx, withCredentials)
		x := borrower.Evidence.Control()
		hasOwnSessions := x.Outcome() == capture.Refused && x.Reply.Answer == capture.Error
		if !hasOwnSessions {
			return borrower
		}
	}
	e.connect(ctx, withCredentials)
	return e
}

// redirect follows a framework's routing, and nothing that leads to another server.
func (c *candidate) redirect(reply capture.Reply) (path string, ok bool) {
	if reply.Status/100 != 3 {
		return "", false
	}
	here := &url.URL{Scheme: c.place.Scheme, Host: c.place.Host, Path: c.place.Route}
	to, err := here.Parse(reply.Header.Get("Location"))
	// The scheme is not compared: behind a TLS proxy, a framework still writes "http" in its redirect.
	if err != nil || to.Host != c.place.Host && to.Host != c.place.Address {
		return "", false
	}
	path = to.EscapedPath()
	if path == c.place.Route || path == "" {
		return "", false
	}
	keepsMethod := reply.Status == http.StatusTemporaryRedirect || reply.Status == http.StatusPermanentRedirect
	return path, path == otherSlash(c.place.Route) || keepsMethod && strings.Contains(path, "mcp")
}

func noSuchRoute(reply capture.Reply) bool {
	return (reply.Status == http.StatusNotFound || reply.Status == http.StatusMethodNotAllowed) && reply.Answer == ""
}
