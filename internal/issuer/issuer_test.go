package issuer_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rampart/rampart/internal/issuer"
)

// What real verifiers make of the tokens is tested in test/e2e/oauth.

var grant = issuer.Grant{Subject: issuer.FirstUser, Audience: "api", Scopes: []string{"read"}, Format: issuer.PlainJWT}

type running struct {
	*issuer.Issuer
	t      testing.TB
	client *http.Client
	origin string
	// reported holds the tokens that were given out.
	reported sync.Map
}

func start(t testing.TB, config issuer.Config) *running {
	t.Helper()
	r := &running{t: t}
	var err error
	r.Issuer, err = issuer.Start(config, func(token string) { r.reported.Store(token, true) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(r.Settings().CA)
	r.origin = strings.TrimSuffix(r.URL(), "/issuer")
	r.client = &http.Client{
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return r
}

// ask posts the form, or without one gets the address, and returns the JSON reply.
func (r *running) ask(address string, form url.Values) map[string]any {
	r.t.Helper()
	send := func() (*http.Response, error) { return r.client.PostForm(address, form) }
	if form == nil {
		send = func() (*http.Response, error) { return r.client.Get(address) }
	}
	response, err := send()
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	var body map[string]any
	_ = json.NewDecoder(response.Body).Decode(&body)
	return body
}

func TestDiscoveryInEachShape(t *testing.T) {
	i := start(t, issuer.Config{})
	for path, name := range map[string]string{
		"/issuer/.well-known/openid-configuration":          "/issuer",
		"/issuer//.well-known/openid-configuration":         "/issuer",
		"/issuer/.well-known/oauth-authorization-server":    "/issuer",
		"/.well-known/oauth-authorization-server/issuer":    "/issuer",
		"/.well-known/openid-configuration/issuer":          "/issuer",
		"/.well-known/openid-configuration":                 "/issuer",
		"/issuer/realms/a/.well-known/openid-configuration": "/issuer/realms/a",
	} {
		document := i.ask(i.origin+path, nil)
		if document["issuer"] != i.origin+name || document["jwks_uri"] != i.Settings().JWKS {
			t.Errorf("%s: %v", path, document)
		}
		if got := i.Requests().Discovered; got != i.origin+name {
			t.Errorf("%s was noted as %s", path, got)
		}
	}
}

func TestKeysArePublicAndNewForEachRun(t *testing.T) {
	moduli := map[any]bool{}
	for range 2 {
		i := start(t, issuer.Config{})
		for _, path := range []string{"/issuer/jwks", "/.well-known/jwks.json", "/issuer/protocol/openid-connect/certs"} {
			key := i.ask(i.origin+path, nil)["keys"].([]any)[0].(map[string]any)
			if key["d"] != nil || key["kid"] == nil || key["alg"] != "RS256" {
				t.Errorf("%s: %v", path, key)
			}
			moduli[key["n"]] = true
		}
		i.ask(i.origin+"/elsewhere", nil)
		if seen := i.Requests(); seen.Keys != 3 || seen.Total != 4 || !slices.Equal(seen.Unknown, []string{"/elsewhere"}) {
			t.Errorf("the issuer saw %+v", seen)
		}
	}
	if len(moduli) != 2 {
		t.Errorf("two issuers have %d keys", len(moduli))
	}
}

func TestIntrospection(t *testing.T) {
	i := start(t, issuer.Config{})
	for _, format := range []issuer.Format{issuer.PlainJWT, issuer.Opaque} {
		grant := grant
		grant.Format = format
		good := i.ask(i.Settings().Introspection+"?token="+i.Mint(grant), nil)
		if good["active"] != true || good["aud"] != "api" || good["scope"] != "read" || good["iss"] != i.URL() {
			t.Errorf("a good %s: %v", format, good)
		}
		for defect, active := range map[issuer.Defect]bool{
			issuer.OtherAudience: true, issuer.NoAudience: true, issuer.NoScope: true,
			issuer.Expired: false, issuer.NotYetValid: false, issuer.Revoked: false,
			issuer.StrangerKey: false, issuer.Unsigned: false,
		} {
			got := i.ask(i.Settings().Introspection, url.Values{"token": {i.MintWrong(grant, defect)}})
			if got["active"] != active {
				t.Errorf("%s, %s: %v", format, defect, got)
			}
		}
	}
}

func TestACodeIsRedeemedOnceAndWithItsVerifier(t *testing.T) {
	i := start(t, issuer.Config{})
	newCode := func() string {
		asked := url.Values{
			"redirect_uri": {"http://localhost/back?kept=1"}, "state": {"s"}, "code_challenge": {issuer.Challenge("right")},
		}
		response, err := i.client.Get(i.URL() + "/authorize?" + asked.Encode())
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		back, err := response.Location()
		if err != nil || back.Query().Get("state") != "s" || back.Query().Get("kept") != "1" {
			t.Fatalf("sent back to %v: %v", back, err)
		}
		return back.Query().Get("code")
	}
	redeem := func(code, verifier string) map[string]any {
		return i.ask(i.URL()+"/token", url.Values{"code": {code}, "code_verifier": {verifier}})
	}
	if got := redeem(newCode(), "wrong"); got["error"] != "invalid_grant" {
		t.Errorf("with the wrong verifier: %v", got)
	}
	asAnother := url.Values{"code": {newCode()}, "code_verifier": {"right"}, "client_id": {"another"}}
	if got := i.ask(i.URL()+"/token", asAnother); got["error"] != "invalid_grant" {
		t.Errorf("by another client: %v", got)
	}
	code := newCode()
	tokens := redeem(code, "right")
	for _, kind := range []string{"access_token", "id_token", "refresh_token"} {
		if _, reported := i.reported.Load(tokens[kind]); !reported {
			t.Errorf("no %s was reported: %v", kind, tokens)
		}
	}
	if got := redeem(code, "right"); got["error"] != "invalid_grant" {
		t.Errorf("a second time: %v", got)
	}
}

func TestHTTPS(t *testing.T) {
	i := start(t, issuer.Config{HTTPS: true})
	if response, err := http.Get(i.Settings().JWKS); err == nil {
		response.Body.Close()
		t.Error("the certificate is trusted without the CA")
	}
	if seen := i.Requests(); seen.Connections != 1 || seen.Total != 0 {
		t.Errorf("after a failed handshake, the issuer saw %+v", seen)
	}
	if !strings.HasPrefix(i.URL(), "https://127.0.0.1:") || i.ask(i.Settings().JWKS, nil)["keys"] == nil {
		t.Errorf("no keys from %s", i.URL())
	}
}

func TestAReboundPageGetsNothing(t *testing.T) {
	i := start(t, issuer.Config{})
	request, _ := http.NewRequest(http.MethodGet, i.URL()+"/token?grant_type=client_credentials", nil)
	request.Host = "attacker.example"
	response, err := i.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("got %s", response.Status)
	}
}

// BenchmarkFirstToken is the longest that a scan can wait for the issuer: the server takes no time to start.
func BenchmarkFirstToken(b *testing.B) {
	for b.Loop() {
		i, err := issuer.Start(issuer.Config{}, nil)
		if err != nil {
			b.Fatal(err)
		}
		i.Mint(grant)
		i.MintWrong(grant, issuer.StrangerKey)
		i.Close()
	}
}

// FuzzRequests is for a server that asks anything at all. A panic in a handler shows as a broken connection.
func FuzzRequests(f *testing.F) {
	f.Add("/issuer/authorize?redirect_uri=http://localhost/&state=1", "")
	f.Add("/issuer/token", "grant_type=client_credentials&scope=a+b")
	f.Add("/issuer/register", `{"redirect_uris":[]}`)
	f.Add("/a/../.well-known/openid-configuration/b", "")
	i := start(f, issuer.Config{})
	f.Fuzz(func(t *testing.T, target, body string) {
		path, query, _ := strings.Cut(target, "?")
		values, _ := url.ParseQuery(query)
		address := i.origin + (&url.URL{Path: "/" + path, RawQuery: values.Encode()}).String()
		request, _ := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := i.client.Transport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode >= http.StatusInternalServerError {
			t.Errorf("got %s", response.Status)
		}
	})
}
