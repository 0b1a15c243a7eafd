package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
)

// maxHops is twice what a proxy with a login page and a consent page takes.
const maxHops = 12

// An Authorization is one request for a code.
type Authorization struct {
	// Client also says where the code is to go.
	Client Client
	// Verifier is empty for a request without PKCE.
	Verifier string
	// User is who signs in at the test issuer.
	User string
	// ResponseType is empty for "code".
	ResponseType string
}

// Authorize goes through the server's redirects and pages, and returns the code that the client is sent.
func (s Script) Authorize(ctx context.Context, a Authorization) (string, error) {
	start, err := url.Parse(s.Metadata.Authorization)
	if err != nil {
		return "", errors.New("the metadata's authorization endpoint is no URL")
	}
	asked := start.Query()
	asked.Set("response_type", cmp.Or(a.ResponseType, "code"))
	asked.Set("client_id", a.Client.ID)
	asked.Set("redirect_uri", a.Client.Redirect)
	asked.Set("state", rand.Text())
	setGiven(asked, "scope", strings.Join(s.Scopes, " "))
	setGiven(asked, "resource", s.Resource)
	if a.Verifier != "" {
		asked.Set("code_challenge", issuer.Challenge(a.Verifier))
		asked.Set("code_challenge_method", "S256")
	}
	start.RawQuery = asked.Encode()

	b := &browser{Script: s, user: cmp.Or(a.User, issuer.FirstUser), cookies: map[string]string{}}
	code, err := b.follow(ctx, navigateTo(start), a.Client.Redirect)
	if err != nil && b.sawLogin {
		return "", ErrAsksForLogin
	}
	return code, err
}

func (b *browser) follow(ctx context.Context, next Request, redirect string) (code string, err error) {
	for range maxHops {
		if sameAddress(next.URL, redirect) {
			return codeIn(next.URL)
		}
		next, err = b.visit(ctx, next)
		if err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("it had not ended after %d pages and redirects", maxHops)
}

// sameAddress reports whether a URL is the redirect address, with any query.
func sameAddress(u *url.URL, redirect string) bool {
	return u.Scheme+"://"+u.Host+u.Path == redirect
}

// A browser holds the cookies of one authorization, all of which are the server's.
type browser struct {
	Script
	user    string
	cookies map[string]string
	// sawLogin is set once a page has asked who the user is.
	sawLogin bool
}

func navigateTo(u *url.URL) Request {
	return Request{Step: capture.Authorize, Method: http.MethodGet, URL: u}
}

func codeIn(callback *url.URL) (string, error) {
	code := callback.Query().Get("code")
	if code == "" {
		return "", fmt.Errorf("%w: the client was sent back with no code", ErrRefused)
	}
	return code, nil
}

// visit makes one request, and returns the one that follows from it.
func (b *browser) visit(ctx context.Context, r Request) (Request, error) {
	switch {
	case b.Issuer != nil && b.Issuer.Owns(r.URL):
		return b.visitIssuer(r.URL)
	case !b.Server.Owns(r.URL):
		return Request{}, ErrElsewhere
	}
	r.Header = r.Header.With("Accept", "text/html")
	if len(b.cookies) > 0 {
		r.Header = r.Header.With("Cookie", b.cookieHeader())
	}
	reply := b.Server.Send(ctx, r)
	b.keepCookies(reply.Header)
	switch {
	case reply.Status/100 == 3 && reply.Header.Has("Location"):
		return b.redirect(r.URL, reply.Header.Get("Location"))
	case reply.Status == http.StatusOK && reply.Header.MediaType() == "text/html":
		return b.answer(r.URL, reply.Body)
	default:
		return Request{}, refusal("the authorization request", reply)
	}
}

func (b *browser) visitIssuer(authorization *url.URL) (Request, error) {
	callback, err := b.Issuer.Approve(authorization, b.user)
	if err != nil {
		return Request{}, err
	}
	b.hide(callback.Query().Get("code"))
	return navigateTo(callback), nil
}

func (b *browser) redirect(from *url.URL, location string) (Request, error) {
	to, err := from.Parse(location)
	if err != nil {
		return Request{}, errors.New("a redirect names no URL")
	}
	b.hide(to.Query().Get("code"))
	return navigateTo(to), nil
}

// answer does what a user who agrees would do on a page.
func (b *browser) answer(at *url.URL, html string) (Request, error) {
	page := readPage(html)
	b.sawLogin = b.sawLogin || page.asksForLogin
	action := page.choose(b.Password != "")
	if action == nil {
		return Request{}, ErrNoForm
	}
	target, err := at.Parse(action.target)
	if err != nil {
		return Request{}, ErrNoForm
	}
	r := Request{Step: capture.Consent, Method: action.method, URL: target}
	if action.passwordField != "" {
		action.fields.Set(action.passwordField, b.Password)
		// Once only: a password that was refused is not tried again.
		b.Password, r.Credentialed = "", true
	}
	if r.Method == http.MethodPost {
		r.Header = capture.Header{"Content-Type: " + formType, "Origin: " + at.Scheme + "://" + at.Host}
		r.Body = action.fields.Encode()
	} else if action.fields != nil {
		r.URL.RawQuery = action.fields.Encode()
	}
	b.hide(r.URL.Query().Get("code"))
	return r, nil
}

func (b *browser) keepCookies(header capture.Header) {
	for _, line := range header.Values("Set-Cookie") {
		cookie, err := http.ParseSetCookie(line)
		switch {
		case err != nil:
		case cookie.MaxAge < 0 || cookie.Value == "":
			delete(b.cookies, cookie.Name)
		default:
			b.cookies[cookie.Name], _, _ = strings.Cut(line, ";")
			b.hide(cookie.Value)
		}
	}
}

func (b *browser) cookieHeader() string {
	return strings.Join(slices.Sorted(maps.Values(b.cookies)), "; ")
}
