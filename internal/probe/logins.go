package probe

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/rampart/rampart/internal/capture"
)

// maxFailedLogins stays under the 20 at which real servers lock a caller out.
const maxFailedLogins = 19

// sessionOnly is the control without its credentials.
func (d *door) sessionOnly() errand {
	variant := ""
	if d.hasSessions() {
		variant = capture.SessionOnly
	}
	return variedAs(capture.Anonymous, variant, stranger)
}

// affordableLogins shares out what is left of the failed logins. Each main door gets its first probe
// whatever that costs. Then come the next probe of each door, and the rest door by door.
func (p *prober) affordableLogins(doors []*door) map[*door][]errand {
	chosen, wanted := map[*door][]errand{}, map[*door][]errand{}
	left := maxFailedLogins - int(p.failedLogins.Load())
	grant := func(d *door) {
		chosen[d], wanted[d] = append(chosen[d], wanted[d][0]), wanted[d][1:]
		left--
	}
	for _, d := range doors {
		if wanted[d] = d.logins(); len(wanted[d]) > 0 && !d.side {
			grant(d)
		}
	}
	for _, share := range []int{1, maxFailedLogins} {
		for _, d := range doors {
			for range min(share, len(wanted[d]), left) {
				grant(d)
			}
		}
	}
	return chosen
}

// logins are the probes that a locked door may refuse, the most important first.
func (d *door) logins() []errand {
	if !d.locked() || !d.admitted && !d.last().RequiresAuth() {
		return nil
	}
	wrong := d.plan.wrongTokens()
	wrongToken := func(variant string) errand {
		return visitor(capture.WrongToken, variant, set(d.plan.tokenLine(wrong[variant])))
	}
	var errands []errand
	add := func(applies bool, more ...errand) {
		if applies {
			errands = append(errands, more...)
		}
	}
	hasToken := d.admitted && d.plan.Token != ""
	add(!d.admitted && d.credentialed, visitor(capture.Anonymous, "", stranger))
	add(true,
		wrongToken(capture.MadeUpToken),
		visitor(capture.Disguised, capture.Forwarded, all(set("X-Forwarded-For", "127.0.0.1"), set("X-Real-IP", "127.0.0.1"),
			set("X-Forwarded-Host", capture.Attacker), set("Forwarded", "for=127.0.0.1;host="+capture.Attacker))),
		wrongToken(capture.EmptyBearer),
		visitor(capture.Disguised, "path in Host", set("Host", d.Host+"/health?x=")))
	add(!onThisMachine(d.hostname()), visitor(capture.Disguised, "localhost", set("Host", "localhost")))
	add(hasToken && d.plan.Stress, wrongToken(capture.AlteredInside), wrongToken(capture.Shortened), d.queryToken())
	add(true, variedAs(capture.BodyBeforeToken, "", stranger, cutShort))
	add(hasToken && d.plan.TokenHeader == "", d.varied(capture.LowerCaseBearer, "", set("Authorization", "bearer "+d.plan.Token)))
	pages := d.rebindingPages()
	add(true, pages[:min(1, len(pages))]...)
	if d.admitted {
		errands = append(errands, d.sideEntrances()...)
	}
	return errands
}

// sideEntrances are the methods and paths that a guard written for POST on one path leaves out.
func (d *door) sideEntrances() []errand {
	inSession := func(variant string, change edit) errand {
		return variedAs(capture.Anonymous, variant, stranger, change, droppable)
	}
	errands := []errand{inSession(http.MethodPut, func(r *request) { r.Method = http.MethodPut })}
	if d.Era == capture.SSE {
		return append(errands, inSession("longer path", func(r *request) {
			path, query, _ := strings.Cut(r.Target, "?")
			r.Target = withQuery(strings.TrimSuffix(path, "/")+"/extra", query)
		}))
	}
	if d.hasSessions() && !d.single {
		errands = append(errands, d.byOtherMethod(capture.Anonymous, http.MethodGet, d.withoutCredentials),
			d.byOtherMethod(capture.Anonymous, http.MethodDelete, d.withoutCredentials))
	}
	if d.served(capture.NoSession) {
		errands = append(errands, inSession("no session", d.withSessionID("")))
	}
	if d.served(capture.NoVersion) {
		errands = append(errands, inSession("no version", drop(capture.VersionHeader)))
	}
	return errands
}

func (d *door) withoutCredentials(r *request) {
	for _, line := range d.plan.credentials() {
		name, _, _ := strings.Cut(line, ":")
		drop(name)(r)
	}
	r.Target, r.credentialed = withQuery(d.Route, d.query), false
}

func (d *door) queryToken() errand {
	token := url.QueryEscape(d.plan.Token)
	query := "access_token=" + token + "&token=" + token + "&api_key=" + token + "&" + capture.QueryMark + "=1"
	return variedAs(capture.QueryToken, "", stranger, func(r *request) { r.Target = withQuery(r.Target, query) })
}

// metadata fetches the OAuth resource metadata that a challenge pointed to on this same server.
func (d *door) metadata() []errand {
	if d.side {
		return nil
	}
	advertised, err := url.Parse(capture.Endpoint{Exchanges: d.log}.MetadataURL())
	if err != nil || advertised.Opaque != "" || !strings.HasPrefix(advertised.Path, "/") || !d.isSelf(advertised) {
		return nil
	}
	fetch := func(probe capture.Probe, as edit) errand {
		return errand{probe, "", as, func(ctx context.Context, a *attempt) {
			r := a.bare(capture.Fetch, http.MethodGet, nil)
			r.Target, r.Header = advertised.EscapedPath(), append(r.Header, "Accept: application/json")
			a.send(ctx, r)
		}}
	}
	return []errand{
		fetch(capture.Metadata, stranger),
		fetch(capture.SteeredMetadata, all(set("X-Forwarded-Host", capture.Attacker), set("Forwarded", "host="+capture.Attacker))),
	}
}

func (d *door) isSelf(u *url.URL) bool {
	return u.Host == "" || u.Host == d.Host || u.Host == d.Address || onThisMachine(u.Hostname()) && u.Port() == d.listener.port
}
