package probe

import (
	"context"
	"crypto/tls"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// A door is one era on one route of one address, and what has been learnt there.
// Its fields change only between runs of errands.
type door struct {
	*prober
	capture.Place
	listener *listener
	// The URL's query goes with every request, unless it proves to be a key.
	query, key string
	log        []capture.Exchange

	// side is set on a further route or address; twin is then the main door of its era, if there is one.
	side bool
	twin *door
	// unlikely is set while seeking HTTP+SSE on a route that serves a later era.
	unlikely bool

	// caller adds the credentials, if any, with which the control was served.
	caller       edit
	credentialed bool
	admitted     bool
	version      string
	method       string
	// roundTrip is the time that the control took, and slowest that of the whole opening.
	roundTrip, slowest time.Duration

	// home is the session of the control. It has no id where the server issues none.
	home *session
	// spare is a second session, there to be ended.
	spare  *session
	single bool
	// fragile is set when a refused request can end the session that it is in.
	fragile bool
	mail    *mailbox

	issuedMu sync.Mutex
	issued   []string
}

// A session is a conversation that a handshake or a stream began.
type session struct {
	id string
	// farewell is the request that ends a Streamable HTTP session.
	farewell *attempt
	// In HTTP+SSE, messages go to target, and ended is closed with the stream.
	target string
	hangUp context.CancelFunc
	ended  chan struct{}
}

func (d *door) tlsConfig() *tls.Config {
	if d.Scheme != "https" {
		return nil
	}
	return &tls.Config{
		ServerName:         d.hostname(),
		RootCAs:            d.roots(),
		ClientSessionCache: d.tickets,
		MinVersion:         tls.VersionTLS10, // A server with only old TLS is a finding, not a reason to stop.
	}
}

func (d *door) hostname() string { return (&url.URL{Host: d.Host}).Hostname() }

func onThisMachine(hostname string) bool {
	ip, err := netip.ParseAddr(hostname)
	return hostname == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// hasSessions reports whether a caller must open a session before it can call.
func (d *door) hasSessions() bool { return d.Era == capture.SSE || d.home != nil && d.home.id != "" }

// begin opens a session with the one request that yields its id, and returns nil if that fails.
func (a *attempt) begin(ctx context.Context, edits ...edit) (*session, capture.Exchange) {
	s := &session{}
	var x capture.Exchange
	if a.Era == capture.SSE {
		r := a.listen(nil)
		r.session = s
		if x = a.send(ctx, r, edits...); x.Reply.Answer != capture.EndpointEvent {
			return nil, x
		}
	} else {
		if x = a.send(ctx, a.initialize(nil), edits...); !x.Opened() {
			return nil, x
		}
		s.id = x.Reply.Header.Get(capture.SessionHeader)
		s.farewell = &attempt{door: a.door, errand: a.errand}
	}
	a.listener.opened(s)
	if s.id != "" && a.probe != capture.ChosenSession {
		a.issuedMu.Lock()
		defer a.issuedMu.Unlock()
		a.issued = append(a.issued, s.id)
	}
	return s, x
}

// greet completes the handshake of a session that has begun.
func (a *attempt) greet(ctx context.Context, s *session) {
	if a.Era == capture.SSE && !a.send(ctx, a.initialize(s)).Opened() {
		return
	}
	a.send(ctx, a.initialized(s))
}

// close ends the session, unless a probe already has. The request is not part of the evidence.
func (s *session) close(ctx context.Context) {
	if s.hangUp != nil {
		s.hangUp()
		<-s.ended
	} else if a := s.farewell; a != nil && s.id != "" {
		a.send(ctx, a.end(s))
	}
}

func (d *door) sample() []string {
	d.issuedMu.Lock()
	defer d.issuedMu.Unlock()
	return slices.Clone(d.issued)
}

// served reports whether a call of the probe has been served, in the named variant if one is given.
func (d *door) served(probe capture.Probe, variant ...string) bool {
	return slices.ContainsFunc(d.log, func(x capture.Exchange) bool {
		return x.Probe == probe && x.Served() && (variant == nil || x.Variant == variant[0])
	})
}

// locked reports whether the door has only served callers with credentials.
func (d *door) locked() bool { return !d.admitted || d.credentialed && !d.served(capture.Anonymous) }
