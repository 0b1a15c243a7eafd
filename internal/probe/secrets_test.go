package probe_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/rules"
)

func TestNoSecretLeaves(t *testing.T) {
	const token, second, header, query = "tok_Zq81/xN4+pLw0=Hj72KdUe", "tok_b7Rr20sTy5VmQa94LcXi", `key "Wd93hFs1Ko6"`, "Gt55yBn8Ux2Pe"
	var mu sync.Mutex
	secrets := []string{token, second, header, query}
	policy := refserver.Policy{Tokens: []string{token, second}, SSE: true}.With(refserver.NoGuard, refserver.AnyID, refserver.TokenInQuery)

	_, plan := serve(t, policy, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		mu.Lock()
		secrets = append(secrets, r.Header.Get("Mcp-Session-Id"), r.URL.Query().Get("sessionId"))
		mu.Unlock()
		said := fmt.Sprint(r.URL.RawQuery, " ", r.Header.Get("Authorization"), " ", r.Header.Get("X-Key"), " ", r.Header.Get("Mcp-Session-Id"))
		echo := fmt.Sprintf("%s %q %s %s %s %s", said, said, url.QueryEscape(said), hex.EncodeToString([]byte(said)),
			base64.StdEncoding.EncodeToString([]byte(said)), base64.URLEncoding.EncodeToString([]byte("x"+said)))
		w.Header().Set("X-Echo", echo)
		if r.URL.Path == "/sse" {
			next.ServeHTTP(w, r)
			return
		}
		reply := recorded(r, next)
		// At every offset, so that one copy lies across the place where the body is cut.
		if reply.Code >= 400 {
			reply.Body.WriteString(strings.Repeat(" at handle (/app/a.js:1:2) "+echo, 300))
		}
		send(w, reply)
	})
	plan.SecondToken, plan.Headers, plan.Query, plan.Stress = second, capture.Header{"X-Key: " + header}, "key="+query, true
	r, c := judge(t, plan)

	saved, err := c.Encode()
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	_ = report.Text(&text, r, true)
	asJSON, _ := report.JSON(r)
	sarif, _ := report.SARIF(r, "")
	outputs := strings.Join([]string{string(saved), text.String(), string(asJSON), string(sarif), report.Markdown(r)}, "\n")
	mu.Lock()
	defer mu.Unlock()
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		for _, part := range []string{secret[:12], secret[len(secret)-12:]} {
			spellings := []string{part, url.QueryEscape(part), hex.EncodeToString([]byte(part))}
			for offset := range 3 {
				spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(part[offset:offset+9])))
			}
			for _, spelling := range spellings {
				if at := strings.Index(outputs, spelling); at >= 0 {
					t.Fatalf("%q leaked as %q: %s", secret, spelling, outputs[max(0, at-100):at+50])
				}
			}
		}
	}

	if !strings.Contains(fired(r), "AUTH09") {
		t.Errorf("the echo was not reported: %s", fired(r))
	}
	replayed, err := capture.Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	again, _ := report.JSON(audit.Judge(replayed, audit.Policy{FailOn: rules.High}))
	if diff := cmp.Diff(string(asJSON), string(again)); diff != "" {
		t.Errorf("the replay differs:\n%s", diff)
	}
}

// Redaction must not take out the evidence along with a secret that happens to be an ordinary word.
func TestOrdinaryWordsAsSecrets(t *testing.T) {
	policy := refserver.Vulnerable()
	_, plan := serve(t, policy, plain)
	want, _ := judge(t, plan)
	_, plan = serve(t, policy, plain)
	plan.Headers = capture.Header{"X-Debug: true", "X-Scope: *", "X-Team: mcp", "X-N: 1", "X-Name: attacker", "X-Type: application/json"}
	if got, _ := judge(t, plan); fired(got) != fired(want) || got.Reach != want.Reach {
		t.Errorf("fired %s, want %s", fired(got), fired(want))
	}
}
