package capture

import (
	"cmp"
	"fmt"
)

// Probe names what an attempt was meant to find out. Saved captures hold these names.
type Probe string

// Control is the request of a normal client. It opens an endpoint and is repeated between groups of probes.
const Control Probe = "control"

// The reserved names that probes use.
const (
	// Attacker stands for a stranger's site, and AttackerIP for its address. Nothing connects to either.
	Attacker   = "attacker.example"
	AttackerIP = "203.0.113.7"
	// MadeUpRoute is a path that no server has a reason to serve.
	MadeUpRoute = "/rampart-made-up-path"
	// QueryMark goes in every URL that carries the token, so that its line in an access log can be told apart.
	QueryMark = "rampart_query_probe"
)

// An Attempt accounts for one variant of one probe on one endpoint: it was sent, does not apply, or was not sent.
// A variant that had to be repeated has several attempts.
type Attempt struct {
	Probe   Probe  `json:"probe"`
	Variant string `json:"variant,omitempty"`

	// DoesNotApply says why the probe means nothing on this endpoint.
	DoesNotApply string `json:"does_not_apply,omitempty"`
	// NotSent says what kept it from being sent, or from being finished.
	NotSent Obstacle `json:"not_sent,omitempty"`
	// BeyondCore is set when a verdict can do without it, since rampart could not restart this server.
	BeyondCore bool `json:"beyond_core,omitempty"`

	// Sent is the number of exchanges, so that a lost one shows.
	Sent      int        `json:"sent,omitempty"`
	Exchanges []Exchange `json:"exchanges,omitempty"`
	// After says how the control fared straight afterwards.
	After After `json:"control_after,omitempty"`
}

// Name identifies the attempt to a reader.
func (a Attempt) Name() string { return name(a.Probe, a.Variant) }

// Last returns the last exchange, or the zero one.
func (a Attempt) Last() Exchange {
	if len(a.Exchanges) == 0 {
		return Exchange{}
	}
	return a.Exchanges[len(a.Exchanges)-1]
}

// An Obstacle is why a probe was not sent.
type Obstacle string

// The obstacles.
const (
	LockedOut   Obstacle = "lock-out"
	LoginLimit  Obstacle = "login-limit"
	Deadline    Obstacle = "deadline"
	ServerDown  Obstacle = "server-down"
	NeedsStress Obstacle = "needs-stress"
	NoAccess    Obstacle = "no-access"
	NoSession   Obstacle = "no-session"
	// OlderCapture is for a probe that did not exist when the capture was taken.
	OlderCapture Obstacle = "older-capture"
	// NameSaysItActs is for a route such as /shutdown.
	NameSaysItActs Obstacle = "acts"
	RouteLimit     Obstacle = "route-limit"
)

// Reason words the obstacle as a clause.
func (o Obstacle) Reason() string {
	switch o {
	case LockedOut:
		return "the server locked the scan out"
	case LoginLimit:
		return "more failed logins could lock you out"
	case Deadline:
		return "the scan ran out of time"
	case ServerDown:
		return "the server had stopped answering"
	case NeedsStress:
		return "it could harm a server that rampart did not start"
	case NoAccess:
		return "a normal request did not get through"
	case NoSession:
		return "the server would not open another session"
	case OlderCapture:
		return "the capture is older than this check"
	case NameSaysItActs:
		return "its name suggests that it changes something"
	case RouteLimit:
		return "rampart tries at most 1,000 on a port"
	default:
		return cmp.Or(signInObstacles[o], "the capture has no record of it")
	}
}

// After is how the control that followed an attempt fared.
type After string

// The ways in which it can.
const (
	ControlServed After = "served"
	// ControlFailed is a failure unlike the attempt's reply, or a control that could not be sent.
	ControlFailed After = "failed"
	// ControlRefusedAlike means that the attempt may have met a lock-out or a lost session, and no guard.
	ControlRefusedAlike After = "refused-alike"
)

// A NamedExchange is an exchange apart from its attempt.
type NamedExchange struct {
	Probe   Probe  `json:"probe"`
	Variant string `json:"variant,omitempty"`
	Exchange
}

// Name identifies the probe to a reader.
func (x NamedExchange) Name() string { return name(x.Probe, x.Variant) }

func name(probe Probe, variant string) string {
	if variant == "" {
		return string(probe)
	}
	return fmt.Sprintf("%s (%s)", probe, variant)
}
