package probe

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

// A route is a path on which MCP is sought.
type route struct {
	*listener
	capture.Place
	// named is set when the user gave this path, which may then have the token unasked.
	named bool
	// main holds the doors found so far.
	main []*door
	// redirects counts those followed to get here.
	redirects int
}

// search returns the doors on those paths that have not been tried yet.
func (l *listener) search(ctx context.Context, base route, paths []string) []*door {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !l.claim(path) })
	tried := collect(l.prober, paths, func(path string) []*door {
		r := base
		r.Route = path
		return r.try(ctx)
	})
	var doors []*door
	for _, d := range tried {
		if d.Route == capture.MadeUpRoute && len(d.log) > 0 && d.log[0].RequiresAuth() {
			l.lockedThroughout = true
		}
		if d.speaksMCP() || d.barred() {
			doors = append(doors, d)
		} else if len(d.log) > 0 && base.main == nil {
			l.misses = append(l.misses, capture.Miss{Place: d.Place, Exchange: d.last(), Named: base.named})
		}
	}
	return doors
}

func (l *listener) claim(path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tried[path] {
		return false
	}
	l.tried[path] = true
	return true
}

// try returns the doors that answered on this route, or else the one that tells best why none did.
func (r route) try(ctx context.Context) []*door {
	eras := []capture.Era{capture.Streamable, capture.Modern, capture.SSE}
	if strings.HasSuffix(strings.TrimSuffix(r.Route, "/"), "/sse") {
		eras = []capture.Era{capture.SSE, capture.Streamable, capture.Modern}
	}
	first := r.door(eras[0])
	knock := r.knock(ctx, first, r.named)
	if moved, ok := r.redirect(knock.Reply); ok {
		if !r.claim(moved) {
			return []*door{first}
		}
		r.Route, r.redirects = moved, r.redirects+1
		return r.try(ctx)
	}
	if knock.Reply.Status == 0 && len(first.log) > 0 || r.main != nil && first.barred() {
		r.enter(ctx, first, knock)
		return []*door{first}
	}

	doors := []*door{first}
	tasks := []func(){func() { r.enter(ctx, first, knock) }}
	for _, era := range eras[1:] {
		if era == capture.Modern && eras[0] == capture.Streamable && noSuchRoute(knock.Reply) {
			continue
		}
		if era == capture.SSE && knock.Opened() && r.main == nil {
			continue // see streamBeside
		}
		d := r.door(era)
		d.unlikely, d.slowest, d.roundTrip = era == capture.SSE && knock.Opened(), first.slowest, min(first.slowest, 4*grace)
		asked := r.named || first.credentialed
		doors = append(doors, d)
		tasks = append(tasks, func() { r.enter(ctx, d, r.knock(ctx, d, asked)) })
	}
	r.together(tasks...)

	// An era that is locked or throttled while another is open is a door still, and an untested one.
	found := slices.DeleteFunc(slices.Clone(doors), func(d *door) bool {
		status := d.last().Reply.Status
		return !d.speaksMCP() && status != http.StatusTooManyRequests && (d != first || status != http.StatusUnauthorized)
	})
	if len(found) > 0 {
		return found
	}
	return []*door{doors[max(0, slices.IndexFunc(doors, (*door).barred))]}
}

// streamBeside seeks HTTP+SSE on the route of a main Streamable HTTP door. That is rare,
// and can mean listening to a silent stream, so the main door's battery does not wait for it.
func (r route) streamBeside(ctx context.Context, main *door) []*door {
	if main.Era != capture.Streamable || !main.admitted || slices.ContainsFunc(r.main, func(d *door) bool { return d.Era == capture.SSE && d.Route == main.Route }) {
		return nil
	}
	r.Route = main.Route
	d := r.door(capture.SSE)
	d.query, d.unlikely = main.query+main.key, true
	if r.enter(ctx, d, r.knock(ctx, d, main.credentialed)); !d.speaksMCP() {
		return nil
	}
	return []*door{d}
}

func (r route) door(era capture.Era) *door {
	place, query := r.Place, ""
	place.Era = era
	if r.named {
		query = r.plan.Query
	}
	d := r.newDoor(place, query)
	d.twin = mainOfEra(r.main, era)
	if r.main != nil {
		d.slowest, d.roundTrip = r.main[0].slowest, r.main[0].roundTrip
	}
	return d
}

// knock opens no second session on a server that allows only one.
func (r route) knock(ctx context.Context, d *door, asked bool) capture.Exchange {
	switch {
	case d.twin == nil || !d.twin.single:
		return d.knock(ctx, asked)
	case d.Era == capture.Streamable:
		d.borrow(ctx)
	}
	return d.last()
}

func (route) enter(ctx context.Context, d *door, knock capture.Exchange) {
	if !d.single {
		d.enter(ctx, knock)
	}
	d.unlikely = false
}

// redirect follows a framework's routing, and nothing that leads to another server.
func (r route) redirect(reply capture.Reply) (path string, ok bool) {
	if reply.Status/100 != 3 {
		return "", false
	}
	here := &url.URL{Scheme: r.Scheme, Host: r.Host, Path: r.Route}
	to, err := here.Parse(reply.Header.Get("Location"))
	if err != nil || to.Host != r.Host && to.Host != r.Address {
		return "", false
	}
	// Behind a TLS proxy, a framework still writes "http" in its redirect.
	path = to.EscapedPath()
	if path == r.Route || path == "" {
		return "", false
	}
	keepsMethod := reply.Status == http.StatusTemporaryRedirect || reply.Status == http.StatusPermanentRedirect
	return path, path == otherSlash(r.Route) || keepsMethod && r.main == nil && strings.Contains(path, "mcp") && r.redirects < 3
}

func noSuchRoute(reply capture.Reply) bool {
	return (reply.Status == http.StatusNotFound || reply.Status == http.StatusMethodNotAllowed) && reply.Answer == ""
}
