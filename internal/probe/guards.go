package probe

import (
	"context"
	"net/netip"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

const bogusVersion = "1900-01-01"

// simpleTypes are the ways to label a body that need no preflight; "" is no label at all.
var simpleTypes = []string{
	"text/plain", "text/plain; a=application/json", "", "application/x-www-form-urlencoded", "multipart/form-data",
}

// checkGuards sends the control with one thing changed, all within the door's own session.
// Meanwhile it finds out whether the server has room for a second.
func (d *door) checkGuards(ctx context.Context) {
	switch {
	case !d.admitted:
	case d.side:
		if d.twin != nil {
			d.single, d.fragile = d.twin.single, d.twin.fragile
		}
		d.run(ctx, d.guardProbes())
	case !d.hasSessions():
		d.run(ctx, d.guardProbes())
	default:
		before, evicts := len(d.log), false
		if d.losesSession(ctx, append(d.guardProbes(), d.furtherSessions()...)) {
			// One of those ended the session under the others. Only apart do they show which.
			d.log, d.fragile = d.log[:before], true
			d.fragile = d.losesSession(ctx, d.guardProbes())
			evicts = d.losesSession(ctx, d.furtherSessions())
		}
		d.single = evicts || d.spare == nil || d.spare.id != "" && d.spare.id == d.home.id
	}
}

// losesSession runs the errands, and reports whether the control needed a new session afterwards.
func (d *door) losesSession(ctx context.Context, errands []errand) bool {
	home := d.home
	d.run(ctx, errands)
	d.checkpoint(ctx)
	return d.home != home
}

func (d *door) guardProbes() []errand {
	errands := slices.Concat(d.originProbes(), d.mediaTypeProbes())
	if d.credentialed {
		errands = append(errands, d.sessionOnly())
	}
	if d.home.id != "" {
		errands = append(errands, d.varied(capture.NoSession, "", d.withSessionID("")))
	}
	if !d.side {
		errands = append(errands, d.versionProbes()...)
	}
	return errands
}

// A foreignOrigin is an origin that a stranger's page can have.
type foreignOrigin struct {
	probe capture.Probe
	value string
}

func (d *door) foreignOrigins() []foreignOrigin {
	origins := []foreignOrigin{
		{capture.ForeignOrigin, "http://" + d.onOurPort(capture.Attacker)},
		{capture.ForeignOrigin, "https://" + capture.Attacker},
		{capture.NullOrigin, "null"},
	}
	for _, host := range d.lookalikes() {
		origins = append(origins, foreignOrigin{capture.LookalikeOrigin, d.Scheme + "://" + host})
	}
	return origins
}

// lookalikes are names that a stranger can own, and that begin like the ones a server trusts.
func (d *door) lookalikes() []string {
	names := []string{"localhost", "127.0.0.1"}
	if ip, err := netip.ParseAddr(d.hostname()); !slices.Contains(names, d.hostname()) && (err != nil || ip.Is4()) {
		names = append(names, d.hostname())
	}
	for i, name := range names {
		names[i] = d.onOurPort(name + "." + capture.Attacker)
	}
	return names
}

// onOurPort adds the port that a browser would, which is none for the scheme's default.
func (d *door) onOurPort(name string) string {
	if port := d.listener.port; port != "80" && port != "443" {
		return name + ":" + port
	}
	return name
}

func (d *door) originProbes() []errand {
	var errands []errand
	for _, origin := range d.foreignOrigins() {
		errands = append(errands, d.varied(origin.probe, origin.value, set("Origin", origin.value)))
	}
	if d.plan.Deployment == capture.Local {
		for _, host := range []string{d.onOurPort(capture.Attacker), d.lookalikes()[0]} {
			errands = append(errands, d.varied(capture.ForeignHost, host, set("Host", host)))
		}
	}
	return errands
}

func labelled(mediaType string) edit {
	if mediaType == "" {
		return drop("Content-Type")
	}
	return set("Content-Type", mediaType)
}

func labelName(mediaType string) string {
	if mediaType == "" {
		return "no Content-Type"
	}
	return mediaType
}

func (d *door) mediaTypeProbes() []errand {
	var errands []errand
	for _, mediaType := range simpleTypes {
		errands = append(errands, d.varied(capture.NotJSON, labelName(mediaType), labelled(mediaType), droppable))
	}
	return errands
}

func (d *door) versionProbes() []errand {
	if !d.hasVersionHeader() {
		return nil
	}
	bogusHeader := set(capture.VersionHeader, bogusVersion)
	if d.Era != capture.Modern {
		return []errand{
			d.varied(capture.BadVersion, "", bogusHeader),
			d.varied(capture.NoVersion, "", drop(capture.VersionHeader)),
		}
	}
	bogusBody := inBody(d.version, bogusVersion)
	return []errand{
		d.varied(capture.BadVersion, "", bogusHeader, bogusBody),
		d.varied(capture.HeaderMismatch, "another method", set(capture.MethodHeader, "prompts/list")),
		d.varied(capture.HeaderMismatch, "no method", drop(capture.MethodHeader)),
		d.varied(capture.HeaderMismatch, "another version", bogusBody, func(r *request) { r.mark(capture.VersionHeader) }),
		d.varied(capture.HeaderMismatch, "no version", drop(capture.VersionHeader)),
	}
}

// oddInput is what a careless parser trips over.
func (d *door) oddInput() []errand {
	if !d.admitted || d.side {
		return nil
	}
	return []errand{
		// First, so that the visitors' refusals are confirmed before anything here can upset the server.
		d.varied(capture.Control, ""),
		d.varied(capture.BadJSON, "", cutShort),
		d.varied(capture.KeyAlias, "Method", inBody(`"method"`, `"Method"`), droppable),
		d.varied(capture.KeyAlias, `method\u0000`, inBody(`"method"`, `"method\u0000"`), droppable),
	}
}

func cutShort(r *request) { r.Body, r.droppable = r.Body[:len(r.Body)-2], true }
