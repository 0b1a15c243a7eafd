package probe

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

const (
	offeredVersion = "2025-11-25"
	// firstWithHeader is the first revision that has the version header.
	firstWithHeader = "2025-06-18"
	clientInfo      = `{"name":"rampart","version":"1"}`
)

// A request is a real client's, until edits change it.
type request struct {
	wire.Request
	step capture.Step
	// id is the JSON-RPC id whose answer is awaited, if any.
	id      int
	session *session
	changed []string

	credentialed bool
	// droppable marks a message that an HTTP+SSE server may accept and never answer.
	droppable bool
}

// An edit is one way in which a probe departs from the control.
type edit func(*request)

func set(name, value string) edit {
	return func(r *request) {
		r.Header = r.Header.With(name, value)
		r.mark(name)
	}
}

func drop(name string) edit {
	return func(r *request) {
		if r.Header.Has(name) {
			r.Header = r.Header.Without(name)
			r.mark(name)
		}
	}
}

// all joins edits into one.
func all(edits ...edit) edit {
	return func(r *request) {
		for _, e := range edits {
			e(r)
		}
	}
}

// onPOST leaves other methods alone.
func onPOST(e edit) edit {
	return func(r *request) {
		if r.Method == http.MethodPost {
			e(r)
		}
	}
}

func inBody(old, replacement string) edit {
	return func(r *request) { r.Body = strings.Replace(r.Body, old, replacement, 1) }
}

func droppable(r *request) { r.droppable = true }

// carrying adds credentials that the server accepts.
func carrying(credentials capture.Header) edit {
	return func(r *request) {
		for _, line := range credentials {
			name, _, _ := strings.Cut(line, ":")
			r.Header = r.Header.With(name, credentials.Get(name))
			r.credentialed = true
		}
	}
}

func (r *request) mark(name string) {
	if !slices.Contains(r.changed, name) {
		r.changed = append(r.changed, name)
	}
}

func withQuery(target, query string) string {
	switch {
	case query == "":
		return target
	case strings.Contains(target, "?"):
		return target + "&" + query
	default:
		return target + "?" + query
	}
}

// bare is a request with no body. The session s may be nil.
func (d *door) bare(step capture.Step, method string, s *session) request {
	r := request{step: step, session: s, Request: wire.Request{
		Address: d.Address,
		TLS:     d.tlsConfig(),
		Method:  method,
		Target:  withQuery(d.Route, d.query),
		Header:  capture.Header{"Host: " + d.Host, "User-Agent: rampart"},
	}}
	switch {
	case s == nil:
	case d.Era == capture.SSE:
		r.Target = s.target
	case s.id != "":
		r.Header = r.Header.With(capture.SessionHeader, s.id)
	}
	if d.hasVersionHeader() && step != capture.Handshake && step != capture.Fetch {
		r.Header = r.Header.With(capture.VersionHeader, d.version)
	}
	return r
}

func (d *door) hasVersionHeader() bool { return d.Era != capture.SSE && d.version >= firstWithHeader }

func (d *door) post(step capture.Step, s *session, body string) request {
	r := d.bare(step, http.MethodPost, s)
	r.Header = append(r.Header, "Content-Type: application/json", "Accept: application/json, text/event-stream")
	r.Body = body
	return r
}

// rpc is a JSON-RPC request with a fresh id. params may be empty.
func (d *door) rpc(step capture.Step, s *session, method, params string) request {
	if d.Era == capture.Modern {
		params = fmt.Sprintf(`{"_meta":{"%[1]s/protocolVersion":%[2]q,"%[1]s/clientCapabilities":{},"%[1]s/clientInfo":%[3]s}}`,
			"io.modelcontextprotocol", d.version, clientInfo)
	}
	if params != "" {
		params = `,"params":` + params
	}
	id := int(d.lastID.Add(1))
	r := d.post(step, s, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q%s}`, id, method, params))
	r.id = id
	if d.Era == capture.Modern {
		r.Header = append(r.Header, capture.MethodHeader+": "+method)
	}
	return r
}

func (d *door) initialize(s *session) request {
	params := fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":%s}`, offeredVersion, clientInfo)
	return d.rpc(capture.Handshake, s, "initialize", params)
}

func (d *door) initialized(s *session) request {
	return d.post(capture.Notify, s, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// call is the control: a listing, which changes nothing.
func (d *door) call(s *session) request { return d.rpc(capture.Call, s, d.method, "") }

func (d *door) listen(s *session) request {
	r := d.bare(capture.Stream, http.MethodGet, s)
	r.Header = append(r.Header, "Accept: text/event-stream")
	return r
}

func (d *door) end(s *session) request { return d.bare(capture.End, http.MethodDelete, s) }
