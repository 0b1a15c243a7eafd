//go:build linux

package oauth

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

type ids = []rules.ID

// expected lists for each fixture all the OAUTH rules that fire, and some rules that must be proven to hold.
var expected = map[string]struct{ fire, pass ids }{
	"go-sdk-oidc": {pass: ids{"OAUTH01", "OAUTH02", "OAUTH03", "OAUTH04", "OAUTH05", "SESS09", "AUTH10"}},
	"ts-jose":     {pass: ids{"OAUTH01", "OAUTH02", "OAUTH03", "OAUTH04", "OAUTH05", "AUTH10"}},
	// fastmcp does not read nbf.
	"py-fastmcp-jwt": {fire: ids{"OAUTH04"}, pass: ids{"OAUTH01", "OAUTH02", "OAUTH03", "AUTH10"}},
	// Its introspection has no setting for the audience.
	"py-fastmcp-introspection": {fire: ids{"OAUTH01"}, pass: ids{"OAUTH03", "OAUTH04"}},
	// Its proxy, by default, registers any redirect address, and sends a code to any that passes the consent page.
	"py-fastmcp-oidc-proxy": {
		fire: ids{"OAUTH07", "OAUTH11"}, pass: ids{"OAUTH06", "OAUTH08", "OAUTH09", "OAUTH10", "OAUTH12"},
	},
	// The SDK's example provider approves everyone.
	"ts-auth-router": {fire: ids{"OAUTH06"}, pass: ids{"OAUTH07", "OAUTH08", "OAUTH09", "OAUTH11", "OAUTH12"}},
}

func (r result) findsOnly(want ...rules.ID) result {
	r.t.Helper()
	var got ids
	var messages []string
	for _, finding := range r.report.Findings {
		if strings.HasPrefix(string(finding.Rule), "OAUTH") {
			got, messages = append(got, finding.Rule), append(messages, finding.Message)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		r.t.Errorf("found %v, want %v\n%s", got, want, strings.Join(messages, "\n"))
	}
	return r
}

func eachWay(t *testing.T, test func(*testing.T, starter)) {
	for name, start := range map[string]starter{"process": asProcess, "container": inContainer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start)
		})
	}
}

func TestRealServersAreGradedWithNoSecret(t *testing.T) {
	t.Parallel()
	for _, fixture := range testbed.OAuth() {
		t.Run(fixture.Name, func(t *testing.T) {
			t.Parallel()
			eachWay(t, func(t *testing.T, start starter) {
				want := expected[fixture.Name]
				r := scanFixture(t, start, fixture, fixture.IssuerEnv).graded()
				r.findsOnly(want.fire...).judges(rules.Pass, want.pass...).judges(rules.Pass, "AUTH01", "AUTH02")
			})
		})
	}
}

func TestAVerifierWithNoAudience(t *testing.T) {
	t.Parallel()
	scanFixture(t, asProcess, testbed.Named("go-sdk-oidc"), []string{"OIDC_ISSUER={issuer}"}).graded().findsOnly("OAUTH01")
}

func TestAProxyWithNoConsent(t *testing.T) {
	t.Parallel()
	env := []string{"OIDC_ISSUER={issuer}", "CONSENT=off"}
	scanFixture(t, asProcess, testbed.Named("py-fastmcp-oidc-proxy"), env).graded().judges(rules.Fail, "OAUTH10")
}

func TestALoggedTokenIsFoundAndHidden(t *testing.T) {
	t.Parallel()
	const logTokens = "NODE_OPTIONS=--import=data:text/javascript,import('node:diagnostics_channel').then(" +
		"c=>c.subscribe('http.server.request.start',m=>console.log(m.request.headers.authorization)))"
	for name, start := range map[string]starter{"ts-jose": asProcess, "ts-auth-router": inContainer} {
		fixture := testbed.Named(name)
		scanFixture(t, start, fixture, append(fixture.IssuerEnv, logTokens)).graded().judges(rules.Fail, "AUTH09")
	}
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	fixture := testbed.Named("go-sdk-oidc")
	eachWay(t, func(t *testing.T, start starter) {
		scanFixture(t, start, fixture, append(fixture.IssuerEnv[:2:2], "SSL_CERT_FILE={issuer-ca}")).graded().findsOnly()
	})
}

func TestPlaceholdersInAFile(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-oidc")
	dockerbed.Write(t, dir, map[string]string{
		"Dockerfile": "FROM " + dockerbed.Image(t, dockerbed.Shell) + "\nCOPY server /server\nUSER 1000\nCMD [\"/start\"]\n",
		"start":      "#!/bin/sh\nissuer={issuer}\nPORT=8000 OIDC_ISSUER=${issuer} OIDC_AUDIENCE={audience} exec /server\n",
	})
	scan(t, dir, "--files", "start:/start", "--audience", "api://echo").graded().judges(rules.Pass, "OAUTH01")
}

func TestARefusedTokenIsExplained(t *testing.T) {
	t.Parallel()
	fixture := testbed.Named("ts-jose")
	for phrase, env := range map[string][]string{
		"set `audience`":          {"OIDC_ISSUER={issuer}", "OIDC_JWKS_URI={jwks}", "OIDC_AUDIENCE=api://secret-name"},
		"never fetched the keys":  {"OIDC_ISSUER={issuer}", "OIDC_JWKS_URI={issuer}/elsewhere"},
		"never contacted":         {"OIDC_ISSUER={issuer}", "OIDC_JWKS_URI=file:///none"},
		"did not get through TLS": {"OIDC_ISSUER={issuer}", "OIDC_JWKS_URI={jwks}", "UNREAD={issuer-ca}"},
		"OIDC_ISSUER={issuer}":    {"OIDC_ISSUER=https://login.example", "OIDC_JWKS_URI=file:///none"},
	} {
		scanFixture(t, asProcess, fixture, env).says(phrase)
	}
}
