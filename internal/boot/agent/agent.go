// Package agent runs the probes, and the test issuer, inside another network namespace. Its messages
// are JSON on the agent's stdin and stdout, so no secret is in its arguments or environment.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/secret"
)

type agent struct {
	out     *sender[reply]
	results inbox[result]
	issuer  *issuer.Issuer
}

// Serve answers requests until stdin ends, which it also does when the scan that started it is killed.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a := &agent{out: newSender[reply](stdout)}
	go func() { stop(a.read(ctx, stdin)) }()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// read goes on while a request is being answered, since that may wait for the result of a callback.
func (a *agent) read(ctx context.Context, stdin io.Reader) error {
	requests := json.NewDecoder(stdin)
	for {
		var r request
		if err := requests.Decode(&r); err != nil {
			return err
		}
		if r.Result != nil {
			a.results.deliver(r.ID, *r.Result)
			continue
		}
		go func() { _ = a.out.send(a.answer(ctx, r)) }() // If the scan has gone, stdin ends too.
	}
}

func (a *agent) answer(ctx context.Context, r request) reply {
	out := reply{ID: r.ID}
	var err error
	switch {
	case r.Probe != nil:
		if r.Restartable {
			r.Probe.Restart = a.restart
		}
		if r.Renewable {
			r.Probe.RenewToken = a.renewToken
		}
		out.Capture = a.probe(ctx, *r.Probe)
	case r.Issuer != nil:
		out.Issuer, err = a.startIssuer(ctx, *r.Issuer)
	case r.Inspect != nil:
		out.Inspection = sockets.Inspect(ctx, r.Inspect.Addresses)
	case r.Assign.IsValid():
		err = assign(r.Assign)
	default:
		out.View, err = a.look()
	}
	if err != nil {
		out.Error = err.Error()
	}
	return out
}

func (a *agent) probe(ctx context.Context, plan probe.Plan) *capture.Capture {
	plan.Issuer = a.issuer
	plan.OnSecrets = func(secrets secret.List) { a.hide(ctx, secrets) }
	return checks.Run(ctx, plan)
}

func (a *agent) startIssuer(ctx context.Context, config issuer.Config) (issuer.Settings, error) {
	if a.issuer != nil {
		return a.issuer.Settings(), nil
	}
	started, err := issuer.Start(config, func(token string) { a.hide(ctx, secret.List{token: secret.Possible}) })
	if err != nil {
		return issuer.Settings{}, err
	}
	context.AfterFunc(ctx, started.Close)
	a.issuer = started
	return started.Settings(), nil
}

// look leaves out the issuer, which is no port of the server's.
func (a *agent) look() (sockets.View, error) {
	view, err := sockets.Here()
	if a.issuer != nil {
		view = view.On(func(port uint16) bool { return port != a.issuer.Port() })
	}
	return view, err
}

// hide returns once the scan knows the secrets, so that the server cannot log them first.
func (a *agent) hide(ctx context.Context, secrets secret.List) {
	_, _ = a.call(ctx, callback{Hide: secrets}) // It fails only when the scan has gone.
}

func (a *agent) restart(ctx context.Context) ([]string, error) {
	r, err := a.call(ctx, callback{Restart: true})
	return r.Addresses, err
}

func (a *agent) renewToken(ctx context.Context) (string, error) {
	r, err := a.call(ctx, callback{RenewToken: true})
	return r.Token, err
}

// call has the scan do something, and waits until it has.
func (a *agent) call(ctx context.Context, c callback) (result, error) {
	id, done := a.results.expect()
	if err := a.out.send(reply{ID: id, Callback: &c}); err != nil {
		return result{}, err
	}
	select {
	case <-ctx.Done():
		return result{}, context.Cause(ctx)
	case r := <-done:
		return r, errorOf(r.Error)
	}
}
