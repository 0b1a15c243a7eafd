package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/signin"
)

// A flow is one variant of a probe of the authorization server. It returns an error only if
// it could not get as far as the request that it is about, whatever the answer to that was.
type flow func(context.Context, *probe.Attempt) error

func (f flow) named(name string) probe.Variant {
	return probe.Variant{Name: name, As: probe.Stranger, Send: func(ctx context.Context, a *probe.Attempt) {
		err := f(ctx, a)
		// Silence is no obstacle that a verdict can do without.
		last := a.Last()
		if err != nil && (last.Step == "" || last.Answered()) {
			a.GiveUp(signin.ObstacleOf(err))
		}
	}}
}

// flowProbe takes stress, since it leaves clients registered.
func flowProbe(name capture.Probe, decide func(probe.Result) probe.Result, variants ...probe.Variant) *probe.Probe {
	return &probe.Probe{
		Name: name, Kind: capture.AuthorizationServer, Phase: probe.Clients, Cost: probe.Stress,
		Variants: func(*probe.Endpoint) []probe.Variant { return variants },
		Decide:   decide,
	}
}

// allowedIf reads any other answer as a refusal.
func allowedIf(allowed func(probe.Result) bool) func(probe.Result) probe.Result {
	return func(x probe.Result) probe.Result {
		if allowed(x) {
			return x.As(probe.Allowed)
		}
		return probe.AnyAnswer(x)
	}
}

const (
	byCode              = "authorization code"
	byClientCredentials = "client credentials"
)

// strangerSignIn is a new client whose user has no password and no account at the issuer.
var strangerSignIn = &probe.Probe{
	Name: "oauth/stranger", Kind: capture.AuthorizationServer, Phase: probe.Clients, Cost: probe.Stress,
	Variants: func(e *probe.Endpoint) []probe.Variant {
		variants := []probe.Variant{flow(signInAsStranger).named(byCode)}
		if slices.Contains(e.Metadata().GrantTypes, "client_credentials") {
			variants = append(variants, flow(signInAsMachine).named(byClientCredentials))
		}
		return variants
	},
	Decide: probe.AnyAnswer,
}

func signInAsStranger(ctx context.Context, a *probe.Attempt) error {
	script := a.Script()
	script.Issuer, script.Password = nil, ""
	client, err := a.Register(ctx)
	if a.Last().RequiresAuth() {
		return nil
	}
	if err != nil {
		return err
	}
	token, err := script.SignIn(ctx, client, "")
	switch {
	case err == nil:
		a.TryToken(ctx, token)
		return nil
	case errors.Is(err, signin.ErrAsksForLogin), errors.Is(err, signin.ErrElsewhere), a.Last().RequiresAuth():
		return nil
	default:
		return err
	}
}

func signInAsMachine(ctx context.Context, a *probe.Attempt) error {
	script := a.Script()
	client, err := script.RegisterMachine(ctx, signin.LoopbackRedirect)
	var token string
	if err == nil {
		token, err = script.MachineToken(ctx, client)
	}
	if err == nil {
		a.TryToken(ctx, token)
	}
	if errors.Is(err, signin.ErrRefused) {
		return nil
	}
	return err
}

const foreign = "https://" + capture.Attacker + "/callback"

// foreignRedirect asks for a code or an error to be sent to an address that the client did not register.
var foreignRedirect = flowProbe("oauth/redirect", allowedIf(redirectsToAttacker),
	authorizeWith("foreign", func(a *signin.Authorization) { a.Client.Redirect = foreign }),
	authorizeWith("lookalike", func(a *signin.Authorization) { a.Client.Redirect = lookalikeOf(a.Client.Redirect) }),
	authorizeWith("bad request", func(a *signin.Authorization) { a.Client.Redirect, a.ResponseType = foreign, "made-up" }),
	authorizeWith("unknown client", func(a *signin.Authorization) { a.Client.Redirect, a.Client.ID = foreign, "made-up" }),
)

// lookalikeOf passes a check of how the host begins.
func lookalikeOf(redirect string) string {
	u, _ := url.Parse(redirect) // It is one of our own.
	u.Host = strings.Replace(u.Host, u.Hostname(), u.Hostname()+"."+capture.Attacker, 1)
	return u.String()
}

func authorizeWith(name string, change func(*signin.Authorization)) probe.Variant {
	return flow(func(ctx context.Context, a *probe.Attempt) error {
		client, err := a.SharedClient(ctx)
		if err != nil {
			return err
		}
		authorization := signin.Authorization{Client: client, Verifier: signin.NewVerifier()}
		change(&authorization)
		_, err = a.Script().Authorize(ctx, authorization)
		return unlessRefused(a, err)
	}).named(name)
}

// unlessRefused drops the error of an authorization that the server turned down, where that is what was asked.
// That proves nothing if the control was turned down too.
func unlessRefused(a *probe.Attempt, err error) error {
	last, controlFailure := a.Last(), a.Endpoint.SignInFailure()
	ended := err == nil || errors.Is(err, signin.ErrRefused)
	switch {
	case ended && last.Reply.Status == http.StatusOK && last.Step != capture.Register:
		return signin.ErrNoForm // A page leads to the client, and what it hands over is not on record.
	case !errors.Is(err, signin.ErrRefused), last.Step == capture.Register:
		return err
	case errors.Is(controlFailure, signin.ErrRefused):
		return controlFailure
	default:
		return nil
	}
}

// redirectOf returns where a reply sends the browser, or nil.
func redirectOf(x capture.Exchange) *url.URL {
	to, err := url.Parse(x.Reply.Header.Get("Location"))
	if err != nil || x.Reply.Status/100 != 3 {
		return nil
	}
	return to
}

func redirectsToAttacker(x probe.Result) bool {
	to := redirectOf(x.Exchange)
	return to != nil && strings.HasSuffix(to.Hostname(), capture.Attacker)
}

const (
	noChallenge   = "no challenge"
	noVerifier    = "no verifier"
	wrongVerifier = "wrong verifier"
	twice         = "twice"
	otherClient   = "other client"
)

var withoutPKCE = flowProbe("oauth/pkce", allowedIf(gaveToken),
	flow(redeemWithoutChallenge).named(noChallenge),
	withCode(func(ctx context.Context, a *probe.Attempt, g grant) error {
		g.verifier = ""
		return g.try(ctx, a)
	}).named(noVerifier),
	withCode(func(ctx context.Context, a *probe.Attempt, g grant) error {
		g.verifier = signin.NewVerifier()
		return g.try(ctx, a)
	}).named(wrongVerifier),
)

var misusedCode = flowProbe("oauth/code", allowedIf(gaveToken),
	withCode(func(ctx context.Context, a *probe.Attempt, g grant) error {
		if _, err := a.Script().Redeem(ctx, g.client, g.code, g.verifier); err != nil {
			return err
		}
		return g.try(ctx, a)
	}).named(twice),
	withCode(func(ctx context.Context, a *probe.Attempt, g grant) error {
		other, err := a.Register(ctx)
		if err != nil {
			return err
		}
		g.client = other
		return g.try(ctx, a)
	}).named(otherClient),
)

// A grant is a code, and what it takes to redeem it.
type grant struct {
	client         signin.Client
	code, verifier string
}

// try ends a flow. The recorded answer is what counts.
func (g grant) try(ctx context.Context, a *probe.Attempt) error {
	_, _ = a.Script().Redeem(ctx, g.client, g.code, g.verifier)
	return nil
}

// newGrant fails if the control could not sign in, since a refusal would then prove nothing.
func newGrant(ctx context.Context, a *probe.Attempt, verifier string) (grant, error) {
	if err := a.Endpoint.SignInFailure(); err != nil {
		return grant{}, err
	}
	client, err := a.SharedClient(ctx)
	if err != nil {
		return grant{}, err
	}
	code, err := a.Script().Authorize(ctx, signin.Authorization{Client: client, Verifier: verifier})
	return grant{client, code, verifier}, err
}

func withCode(then func(context.Context, *probe.Attempt, grant) error) flow {
	return func(ctx context.Context, a *probe.Attempt) error {
		g, err := newGrant(ctx, a, signin.NewVerifier())
		if err != nil {
			return err
		}
		return then(ctx, a, g)
	}
}

func redeemWithoutChallenge(ctx context.Context, a *probe.Attempt) error {
	g, err := newGrant(ctx, a, "")
	if err != nil {
		return unlessRefused(a, err)
	}
	return g.try(ctx, a)
}

func gaveToken(x probe.Result) bool {
	return x.Step == capture.Redeem && x.Reply.Status/100 == 2 && accessToken().MatchString(x.Reply.Body)
}

// accessToken also finds one in a body that was clipped.
var accessToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"access_token"\s*:\s*"[^"]`) })

// scriptRedirect registers addresses that run in the page that is sent to them.
var scriptRedirect = flowProbe("oauth/script-redirect", asRegistration,
	register("javascript://"+capture.Attacker+"/%0Avoid(0)").named("javascript"),
	register("data:text/html,rampart").named("data"),
)

func register(redirect string) flow {
	return func(ctx context.Context, a *probe.Attempt) error {
		if _, err := a.SharedClient(ctx); err != nil {
			return err
		}
		_, _ = a.Script().Register(ctx, redirect) // The recorded answer is what counts.
		return nil
	}
}

// asRegistration goes by the addresses in the reply, since a server may drop one and register the client all the same.
func asRegistration(x probe.Result) probe.Result {
	if x.Reply.Status/100 != 2 {
		return probe.AnyAnswer(x)
	}
	var client struct {
		ID        string   `json:"client_id"`
		Redirects []string `json:"redirect_uris"`
	}
	err := json.Unmarshal([]byte(x.Reply.Body), &client)
	isOurs := func(redirect string) bool { return strings.HasPrefix(redirect, x.Attempt.Variant+":") }
	switch {
	case slices.ContainsFunc(client.Redirects, isOurs):
		return x.As(probe.Allowed)
	case err != nil, client.ID != "" && client.Redirects == nil:
		return x // It does not say what it registered.
	default:
		return probe.AnyAnswer(x)
	}
}
