package boot

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/probe"
)

const lookupTime = 5 * time.Second

// scanURL returns a capture even when nothing answered, since its misses are then the audit's evidence.
func (s *scanner) scanURL(ctx context.Context) (*capture.Capture, error) {
	endpoint, err := url.Parse(s.Target.URL)
	if err != nil {
		return nil, errors.New("url: is not a URL") // The parser's error would repeat its password.
	}
	local := aim(ctx, &s.Plan, endpoint)
	name := (&url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: endpoint.Path, RawPath: endpoint.RawPath}).String()

	var from await.Prober = await.LocalProber(nil)
	if local && s.InAction {
		// Without an engine, this container's own localhost is the only one.
		if session, err := engine.Open(ctx); err == nil {
			defer s.release(session)
			if from, err = s.stepProber(ctx, session); err != nil {
				return nil, err
			}
		} else if !errors.Is(err, engine.ErrUnreachable) {
			return nil, err
		}
	}

	patience := s.Target.StartupTimeout
	c, err := await.URL(ctx, from, s.Plan, patience, func() { s.step("Waiting up to %s for %s", patience, name) })
	if err != nil {
		return nil, err
	}
	return await.Observation{Capture: c}.Record(capture.Server{Kind: capture.RunningURL, Name: name}), nil
}

// stepProber is where "localhost" means what it does to the job's other steps.
func (s *scanner) stepProber(ctx context.Context, session *engine.Session) (await.Prober, error) {
	network, err := session.StepNetwork(ctx)
	if err != nil || network == "" {
		return await.LocalProber(nil), err
	}
	return s.joinNamespace(ctx, session, network)
}

// aim points the plan at a URL, and reports whether that is on this machine.
func aim(ctx context.Context, plan *probe.Plan, endpoint *url.URL) (local bool) {
	port := cmp.Or(endpoint.Port(), map[string]string{"http": "80", "https": "443"}[endpoint.Scheme])
	host := endpoint.Host
	hosts, local := resolve(ctx, endpoint.Hostname())
	if ip, err := netip.ParseAddr(endpoint.Hostname()); err == nil && ip.IsUnspecified() {
		host = net.JoinHostPort("localhost", port) // Servers print 0.0.0.0 when they start, but no client sends it.
	}
	for _, h := range hosts {
		plan.Addresses = append(plan.Addresses, net.JoinHostPort(h, port))
	}
	plan.Scheme, plan.Host, plan.Query = endpoint.Scheme, cmp.Or(plan.Host, host), endpoint.RawQuery

	// A bare origin leaves the path to be discovered.
	route := cmp.Or(endpoint.EscapedPath(), "/")
	if route != "/" || plan.Query != "" && len(plan.Paths) == 0 {
		others := slices.DeleteFunc(slices.Clone(plan.Paths), func(p string) bool { return p == route })
		plan.Paths = append([]string{route}, others...)
	}
	if endpoint.User != nil && !plan.Headers.Has("Authorization") {
		plan.Headers = plan.Headers.With("Authorization", basicLogin(endpoint.User))
	}
	switch {
	case plan.Deployment != "":
	case local:
		plan.Deployment = capture.Local
	default:
		plan.Deployment = capture.Remote
	}
	return local
}

// basicLogin is the Authorization header for a URL's user and password. It is empty when there is no user.
func basicLogin(user *url.Userinfo) string {
	if user == nil {
		return ""
	}
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// resolve returns what to connect to for a URL's host, and whether that is loopback.
func resolve(ctx context.Context, host string) (hosts []string, local bool) {
	ip, notIP := netip.ParseAddr(host)
	switch {
	case loopback.Host(host) && !ip.IsLoopback():
		return []string{"127.0.0.1", "::1"}, true
	case notIP == nil:
		return []string{host}, ip.IsLoopback()
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // The prober will meet the same failure, and record it.
	if len(ips) > 0 && !slices.ContainsFunc(ips, func(ip netip.Addr) bool { return !ip.IsLoopback() }) {
		return []string{ips[0].Unmap().String()}, true
	}
	return []string{host}, false
}
