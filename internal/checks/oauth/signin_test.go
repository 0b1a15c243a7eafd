package oauth_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	ref "github.com/rampart/rampart/internal/refserver/refoauth"
	"github.com/rampart/rampart/internal/rules"
)

// intercepting returns a wrapper that lets the server have only the requests that handle has not answered.
func intercepting(handle func(http.ResponseWriter, *http.Request) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !handle(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func TestWhatComesBeforeAPasswordIsJudged(t *testing.T) {
	s := newSetup(t, ref.Login, ref.ReusableCode, ref.RedirectsErrors)
	s.plan.Token = ""
	s.scan(t).incomplete("asks the user to log in").fires("OAUTH07").
		are(rules.Pass, "OAUTH06 OAUTH11 OAUTH12").leaves("OAUTH08 OAUTH09", "password")
}

func TestAServerThatApprovesByItselfNeedsNoInput(t *testing.T) {
	s := newSetup(t, ref.Login, ref.NoLogin)
	s.plan.Token = ""
	s.scan(t).complete().fires("OAUTH06")
}

func TestNoRedirectIsFollowedOffTheServer(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the provider was asked for %s", r.URL)
	}))
	defer provider.Close()
	s := newSetup(t, ref.Proxy, ref.NoConsent)
	s.policy.Issuer.URL, s.plan.Issuer = provider.URL, nil
	s.scan(t).incomplete("`{issuer}`").fires("OAUTH10").are(rules.Pass, "OAUTH06").leaves("OAUTH08", "another site")
}

func TestEndlessRedirectsEnd(t *testing.T) {
	var requests atomic.Int64
	s := newSetup(t, ref.Login, ref.RedirectsForEver)
	s.wrap = intercepting(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/authorize" {
			requests.Add(1)
		}
		return false
	})
	s.scan(t).incomplete("had not ended after 12").leaves("OAUTH06 OAUTH07 OAUTH08 OAUTH09 OAUTH10", "did not get through")
	if requests.Load() > 100 {
		t.Errorf("%d authorization requests", requests.Load())
	}
}

func TestALiveServerGetsNoClientWithoutStress(t *testing.T) {
	s := newSetup(t, ref.Login, ref.NoLogin, ref.NoS256)
	s.plan.Token, s.plan.Stress, s.plan.Disposable = "", false, false
	s.wrap = intercepting(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/register" && r.Method == http.MethodPost {
			t.Error("a client was registered")
		}
		return false
	})
	s.scan(t).incomplete("With `stress`").fires("OAUTH12").leaves("OAUTH06 OAUTH07 OAUTH11", "could harm")
}

func TestAnUnansweredRedemptionProvesNothing(t *testing.T) {
	s := newSetup(t, ref.Login)
	s.wrap = intercepting(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/token" && r.FormValue("code") != "" && r.FormValue("code_verifier") == "" {
			panic(http.ErrAbortHandler)
		}
		return false
	})
	s.scan(t).incomplete("OAUTH08").are(rules.Inconclusive, "OAUTH08")
}

func TestMetadataAtTheWellKnownURL(t *testing.T) {
	for name, c := range map[string]struct {
		challenge string
		document  func(http.ResponseWriter, *http.Request) bool
		fires     string
	}{
		"valid": {"Bearer", func(http.ResponseWriter, *http.Request) bool { return false }, ""},
		"missing": {"Bearer", func(w http.ResponseWriter, r *http.Request) bool {
			http.NotFound(w, r)
			return true
		}, "AUTH10"},
		"with a query": {`Bearer resource_metadata="/.well-known/oauth-protected-resource/mcp?tenant=a"`,
			func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.RawQuery != "tenant=a" {
					http.NotFound(w, r)
				}
				return r.URL.RawQuery != "tenant=a"
			}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSetup(t, ref.JWT)
			s.plan.Issuer.Config.Scopes = []string{ref.Scope}
			if c.fires != "" {
				s.plan.Issuer.Config.Audience = s.policy.Issuer.Audience
			}
			s.wrap = func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if !strings.HasPrefix(r.URL.Path, "/.well-known/") || !c.document(w, r) {
						next.ServeHTTP(challenging{w, c.challenge}, r)
					}
				})
			}
			got := s.scan(t).complete().fires(c.fires)
			if c.fires == "" {
				got.are(rules.Pass, "AUTH10")
			}
		})
	}
}

// challenging replaces the server's challenge.
type challenging struct {
	http.ResponseWriter
	challenge string
}

func (c challenging) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		c.Header().Set("WWW-Authenticate", c.challenge)
	}
	c.ResponseWriter.WriteHeader(status)
}

func TestARestartIsFollowedByANewSignIn(t *testing.T) {
	s := newSetup(t, ref.Proxy, ref.ReusableCode)
	var current atomic.Pointer[http.Handler]
	s.wrap = lockingOutAfter(12)
	start := func() { current.Store(new(s.handler())) }
	start()
	s.plan.Restart = func(context.Context) ([]string, error) {
		start()
		return s.plan.Addresses, nil
	}
	got := s.scanHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*current.Load()).ServeHTTP(w, r)
	}))
	got.complete().fires("OAUTH09")
	if got.capture.Restarts == 0 {
		t.Error("the server never locked the scan out")
	}
}

// lockingOutAfter refuses every request once so many have come with no token.
func lockingOutAfter(most int64) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var strangers atomic.Int64
		return intercepting(func(w http.ResponseWriter, r *http.Request) bool {
			if strangers.Load() >= most {
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(http.StatusTooManyRequests)
				return true
			}
			if r.URL.Path == "/mcp" && r.Method != http.MethodOptions && r.Header.Get("Authorization") == "" {
				strangers.Add(1)
			}
			return false
		})(next)
	}
}

func TestNoTokenCodeOrPasswordIsKept(t *testing.T) {
	given := regexp.MustCompile(`(?:code=|"access_token":"|consent=)([\w.-]{20,})`)
	for _, mode := range []ref.Mode{ref.Proxy, ref.Login} {
		var mu sync.Mutex
		var said strings.Builder
		s := newSetup(t, mode, ref.AnyRedirect, ref.ReusableCode)
		s.wrap = func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				recorder := httptest.NewRecorder()
				next.ServeHTTP(recorder, r)
				mu.Lock()
				fmt.Fprintln(&said, r.URL, recorder.Header(), recorder.Body)
				mu.Unlock()
				maps.Copy(w.Header(), recorder.Header())
				w.WriteHeader(recorder.Code)
				_, _ = recorder.Body.WriteTo(w)
			})
		}
		saved := encoded(t, s.scan(t).capture)
		secrets := given.FindAllStringSubmatch(said.String(), -1)
		secrets = append(secrets, []string{"the password", password}, []string{"an RS256 token", "eyJhbGciOiJSUzI1NiI"})
		for _, secret := range secrets {
			if before, _, found := strings.Cut(saved, secret[1]); found {
				t.Errorf("%s is kept after %q", secret[0], before[len(before)-200:])
			}
		}
		if len(secrets) < 20 {
			t.Errorf("the server gave only %d secrets", len(secrets))
		}
	}
}

func TestACodeThatAPageHandsOverIsNoRefusal(t *testing.T) {
	s := newSetup(t, ref.Login)
	s.wrap = intercepting(func(w http.ResponseWriter, r *http.Request) bool {
		to := r.URL.Query().Get("redirect_uri")
		if !strings.Contains(to, capture.Attacker) {
			return false
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<a href="%s?code=0123456789">Continue</a>`, to)
		return true
	})
	s.scan(t).leaves("OAUTH07", "page")
}

func TestARefusedRegistrationProvesNothing(t *testing.T) {
	var registrations atomic.Int64
	s := newSetup(t, ref.Login, ref.OptionalPKCE, ref.AnyRedirect, ref.AnyRedirectScheme)
	s.wrap = intercepting(func(w http.ResponseWriter, r *http.Request) bool {
		full := r.URL.Path == "/register" && registrations.Add(1) > 1
		if full {
			http.Error(w, "too many clients", http.StatusBadRequest)
		}
		return full
	})
	s.scan(t).leaves("OAUTH06 OAUTH07 OAUTH08 OAUTH09 OAUTH11", "did not get through")
}

// answering returns a wrapper that gives this JSON to the requests that it picks.
func answering(picks func(*http.Request) bool, body string) func(http.Handler) http.Handler {
	return intercepting(func(w http.ResponseWriter, r *http.Request) bool {
		picked := picks(r)
		if picked {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(body, "HOST", r.Host))
		}
		return picked
	})
}

func TestARegistrationThatNamesNoAddressProvesNothing(t *testing.T) {
	s := newSetup(t, ref.Login)
	s.wrap = answering(func(r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return r.URL.Path == "/register" && bytes.Contains(body, []byte("javascript:"))
	}, `{"client_id":"registered"}`)
	s.scan(t).are(rules.Inconclusive, "OAUTH11")
}

func TestAnErrorWithNoTokenInItIsARefusal(t *testing.T) {
	s := newSetup(t, ref.Login)
	s.wrap = answering(func(r *http.Request) bool {
		return r.URL.Path == "/token" && r.FormValue("code_verifier") == ""
	}, `{"access_token":null,"error":"invalid_grant"}`)
	s.scan(t).complete().fires("").are(rules.Pass, "OAUTH08")
}

func TestRegistrationAtAnotherSiteIsLeft(t *testing.T) {
	s := newSetup(t, ref.Login)
	s.wrap = answering(func(r *http.Request) bool { return r.URL.Path == "/.well-known/oauth-authorization-server" },
		`{"authorization_endpoint":"http://HOST/authorize","token_endpoint":"http://HOST/token",
		  "registration_endpoint":"https://login.example/register"}`)
	s.scan(t).leaves("OAUTH06 OAUTH10", "another site")
}
