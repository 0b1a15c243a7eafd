package scan

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/refserver"
)

func TestAKeyInThePathIsHiddenAndStillMatches(t *testing.T) {
	const oldKey, newKey = "Zq81xN4pLw0Hj72KdUe5", "b7Rr20sTy5VmQa94LcXi"
	mcp := refserver.New(refserver.Policy{}.With(refserver.NoGuard))
	mux := http.NewServeMux()
	for _, key := range []string{oldKey, newKey} {
		mux.Handle("/s/"+key+"/", http.StripPrefix("/s/"+key, mcp))
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	dir := t.TempDir()
	scan := func(key string, args ...string) *Result {
		t.Helper()
		o, err := resolve(t, dir, append(args, "--url", server.URL+"/s/"+key+"/mcp")...)
		if err != nil {
			t.Fatal(err)
		}
		result, err := Run(t.Context(), o, silent{})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if scan(oldKey, "--report-file=hidden", "--capture-file=capture").Report.Passed {
		t.Fatal("the open server passed")
	}
	// An older rampart wrote the key in clear.
	for from, to := range map[string]string{"hidden": "clear", "capture": "capture"} {
		content, _ := os.ReadFile(filepath.Join(dir, from))
		if !strings.Contains(string(content), "/s/<key>/mcp") || strings.Contains(string(content), oldKey) {
			t.Fatalf("the key is not hidden in %s", from)
		}
		write(t, dir, to, strings.ReplaceAll(string(content), "<key>", oldKey))
	}

	for _, baseline := range []string{"hidden", "clear"} {
		if r := scan(newKey, "--baseline", baseline).Report; !r.Passed {
			t.Errorf("against the %s baseline: %q", baseline, r.Gate.Failures)
		}
	}
	o, err := resolve(t, dir, "--report-file=replayed")
	if err == nil {
		_, err = Replay(o, "capture")
	}
	if replayed, _ := os.ReadFile(filepath.Join(dir, "replayed")); err != nil || strings.Contains(string(replayed), oldKey) {
		t.Errorf("the old capture's key is in the report, or: %v", err)
	}
}
