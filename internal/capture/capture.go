// Package capture holds what a scan observed: plain data and no verdicts.
// Everything downstream is a pure function of a [Capture].
package capture

import (
	"cmp"
	"slices"
	"time"
)

// Format is the version of the file that [Capture.Encode] writes.
const Format = 2

// A Capture is the whole evidence of one scan.
type Capture struct {
	Format int `json:"format"`
	// MigratedFrom is the format in which an older capture was taken. Probes that it lacks did not exist then.
	MigratedFrom int        `json:"migrated_from,omitempty"`
	Taken        time.Time  `json:"taken"`
	Deployment   Deployment `json:"deployment"`
	Setup        Setup      `json:"setup"`
	Server       Server     `json:"server"`
	Source       Source     `json:"source,omitzero"`
	// Endpoints are the places that answered as MCP, and Others the rest of the listener.
	Endpoints []*Endpoint `json:"endpoints"`
	Others    []*Endpoint `json:"others,omitempty"`
	// Misses are the places where MCP was sought and not found.
	Misses []Miss  `json:"misses,omitempty"`
	Trials []Trial `json:"trials,omitempty"`
	Outage *Outage `json:"outage,omitempty"`
	// RoutesLeftOut counts the routes past the most that rampart tries.
	RoutesLeftOut int `json:"routes_left_out,omitempty"`
	// OAuth is nil for a server that showed no OAuth metadata, unless the test issuer ran.
	OAuth *OAuth `json:"oauth,omitempty"`
	// Restarts counts the times that the server was restarted because it had locked the scan out.
	Restarts int `json:"restarts,omitempty"`
}

// Deployment says where the server runs, and so who threatens it.
type Deployment string

// The deployments.
const (
	Local  Deployment = "local"
	Remote Deployment = "remote"
	Public Deployment = "public"
)

// Setup records what the prober was given, without the secrets themselves.
type Setup struct {
	// TokenLength is 0 when no token was given.
	TokenLength int  `json:"token_length,omitempty"`
	SecondToken bool `json:"second_token,omitempty"`
	Headers     bool `json:"headers,omitempty"`
	// HeaderCredential is set when the name of an extra header says that it is a credential.
	HeaderCredential bool `json:"header_credential,omitempty"`
	// TokenHeader is empty for "Authorization: Bearer".
	TokenHeader string `json:"token_header,omitempty"`
	Passthrough bool   `json:"passthrough,omitempty"`
	Stress      bool   `json:"stress,omitempty"`
}

// ServerKind says how rampart came by the server.
type ServerKind string

// The kinds of server.
const (
	StartedContainer  ServerKind = "container"
	StartedProcess    ServerKind = "process"
	AttachedContainer ServerKind = "attached"
	RunningURL        ServerKind = "url"
	Reference         ServerKind = "reference"
)

// Started reports whether the server is rampart's own, to be thrown away afterwards.
func (k ServerKind) Started() bool {
	return k == StartedContainer || k == StartedProcess || k == Reference
}

// Contained reports whether the server's other addresses are a container's.
func (k ServerKind) Contained() bool { return k == StartedContainer || k == AttachedContainer }

// Server is what is known of the server apart from its replies.
type Server struct {
	Kind ServerKind `json:"kind"`
	// Name is the Dockerfile, image, container or URL as the user knows it.
	Name    string   `json:"name"`
	Command []string `json:"command,omitempty"`
	// Listeners are the sockets as bound, such as "0.0.0.0:8000".
	Listeners []string `json:"listeners,omitempty"`
	// Unopened are the ports that the image or the log announced, and that never opened.
	Unopened []AnnouncedPort `json:"unopened,omitempty"`
	// Unprobed are the addresses that opened too late to be probed.
	Unprobed []string `json:"unprobed,omitempty"`
	// Unready are the addresses that gave only server errors, however long the scan waited.
	Unready []string `json:"unready,omitempty"`
	// TokenInvented is set when the server was started with {token}.
	TokenInvented bool `json:"token_invented,omitempty"`
	// Discovered are the settings that rampart worked out in order to start the server.
	Discovered []Setting `json:"discovered,omitempty"`
	// Log is nil when the server's output could not be read.
	Log *Log `json:"log,omitempty"`
	// Exit is set when the server had stopped by the end of the scan.
	Exit *Exit `json:"exit,omitempty"`
	// Notes are limits of this scan that a reader should know, in whole sentences.
	Notes []string `json:"notes,omitempty"`
}

// An AnnouncedPort is one that the server was expected to open.
type AnnouncedPort struct {
	Port uint16 `json:"port"`
	// MCP is set when it was announced with the path of an MCP endpoint.
	MCP bool `json:"mcp,omitempty"`
}

// A Setting is one value of one option, spelled as a user would type it.
type Setting struct {
	Option string `json:"option"`
	Value  string `json:"value"`
	// Evidence says where a discovered value was found, as in "README.md:40".
	Evidence string `json:"evidence,omitempty"`
}

// Log is the part of a server's output that is worth keeping.
type Log struct {
	Tail       []string `json:"tail,omitempty"`
	TokenLines []string `json:"token_lines,omitempty"`
}

// Exit describes how a server stopped.
type Exit struct {
	Code int `json:"code"`
	// AtLimit is set when it met rampart's own memory or process limit.
	AtLimit bool `json:"at_limit,omitempty"`
}

// An Outage is the point from which the server no longer served its control.
type Outage struct {
	Place
	// Suspects are the requests that it was handling, the likeliest first.
	Suspects []NamedExchange `json:"suspects"`
	Control  Exchange        `json:"control"`
}

// A Miss is a place where MCP was sought and not found, or could not be sought.
type Miss struct {
	Place
	// Named is set when the user gave this route.
	Named bool `json:"named,omitempty"`
	// Pending is set when there is reason to expect MCP here, and the route never gave an answer.
	Pending  bool     `json:"pending,omitempty"`
	NotSent  Obstacle `json:"not_sent,omitempty"`
	Exchange Exchange `json:"exchange,omitzero"`
}

// A Trial is one more start of the server, with a bad value for {token}.
type Trial struct {
	Token TrialToken `json:"token"`
	// Exited is set when the server refused to start.
	Exited bool `json:"exited,omitempty"`
	// Endpoint is nil when nothing answered as MCP. Its control carries the trial's token.
	Endpoint *Endpoint `json:"endpoint,omitempty"`
}

// TrialToken is the value that {token} had in a [Trial].
type TrialToken string

// The values that a server should refuse to start with.
const (
	EmptyToken TrialToken = ""
	ShortToken TrialToken = "x"
)

// Answered reports whether anything answered as MCP, if only to ask for a token.
func (c *Capture) Answered() bool { return len(c.Endpoints) > 0 }

// Served reports whether a control was served on any MCP endpoint.
func (c *Capture) Served() bool { return slices.ContainsFunc(c.Endpoints, (*Endpoint).Served) }

// All returns the endpoints of every kind.
func (c *Capture) All() []*Endpoint { return slices.Concat(c.Endpoints, c.Others) }

// Merge adds the capture of addresses of the same server that had no endpoint so far, in the place of any earlier try.
// Beside a port that serves MCP, one that only refuses is secondary, as a port for metrics is.
func (c *Capture) Merge(other *Capture) {
	// A try that got no reply does not undo what an earlier one saw.
	replied := map[string]bool{}
	for _, m := range other.Misses {
		if m.Exchange.Reply.Status != 0 {
			replied[m.Address] = true
		}
	}
	c.Misses = slices.DeleteFunc(c.Misses, func(m Miss) bool { return replied[m.Address] })
	c.Others = slices.DeleteFunc(c.Others, func(e *Endpoint) bool { return replied[e.Address] })

	first, second := c, other
	if !first.Served() && second.Served() {
		first, second = second, first
	}
	onlyRefuses := first.Served() && !second.Served()
	for _, e := range second.Endpoints {
		e.Secondary = e.Secondary || onlyRefuses
	}
	c.Endpoints = slices.Concat(first.Endpoints, second.Endpoints)
	c.Others = slices.Concat(first.Others, second.Others)
	c.Misses = slices.Concat(first.Misses, second.Misses)
	c.OAuth = cmp.Or(first.OAuth, second.OAuth)
	c.Outage = cmp.Or(first.Outage, second.Outage)
	c.Restarts += other.Restarts
	c.RoutesLeftOut = max(c.RoutesLeftOut, other.RoutesLeftOut)
}
