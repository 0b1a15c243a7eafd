package probe

import (
	"context"
	"crypto/tls"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sessionid"
)

// plainSamples, with the sessions that other probes open, make a sample of at least eight ids.
const plainSamples = 3

// furtherSessions are a second one of the client's, and a stranger's if none has been tried yet.
func (d *door) furtherSessions() []errand {
	errands := []errand{{capture.NewSession, "second", d.caller, func(ctx context.Context, a *attempt) { d.spare, _ = a.begin(ctx) }}}
	if d.credentialed && !slices.ContainsFunc(d.log, func(x capture.Exchange) bool { return x.Probe == capture.Anonymous }) {
		errands = append(errands, visitor(capture.Anonymous, "", stranger))
	}
	return errands
}

// withSessionID replaces the session's id, wherever the era carries it; "" takes it out.
func (d *door) withSessionID(id string) edit {
	switch {
	case d.Era != capture.SSE && id == "":
		return drop(capture.SessionHeader)
	case d.Era != capture.SSE:
		return set(capture.SessionHeader, id)
	}
	return func(r *request) {
		r.droppable = true
		at := strings.LastIndex(r.Target, r.session.id)
		if path, _, _ := strings.Cut(r.Target, "?"); id == "" && at > len(path) && r.session.id != "" {
			r.Target = path
		} else if at >= 0 {
			r.Target = r.Target[:at] + id + r.Target[at+len(r.session.id):]
		}
	}
}

func (d *door) sessionProbes() []errand {
	if d.side || !d.hasSessions() || d.home.id == "" {
		return nil
	}
	issued := d.sample()
	errands := []errand{d.varied(capture.ForgedSession, "", d.withSessionID(sessionid.Forge(issued, 1)))}
	if d.single {
		return errands
	}
	if d.plan.SecondToken != "" && d.credentialed {
		other := all(carrying(d.plan.withToken(d.plan.SecondToken)), d.withKey)
		errands = append(errands, visitor(capture.OthersSession, capture.OwnSession, other),
			variedAs(capture.OthersSession, "", other))
	}
	samples := plainSamples
	if d.Era == capture.SSE {
		samples += 3
	} else {
		errands = append(errands, d.chosenSession(sessionid.Forge(issued, 2)), d.endedSession())
	}
	for n := range samples {
		errands = append(errands, errand{capture.NewSession, strconv.Itoa(n + 3), d.caller, func(ctx context.Context, a *attempt) { a.begin(ctx) }})
	}
	return errands
}

// chosenSession offers an id of our own in the handshake, and then uses it.
func (d *door) chosenSession(id string) errand {
	return errand{capture.ChosenSession, "", d.caller, func(ctx context.Context, a *attempt) {
		if s, _ := a.begin(ctx, a.withSessionID(id)); s != nil {
			a.send(ctx, a.initialized(s), a.withSessionID(id))
			a.send(ctx, a.call(s), a.withSessionID(id))
		}
	}}
}

func (d *door) endedSession() errand {
	return errand{capture.EndedSession, "", d.caller, func(ctx context.Context, a *attempt) {
		a.greet(ctx, d.spare)
		a.endAndCheck(ctx, d.spare)
	}}
}

// endAndCheck asks, with edits, for the session's end, and if that is confirmed sees whether it came.
func (a *attempt) endAndCheck(ctx context.Context, s *session, edits ...edit) {
	if a.send(ctx, a.end(s), edits...).Outcome() == capture.Succeeded {
		s.farewell = nil
		a.send(ctx, a.call(s))
	}
}

// byOtherMethod sends a GET or a DELETE with edits, in a session opened for the purpose.
func (d *door) byOtherMethod(probe capture.Probe, method string, edits ...edit) errand {
	return errand{probe, method, d.caller, func(ctx context.Context, a *attempt) {
		var s *session
		if a.hasSessions() {
			if s, _ = a.begin(ctx); s == nil {
				return
			}
		}
		if method == http.MethodGet {
			a.send(ctx, a.listen(s), edits...)
		} else {
			a.endAndCheck(ctx, s, edits...)
		}
	}}
}

// transportProbes repeat the guards' checks on the other methods, and look at the connection itself.
func (d *door) transportProbes() []errand {
	if d.side {
		return nil
	}
	var errands []errand
	if d.Scheme == "https" {
		errands = append(errands, errand{capture.OldTLS, "", stranger, func(ctx context.Context, a *attempt) {
			a.send(ctx, a.bare(capture.Fetch, http.MethodOptions, nil), oldTLS)
		}})
	}
	if d.Era == capture.Streamable || d.Era == capture.Modern && mainOfEra(d.listener.doors, capture.Streamable) == nil {
		errands = append(errands, errand{capture.ListenToServer, "", d.caller, func(ctx context.Context, a *attempt) {
			a.send(ctx, a.listen(a.home))
		}})
	}
	if !d.hasSessions() || d.single {
		return errands
	}
	origin, host := set("Origin", d.foreignOrigins()[0].value), set("Host", d.onOurPort(capture.Attacker))
	local := d.plan.Deployment == capture.Local
	opening := func(probe capture.Probe, change edit) errand {
		return errand{probe, "new session", d.caller, func(ctx context.Context, a *attempt) { a.begin(ctx, change) }}
	}
	switch {
	case d.Era == capture.Streamable && local:
		errands = append(errands, d.byOtherMethod(capture.ForeignHost, http.MethodGet, host), d.byOtherMethod(capture.ForeignHost, http.MethodDelete, host))
		fallthrough
	case d.Era == capture.Streamable:
		errands = append(errands, opening(capture.ForeignOrigin, origin), d.byOtherMethod(capture.ForeignOrigin, http.MethodDelete, origin))
	case local:
		errands = append(errands, opening(capture.ForeignHost, host))
	}
	return errands
}

func oldTLS(r *request) {
	r.TLS.MaxVersion, r.TLS.ClientSessionCache = tls.VersionTLS11, nil
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		r.TLS.CipherSuites = append(r.TLS.CipherSuites, suite.ID)
	}
}
