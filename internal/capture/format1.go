package capture

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/secret"
)

// The parts of format 1 that format 2 spells differently. It held only what was sent, in one list for each endpoint.
type (
	format1 struct {
		Setup struct {
			Stress bool `json:"rough"`
		}
		Endpoints []format1Endpoint `json:"doors"`
		Trials    []struct {
			Endpoint *format1Endpoint `json:"door"`
		}
	}
	format1Endpoint struct {
		Endpoint
		Side      bool
		Exchanges []NamedExchange
	}
)

// migrateFormat1 completes c, into which the same data has been read as if it were of the current format.
func migrateFormat1(data []byte, c *Capture) error {
	var old format1
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	c.Format, c.MigratedFrom, c.Setup.Stress = Format, 1, old.Setup.Stress
	c.Endpoints = []*Endpoint{}
	for _, recorded := range old.Endpoints {
		e := recorded.migrate()
		accountForFormat1(c, e)
		c.Endpoints = append(c.Endpoints, e)
	}
	for i, trial := range old.Trials {
		if trial.Endpoint != nil {
			c.Trials[i].Endpoint = trial.Endpoint.migrate()
		}
	}
	return nil
}

func (old format1Endpoint) migrate() *Endpoint {
	e := old.Endpoint
	e.Secondary, e.Attempts = old.Side, nil
	for i, x := range old.Exchanges {
		if i == 0 || x.Name() != old.Exchanges[i-1].Name() {
			e.Attempts = append(e.Attempts, Attempt{Probe: renamed(x), Variant: x.Variant})
		}
		a := &e.Attempts[len(e.Attempts)-1]
		x.Reply.HoldsToken = strings.Contains(x.Reply.Body+strings.Join(x.Reply.Header, ""), string(secret.Token))
		a.Exchanges = append(a.Exchanges, x.Exchange)
		a.Sent++
	}
	served := e.Served()
	var nextControl *Attempt
	for i := range slices.Backward(e.Attempts) {
		a := &e.Attempts[i]
		switch {
		case a.Probe == Control:
			nextControl = a
		case !served || nextControl == nil:
			a.After = ControlFailed
		case a.Last().RefusedLike(nextControl.Exchanges[0]):
			a.After = ControlRefusedAlike
		case slices.ContainsFunc(nextControl.Exchanges, Exchange.Served):
			a.After = ControlServed
		default:
			a.After = ControlFailed
		}
	}
	return &e
}

// renamed gives variants that have since become probes of their own their new names.
func renamed(x NamedExchange) Probe {
	otherMethod := slices.Contains([]string{http.MethodGet, http.MethodDelete, "new session"}, x.Variant)
	switch {
	case x.Probe == "origin/foreign" && otherMethod:
		return "origin/other-request"
	case x.Probe == "host/foreign" && otherMethod:
		return "host/other-request"
	case x.Probe == "auth/anonymous" && x.Variant != "":
		return "auth/other-request"
	case x.Probe == "auth/wrong-token" && (x.Variant == "altered" || x.Variant == "shortened"):
		return "auth/near-token"
	default:
		return x.Probe
	}
}

// format1Probes says of each probe of format 1 whether it applied to the endpoint.
func format1Probes(c *Capture, e *Endpoint) map[Probe]bool {
	primary, local := !e.Secondary, c.Deployment == Local
	sessions := primary && e.Sessions != nil
	severalSessions := sessions && !e.Sessions.Single
	credentialed := e.Control().Request.Credentialed
	locked := requiredCredentials(e)
	token := locked && c.Setup.TokenLength > 0
	return map[Probe]bool{
		"origin/foreign": true, "origin/lookalike": true, "origin/null": true, "host/foreign": local,
		"origin/other-request": severalSessions && e.Era == Streamable, "host/other-request": severalSessions && local,
		"page/rebinding": local && e.Scheme != "https" && !locked, "page/cors": !locked, "page/blind-post": !locked,

		"parse/media-type": true, "parse/bad-json": primary, "parse/key-alias": primary,
		"parse/header-mismatch": primary && e.Era == Modern,
		"version/unsupported":   primary && e.Era != SSE && e.Version >= "2025-06-18",
		"transport/old-tls":     primary && e.Scheme == "https",

		"session/missing": e.Sessions != nil, "session/forged": sessions, "session/new": severalSessions,
		"session/chosen": severalSessions && e.Era == Streamable, "session/ended": severalSessions && e.Era == Streamable,
		"session/other-caller": severalSessions && credentialed && c.Setup.SecondToken,
		"session/stream":       primary && e.Era == Streamable,

		"auth/anonymous": credentialed, "auth/other-request": locked, "auth/disguised": locked,
		"auth/wrong-token": locked, "auth/body-first": locked, "auth/near-token": token, "auth/query-token": token,
		"auth/lower-case-bearer": token && c.Setup.TokenHeader == "",
		"auth/metadata":          false, "auth/steered-metadata": false,

		"limit/huge-body": primary, "limit/huge-batch": primary, "limit/crasher": primary, "limit/held-open": primary && !local,
	}
}

func requiredCredentials(e *Endpoint) bool {
	strangerServed := slices.ContainsFunc(e.Attempts, func(a Attempt) bool {
		return a.Probe == "auth/anonymous" && a.Last().Served()
	})
	return !e.Served() || e.Control().Request.Credentialed && !strangerServed
}

// accountForFormat1 adds what format 1 left unsaid, so that the capture is as complete as it was.
func accountForFormat1(c *Capture, e *Endpoint) {
	applied, locked := format1Probes(c, e), requiredCredentials(e)
	var unsent []Attempt
	for probe, applies := range applied {
		if slices.ContainsFunc(e.Attempts, func(a Attempt) bool { return a.Probe == probe }) {
			continue
		}
		if applies {
			unsent = append(unsent, Attempt{Probe: probe, NotSent: format1Obstacle(c, e, probe)})
		} else {
			unsent = append(unsent, Attempt{Probe: probe, DoesNotApply: "it did not apply to this server when the capture was taken"})
		}
	}
	slices.SortFunc(unsent, func(a, b Attempt) int { return cmp.Compare(a.Probe, b.Probe) })
	e.Attempts = append(e.Attempts, unsent...)
	for i, a := range e.Attempts {
		e.Attempts[i].BeyondCore = optionalInFormat1(a, locked)
	}
}

func format1Obstacle(c *Capture, e *Endpoint, probe Probe) Obstacle {
	stress := strings.HasPrefix(string(probe), "limit/") || probe == "auth/near-token" || probe == "auth/query-token"
	switch {
	case !e.Served():
		return NoAccess
	case stress && !c.Setup.Stress:
		return NeedsStress
	case c.Outage != nil:
		return ServerDown
	case strings.HasPrefix(string(probe), "auth/"):
		return LoginLimit
	default:
		return Deadline
	}
}

// optionalInFormat1 reports whether the rules of that time reached a verdict without the attempt.
func optionalInFormat1(a Attempt, locked bool) bool {
	switch a.Probe {
	case "origin/other-request", "host/other-request", "session/chosen", "session/new", "limit/crasher":
		return true
	case "auth/other-request":
		return a.Variant != "session id only"
	case "auth/disguised":
		return a.Variant != "forwarded"
	case "page/rebinding", "page/cors", "page/blind-post":
		return locked
	default:
		return a.NotSent == LoginLimit
	}
}
