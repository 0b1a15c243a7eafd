package probe

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/wire"
)

// A Request is a normal client's, until edits change it.
type Request struct {
	wire.Request
	Step capture.Step
	// ID is the JSON-RPC id whose answer is awaited, if any.
	ID      int
	Session *Session
	// Credentialed is set when credentials that the server accepts go along.
	Credentialed bool
	// Patience shortens the wait for a reply that a sound server may never give.
	Patience time.Duration

	changed []string
	// mayBeDropped marks a message that an HTTP+SSE server may accept and never answer.
	mayBeDropped bool
}

// An Edit is one way in which a probe departs from the control.
type Edit func(*Request)

// Stranger is a caller who has no credentials.
func Stranger(*Request) {}

// Set gives a header a value.
func Set(name, value string) Edit {
	return func(r *Request) {
		r.Header = r.Header.With(name, value)
		r.mark(name)
	}
}

// Drop takes a header out.
func Drop(name string) Edit {
	return func(r *Request) {
		if r.Header.Has(name) {
			r.Header = r.Header.Without(name)
			r.mark(name)
		}
	}
}

// All joins edits into one.
func All(edits ...Edit) Edit {
	return func(r *Request) {
		for _, edit := range edits {
			edit(r)
		}
	}
}

// OnPOST leaves other methods alone.
func OnPOST(edit Edit) Edit {
	return func(r *Request) {
		if r.Method == http.MethodPost {
			edit(r)
		}
	}
}

// InBody replaces the first occurrence of some text.
func InBody(old, replacement string) Edit {
	return func(r *Request) { r.Body = strings.Replace(r.Body, old, replacement, 1) }
}

// InPath changes the path, and keeps the query.
func InPath(change func(path string) string) Edit {
	return func(r *Request) {
		path, query, _ := strings.Cut(r.Target, "?")
		r.Target = withQuery(change(path), query)
	}
}

// AddQuery adds parameters to the URL.
func AddQuery(query string) Edit {
	return func(r *Request) { r.Target = withQuery(r.Target, query) }
}

// MayBeDropped says that an HTTP+SSE server may accept the message and never answer it.
func MayBeDropped(r *Request) { r.mayBeDropped = true }

// BeforeVersionHeader makes the request one of 2025-03-26, the only revision that has batches.
// One of 2026-07-28 stays as it is.
func BeforeVersionHeader(r *Request) {
	if !r.Header.Has(capture.MethodHeader) {
		r.Header = r.Header.Without(capture.VersionHeader)
	}
}

// BreakJSON cuts the end off the body.
func BreakJSON(r *Request) {
	r.Body = r.Body[:len(r.Body)-2]
	MayBeDropped(r)
}

// Carrying adds credentials that the server accepts.
func Carrying(credentials capture.Header) Edit {
	return func(r *Request) {
		for _, name := range credentials.Names() {
			r.Header = r.Header.With(name, credentials.Get(name))
			r.Credentialed = true
		}
	}
}

func (r *Request) mark(name string) {
	if !slices.Contains(r.changed, name) {
		r.changed = append(r.changed, name)
	}
}

// record returns the request as the capture keeps it, before redaction.
func (r *Request) record() capture.Exchange {
	x := capture.Exchange{Step: r.Step, Request: capture.Request{
		Method: r.Method, Target: r.Target, Header: r.Header, Body: r.Body,
		Changed: slices.Clone(r.changed), Credentialed: r.Credentialed,
	}}
	if size := len(r.Body) + r.Padding; size > keptRequest && !r.Step.SignsIn() {
		x.Request.Body, x.Request.Size = inert.Clip(r.Body, keptRequest), size
	}
	if r.Chunked {
		x.Request.Header = r.Header.With("Transfer-Encoding", "chunked")
	}
	return x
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
