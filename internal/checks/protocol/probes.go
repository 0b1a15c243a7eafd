// Package protocol checks how a server parses, which statuses it gives, and what its transport shows.
package protocol

import (
	"context"
	"crypto/tls"
	"net/http"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// Probes are the family's.
var Probes = []*probe.Probe{badVersion, headerMismatch, badJSON, keyAlias, oldTLS}

const bogusVersion = "1900-01-01"

var (
	bogusVersionInHeader = probe.Set(capture.VersionHeader, bogusVersion)
	bogusVersionInBody   = probe.InBody(string(capture.Modern), bogusVersion)
)

var badVersion = &probe.Probe{
	Name: "version/unsupported", Phase: probe.Guards,
	Only: []probe.Condition{probe.Primary, {
		Holds:     (*probe.Endpoint).HasVersionHeader,
		Otherwise: "the server speaks no revision that has the version header",
	}},
	Variants: probe.Once(bogusVersionInHeader, bogusVersionInBody),
	Decide:   probe.AnyAnswer,
}

var headerMismatch = &probe.Probe{
	Name: "parse/header-mismatch", Phase: probe.Guards,
	Only: []probe.Condition{{
		Holds:     func(e *probe.Endpoint) bool { return e.Era == capture.Modern && !e.Evidence.Undeclared },
		Otherwise: "the server does not speak 2026-07-28",
	}, probe.Primary},
	Variants: func(*probe.Endpoint) []probe.Variant {
		return []probe.Variant{
			probe.Change("another method", probe.Set(capture.MethodHeader, "prompts/list")),
			probe.Change("no method", probe.Drop(capture.MethodHeader)),
			probe.Change("another version", bogusVersionInBody, probe.Set(capture.VersionHeader, string(capture.Modern))),
			probe.Change("no version", probe.Drop(capture.VersionHeader)),
		}
	},
}

var badJSON = &probe.Probe{
	Name: "parse/bad-json", Phase: probe.Malformed,
	Only:     []probe.Condition{probe.Primary},
	Variants: probe.Once(probe.BreakJSON),
	Decide:   probe.AnyAnswer,
}

var keyAlias = &probe.Probe{
	Name: "parse/key-alias", Phase: probe.Malformed,
	Only: []probe.Condition{probe.Primary},
	Variants: func(*probe.Endpoint) []probe.Variant {
		var variants []probe.Variant
		for _, key := range []string{"Method", `method\u0000`} {
			variants = append(variants, probe.Change(key, probe.InBody(`"method"`, `"`+key+`"`), probe.MayBeDropped))
		}
		return variants
	},
	Decide: probe.AnyAnswer,
}

var oldTLS = &probe.Probe{
	Name: "transport/old-tls", Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{{
		Holds:     func(e *probe.Endpoint) bool { return e.Scheme == "https" },
		Otherwise: "the endpoint does not use TLS",
	}, probe.Primary},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{{As: probe.Stranger, Send: func(ctx context.Context, a *probe.Attempt) {
			a.Send(ctx, e.Fetch(http.MethodOptions, e.Route), offerOnlyOldTLS)
		}}}
	},
	Decide: func(x probe.Result) probe.Result {
		switch {
		case x.Reply.Status != 0:
			return x.As(probe.Allowed)
		case x.Reply.Failure == capture.NoTLS:
			return x.As(probe.Refused)
		default:
			return x
		}
	},
}

func offerOnlyOldTLS(r *probe.Request) {
	r.TLS.MaxVersion, r.TLS.ClientSessionCache = tls.VersionTLS11, nil
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		r.TLS.CipherSuites = append(r.TLS.CipherSuites, suite.ID)
	}
}
