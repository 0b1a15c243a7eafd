package probe

import (
	"fmt"
	"net/http"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

const (
	offeredVersion = "2025-11-25"
	// firstWithHeader is the first revision that has the version header.
	firstWithHeader = "2025-06-18"
	clientInfo      = `{"name":"rampart","version":"1"}`
	handshakeParams = `"protocolVersion":"` + offeredVersion + `","capabilities":{},"clientInfo":` + clientInfo
	// InitializedMessage is the notification that ends a handshake.
	InitializedMessage = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

// Fetch is a request that is not MCP, for any path on the endpoint's port.
func (e *Endpoint) Fetch(method, target string) Request {
	return Request{Step: capture.Fetch, Request: wire.Request{
		Address: e.Address,
		TLS:     e.listener.tlsConfig(e.Place),
		Method:  method,
		Target:  target,
		Header:  capture.Header{"Host: " + e.Host, "User-Agent: rampart", "Accept-Encoding: identity"},
	}}
}

// bare is a request with no body. The session may be nil.
func (e *Endpoint) bare(step capture.Step, method string, s *Session) Request {
	r := e.Fetch(method, withQuery(e.Route, e.query))
	r.Step, r.Session = step, s
	if s != nil {
		e.era.join(&r, s)
	}
	if e.HasVersionHeader() && step != capture.Handshake {
		r.Header = r.Header.With(capture.VersionHeader, e.version)
	}
	return r
}

func (e *Endpoint) post(step capture.Step, s *Session, body string) Request {
	r := e.bare(step, http.MethodPost, s)
	r.Header = append(r.Header, "Content-Type: application/json", "Accept: application/json, text/event-stream")
	r.Body = body
	return r
}

// RPC is a JSON-RPC request with a fresh id. params are the members of an object, without its braces.
func (e *Endpoint) RPC(step capture.Step, s *Session, method, params string) Request {
	r := e.post(step, s, "")
	r.ID = int(e.run.lastID.Add(1))
	e.Calling(method, params)(&r)
	return r
}

// Calling makes a request call another method. params are as for [Endpoint.RPC].
func (e *Endpoint) Calling(method, params string) Edit {
	return func(r *Request) { r.Body = message(r.ID, method, e.era.describe(r, method, params)) }
}

func message(id int, method, params string) string {
	if params != "" {
		params = `,"params":{` + params + `}`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q%s}`, id, method, params)
}

// Initialize is the handshake.
func (e *Endpoint) Initialize(s *Session) Request {
	return e.RPC(capture.Handshake, s, "initialize", handshakeParams)
}

// Call is the control: a listing, which changes nothing.
func (e *Endpoint) Call(s *Session) Request { return e.RPC(capture.Call, s, e.method, "") }

// Ping is the cheapest request that the era has.
func (e *Endpoint) Ping(s *Session) Request {
	return e.RPC(capture.Call, s, e.era.cheapestMethod(), "")
}

// Listen asks for an event stream.
func (e *Endpoint) Listen(s *Session) Request {
	r := e.bare(capture.Stream, http.MethodGet, s)
	r.Header = append(r.Header, "Accept: text/event-stream")
	if e.served {
		// A sound server may hold the headers back until it has something to say.
		r.Patience = e.era.streamPatience(e)
	}
	return r
}

func (e *Endpoint) delete(s *Session) Request { return e.bare(capture.End, http.MethodDelete, s) }
