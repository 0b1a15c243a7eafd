package probe

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// An Endpoint is a place that is being probed, and what has been learnt there.
// Its fields change only between groups of attempts.
type Endpoint struct {
	capture.Place
	// Evidence is what has been sent so far, not yet redacted. It only grows.
	Evidence *capture.Endpoint

	run      *run
	listener *listener
	era      era

	// The URL's query goes with every request, unless it is a key, which only the normal client has.
	query, key string
	// credentialed is set when the normal client sends credentials.
	credentialed bool
	served       bool
	version      string
	method       string
	// roundTrip is the time that the control took, and slowest that of the whole opening.
	roundTrip, slowest time.Duration

	// session is the control's. It is nil until the control has been served.
	session *Session
	// sessionLost is set from a restart until the control has opened another.
	sessionLost bool
	single      bool
	// lender is the endpoint whose only session this one uses, if any.
	lender *Endpoint
	// streamUnlikely is set when HTTP+SSE is sought on a route that serves a later era.
	streamUnlikely bool
	// guessed is set for a path that is only on rampart's own list.
	guessed bool

	ids issuedIDs

	// leftOut is set for a route that gets no request at all.
	leftOut capture.Obstacle
	// operations are those of the API description that this route gave, if it did.
	operations map[string][]string
}

func (l *listener) newEndpoint(place capture.Place, query string) *Endpoint {
	e := &Endpoint{
		Place: place, Evidence: &capture.Endpoint{Place: place},
		run: l.run, listener: l, query: query, method: "tools/list",
	}
	switch place.Era {
	case capture.SSE:
		e.era = &sseEra{}
	case capture.Modern:
		e.era, e.version = modernEra{}, string(capture.Modern)
	default:
		e.era = streamableEra{}
	}
	return e
}

// takePaceOf expects the server to be as quick here as on another endpoint, which may be nil.
func (e *Endpoint) takePaceOf(other *Endpoint) {
	if other != nil {
		e.slowest, e.roundTrip = other.slowest, other.roundTrip
	}
}

// Session is the control's session. It has no id where the server issues none.
func (e *Endpoint) Session() *Session {
	switch {
	case e.lender != nil:
		return e.lender.Session()
	case e.session == nil:
		return &Session{target: e.Route}
	default:
		return e.session
	}
}

// HasSessions reports whether a caller must open a session before it can call.
func (e *Endpoint) HasSessions() bool { return e.Era.AnswersOnStream() || e.Session().ID != "" }

// SingleSession reports whether the server keeps only one session at a time.
func (e *Endpoint) SingleSession() bool { return e.single }

// Served reports whether the control was served.
func (e *Endpoint) Served() bool { return e.served }

// Credentialed reports whether the normal client sends credentials here.
func (e *Endpoint) Credentialed() bool { return e.credentialed }

// HasVersionHeader reports whether requests name the protocol's revision in a header.
func (e *Endpoint) HasVersionHeader() bool {
	return !e.Era.AnswersOnStream() && e.version >= firstWithHeader
}

// Deployment says where the server runs.
func (e *Endpoint) Deployment() capture.Deployment { return e.run.plan.Deployment }

// Listing is the method that the control calls.
func (e *Endpoint) Listing() string { return e.method }

// RoundTrip is the time that the control took.
func (e *Endpoint) RoundTrip() time.Duration { return e.roundTrip }

// Hostname is the name under which a normal client knows the server.
func (e *Endpoint) Hostname() string { return (&url.URL{Host: e.Host}).Hostname() }

// OnPort adds the port that a browser would to a host name, which is none for a scheme's default.
func (e *Endpoint) OnPort(name string) string {
	if port := e.listener.port; port != "80" && port != "443" {
		return name + ":" + port
	}
	return name
}

// WithSessionID replaces the session's id, wherever the era carries it; "" takes it out.
func (e *Endpoint) WithSessionID(id string) Edit { return e.era.withSessionID(id) }

// IssuedIDs returns the session ids that the endpoint has issued.
func (e *Endpoint) IssuedIDs() []string { return e.ids.all() }

// Beside returns the endpoint that serves another era on the same route and address, or nil.
func (e *Endpoint) Beside(era capture.Era) *Endpoint {
	place := e.Place
	place.Era = era
	return firstOf(e.listener.endpoints, func(other *Endpoint) bool { return other.Place == place && other.served })
}

// isBelow reports whether the route is a longer path than another's, by more than a slash.
func (e *Endpoint) isBelow(other *Endpoint) bool {
	rest, ok := strings.CutPrefix(e.Route, other.Route+"/")
	return ok && rest != ""
}

// Declaration is nil for a route that rampart only guessed.
func (e *Endpoint) Declaration() *capture.Declaration { return e.listener.declared[e.Route] }

// MadeUpRoute returns the evidence of a plain route that does not exist on the same port, or nil.
func (e *Endpoint) MadeUpRoute() *capture.Endpoint {
	madeUp := firstOf(e.listener.others, func(other *Endpoint) bool {
		return other.Route == capture.MadeUpRoute && other.Evidence.Kind == capture.HTTPRoute
	})
	if madeUp == nil {
		return nil
	}
	return madeUp.Evidence
}

// exchange sends one request as the endpoint's kind, and its era, require.
func (e *Endpoint) exchange(ctx context.Context, a *Attempt, r Request) capture.Reply {
	switch e.Evidence.Kind {
	case capture.HTTPRoute:
		return exchangeOnRoute(ctx, a, r)
	case capture.WebSocket:
		return exchangeOnSocket(ctx, a, r)
	default:
		return e.era.exchange(ctx, a, r)
	}
}

func (e *Endpoint) add(a capture.Attempt) { e.Evidence.Attempts = append(e.Evidence.Attempts, a) }

// issuedIDs is a sample of session ids. It is safe for concurrent use.
type issuedIDs struct {
	mu  sync.Mutex
	ids []string
	// beforeRestart counts those of earlier starts of the server, which a later one may issue again.
	beforeRestart int
}

func (s *issuedIDs) add(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.ids[:s.beforeRestart], id) {
		s.ids = append(s.ids, id)
	}
}

func (s *issuedIDs) all() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ids)
}

func (s *issuedIDs) noteRestart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beforeRestart = len(s.ids)
}
