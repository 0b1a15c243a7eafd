package probe

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/shape"
	"github.com/rampart/rampart/internal/wire"
)

const (
	// readOfRoute is how much of a route's reply is examined. An API description is read further.
	readOfRoute = 256 << 10
	// unmistakable is the length from which a token or a session id cannot turn up by chance.
	unmistakable = 16

	routeControlName capture.Probe = "route/control"
)

// RouteControl is the control of a plain route: a GET with no credentials.
var RouteControl = &Probe{
	Name: routeControlName, Kind: capture.HTTPRoute, Phase: Guards, Cost: FailedLogin, WithoutAccess: true,
	Variants: func(*Endpoint) []Variant { return []Variant{Get("")} },
	Decide:   AsGet,
}

// Get is a variant that reads a plain route as a stranger.
func Get(name string, edits ...Edit) Variant {
	return Variant{Name: name, As: Stranger, Send: func(ctx context.Context, a *Attempt) {
		r := a.Endpoint.Fetch(http.MethodGet, a.Endpoint.Route)
		r.Step, r.Patience = capture.Get, a.Endpoint.routePatience()
		r.Header = append(r.Header, "Accept: application/json, */*;q=0.1")
		a.Send(ctx, r, edits...)
	}}
}

// AsGet reads a GET of a plain route, where an error of the route's own is an answer too.
func AsGet(x Result) Result {
	if x.Decision == Undecided && x.Answered() {
		return x.As(Refused)
	}
	return x
}

func (e *Endpoint) routePatience() time.Duration { return time.Second + e.ShortWait() }

// exchangeOnRoute keeps the shape of the reply's body, and none of its data.
func exchangeOnRoute(ctx context.Context, a *Attempt, r Request) capture.Reply {
	e := a.Endpoint
	ctx, cancel := a.withTimeout(ctx, r)
	defer cancel()
	response := e.run.client.Send(ctx, r.Request)
	defer response.Close()
	if !response.ReadHead() {
		return response.Reply
	}
	body := response.ReadBody(readOfRoute)
	found := shape.Of(response.Header.MediaType(), body)
	if found.Content == shape.APIDescription && a.probe == routeControlName {
		document := io.MultiReader(bytes.NewReader(body), io.LimitReader(restOfBody{response}, wire.MaxMessage))
		operations, isWhole := shape.Operations(document, mostRoutes)
		e.operations, found.PartlyRead = operations, !isWhole
	}
	e.run.findSecrets(&found, string(body)+strings.Join(response.Header, "\n"))
	response.Shape = &found
	return response.Reply
}

// restOfBody reads on in a response.
type restOfBody struct{ response *wire.Response }

func (r restOfBody) Read(p []byte) (int, error) {
	data := r.response.ReadBody(int64(len(p)))
	if len(data) == 0 {
		return 0, io.EOF
	}
	return copy(p, data), nil
}

func (r *run) findSecrets(s *shape.Shape, reply string) {
	holds := func(value string) bool { return len(value) >= unmistakable && strings.Contains(reply, value) }
	token := r.credentials.WithHeaderAsToken().Token
	holdsEncodedToken := len(token) >= unmistakable && r.redactor.Finds(reply, secret.Token)
	s.HoldsToken = holds(token) || holds(r.credentials.SecondToken) || holdsEncodedToken
	s.HoldsSetting = r.redactor.Finds(reply, secret.Setting)
	s.HoldsSessionID = slices.ContainsFunc(r.endpoints(), func(e *Endpoint) bool {
		return slices.ContainsFunc(e.IssuedIDs(), holds)
	})
	s.Fields = r.redactor.Lines(s.Fields)
}
