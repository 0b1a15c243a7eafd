package checks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sessionid"
)

// These tests are about how single replies are read.

// scanIntercepted leaves to the reference server the requests that handle does not answer.
func scanIntercepted(t *testing.T, policy ref.Policy, handle func(http.ResponseWriter, *http.Request) bool) *capture.Capture {
	next := ref.New(policy)
	plan := planFor(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !handle(w, r) {
			next.ServeHTTP(w, r)
		}
	})), policy)
	plan.Stress = false
	return checks.Run(t.Context(), plan)
}

// peek returns the body, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func verdict(id string, c *capture.Capture) rules.Verdict {
	rule, _ := checks.Lookup(id)
	return rule.Apply(c)
}

func wantStatus(t *testing.T, c *capture.Capture, id string, want rules.Status) {
	t.Helper()
	if v := verdict(id, c); v.Status != want {
		t.Errorf("%s is %s, want %s: %s", id, v.Status, want, v.Message)
	}
}

func TestStackTraces(t *testing.T) {
	for body, leaks := range map[string]bool{
		"<pre>SyntaxError<br> &nbsp; &nbsp;at parse (/srv/x/json.js:92:19)</pre>":                true,
		`{"error":"Traceback (most recent call last):\n  File \"a.py\", line 3"}`:                true,
		`{"error":{"code":-32700,"message":"open \/home\/mcp\/config.yaml: no such file"}}`:      true,
		"panic: nil map\n\ngoroutine 7 [running]:":                                               true,
		"java.lang.NullPointerException\n\tat com.example.Mcp.handle(Mcp.java:12)":               true,
		`at Mcp.Handle() in C:\src\Mcp.cs:line 40`:                                               true,
		`{"message":"invalid; see https://errors.example/2.11/v/missing at line 1 column 44."}`:  false,
		`<html><script src="/app/static/chunks/main.js"></script>Not found at /mcp.</html>`:      false,
		"Unexpected end of JSON input at position 44 (line 1 column 45). Sent to 127.0.0.1:8000": false,
	} {
		c := scanIntercepted(t, open, func(w http.ResponseWriter, r *http.Request) bool {
			isNull := r.Header.Get("Origin") == "null"
			if isNull {
				http.Error(w, body, http.StatusForbidden)
			}
			return isNull
		})
		if v := verdict("XPORT04", c); (v.Status == rules.Fail) != leaks {
			t.Errorf("%s: %s", body, v.Message)
		}
	}
}

func TestAnswersToAStrangersCall(t *testing.T) {
	const failed = `"result":{"content":[{"type":"text","text":"%s"}],"isError":true}`
	for answer, want := range map[string]rules.Status{
		`"error":{"code":-32602,"message":"Tool rampart_made_up_name not found"}`:             rules.Fail,
		`"error":{"code":-32602,"message":"Unknown tool. Available tools: get_token, login"}`: rules.Fail,
		`"result":{"content":[{"type":"text","text":"Done"}]}`:                                rules.Fail,
		`"result":{"content":[{"type":"text","text":"Please sign in first"}]}`:                rules.Pass,
		`"error":{"code":-32001,"message":"Not authorized to call rampart_made_up_name"}`:     rules.Pass,
		`"result":{"content":[{"type":"text","text":"Forbidden"}]}`:                           rules.Pass,
		fmt.Sprintf(failed, "No such tool"):                                                   rules.Fail,
		fmt.Sprintf(failed, "Not for you"):                                                    rules.Pass,
	} {
		t.Run(answer, func(t *testing.T) {
			wantStatus(t, scanIntercepted(t, locked, answerCalls(http.StatusOK, answer)), "AUTH01", want)
		})
	}
}

func TestA403ThatNamesTheToolIsARefusal(t *testing.T) {
	const answer = `"error":{"code":-32001,"message":"You may not call rampart_made_up_name"}`
	wantStatus(t, scanIntercepted(t, locked, answerCalls(http.StatusForbidden, answer)), "AUTH01", rules.Pass)
}

func answerCalls(status int, answer string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		var call struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal(peek(r), &call) != nil || call.Method != "tools/call" {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, call.ID, answer)
		return true
	}
}

func TestAGuardedRouteBesideAnOpenEndpointIsNotMCPsToken(t *testing.T) {
	c := scanIntercepted(t, api, func(w http.ResponseWriter, r *http.Request) bool {
		isGuarded := r.URL.Path == "/v1/mcp"
		if isGuarded {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		}
		return isGuarded
	})
	if len(c.Endpoints) < 2 {
		t.Fatal("the guarded route was not found")
	}
	wantStatus(t, c, "ROUTE05", rules.Pass)
}

func TestMetadataBehindARedirectIsNotCalledMissing(t *testing.T) {
	c := scanIntercepted(t, locked, func(w http.ResponseWriter, r *http.Request) bool {
		isMetadata := strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource")
		if isMetadata {
			http.Redirect(w, r, "/metadata", http.StatusTemporaryRedirect)
		}
		return isMetadata
	})
	wantStatus(t, c, "AUTH10", rules.Inconclusive)
}

func TestAFlawThatHidesAnotherRulesEvidence(t *testing.T) {
	wantStatus(t, flaw{policy: locked.With(ref.SessionIsCredential)}.scan(t, nil), "AUTH05", rules.Skipped)

	var issued atomic.Int64
	threeIDs := scanIntercepted(t, stateless, func(w http.ResponseWriter, r *http.Request) bool {
		if bytes.Contains(peek(r), []byte(`"initialize"`)) {
			w.Header().Set(capture.SessionHeader, fmt.Sprint(issued.Add(1)%3))
		}
		return false
	})
	if count := threeIDs.Endpoints[0].Sessions.Count; count < sessionid.MinSample {
		t.Fatalf("the sample has only %d ids", count)
	}
	wantStatus(t, threeIDs, "SESS04", rules.Fail)
	wantStatus(t, threeIDs, "SESS01", rules.Skipped)
	wantStatus(t, threeIDs, "SESS02", rules.Skipped)
}

func TestDoubtAtOneEndpointHidesNoFlawAtAnother(t *testing.T) {
	policy := locked.With(ref.BareRefusal, ref.AnswersNotifications)
	policy.Routes = []string{"/v1/mcp"}
	c := flaw{policy: policy}.scan(t, nil)
	first := c.Endpoints[slices.IndexFunc(c.Endpoints, func(e *capture.Endpoint) bool { return e.Era == capture.Streamable })]
	// The opening shares its exchanges with the capture.
	opening := first.Opening().Exchanges
	opening[slices.IndexFunc(opening, func(x capture.Exchange) bool { return x.Step == capture.Notify })].Reply = spoiled[0]
	wantStatus(t, c, "CONF02", rules.Fail)

	first.Attempts = []capture.Attempt{{Probe: capture.Control, Sent: 1, Exchanges: []capture.Exchange{{Reply: spoiled[0]}}}}
	wantStatus(t, c, "AUTH04", rules.Fail)
}
