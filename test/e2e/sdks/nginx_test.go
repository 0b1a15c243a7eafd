package sdks

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
)

const (
	behindNginx = "go-sdk-1.9.1-bearer-nginx"
	// certifiedName is one that httptest's certificate is for.
	certifiedName = "example.com"
)

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log %[1]s/access.log;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen %[2]s ssl;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    %[4]s
    location /mcp { proxy_pass http://%[3]s; proxy_http_version 1.1; proxy_buffering off; }
  }
}`

// startNginx puts TLS in front of the server, and returns the address and nginx's folder.
func startNginx(t *testing.T, upstream *testbed.Server, settings string) (address, dir string) {
	t.Helper()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		testbed.Missing(t, "nginx is not on the PATH")
	}
	// httptest lends its certificate.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	free, err := testbed.FreeAddress(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	address, dir = free.String(), t.TempDir()
	for name, content := range map[string][]byte{
		"cert.pem":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		"key.pem":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"nginx.conf": fmt.Appendf(nil, nginxConfig, dir, address, upstream.Address, settings),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), nginx, "-p", dir, "-c", filepath.Join(dir, "nginx.conf"), "-e", "stderr")
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 1000 {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return address, dir
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("nginx did not start")
	return "", ""
}

func TestBehindNginxWithTLS(t *testing.T) {
	f := testbed.Named("go-sdk-1.9.1-bearer")
	upstream := f.Require(t).Serve(t)
	probeVia := func(t *testing.T, settings string, trust bool) (*audit.Report, string) {
		address, dir := startNginx(t, upstream, settings)
		o := stressed(t, "https://"+address+f.Path)
		o.Access.Token, o.Access.Host, o.Judgement.Deployment = f.Token, certifiedName, capture.Remote
		if trust {
			o.Access.CAFile = filepath.Join(dir, "cert.pem")
		}
		o.Judgement.AllowIncomplete = !trust
		result := run(t, o)
		if trust && !strings.Contains(settings, "TLSv1.1") {
			matchRecording(t, behindNginx, result)
		}
		log, _ := os.ReadFile(filepath.Join(dir, "access.log"))
		return result.Report, string(log)
	}

	t.Run("current TLS", func(t *testing.T) {
		r, _ := probeVia(t, "ssl_protocols TLSv1.2 TLSv1.3;", true)
		if !r.Passed || r.Rules["XPORT05"].Status != rules.Pass {
			t.Errorf("passed = %v, XPORT05 = %v, incomplete = %q", r.Passed, r.Rules["XPORT05"], r.Incomplete)
		}
	})
	t.Run("old TLS", func(t *testing.T) {
		r, _ := probeVia(t, "ssl_protocols TLSv1.1 TLSv1.2; ssl_ciphers DEFAULT:@SECLEVEL=0;", true)
		if !slices.Contains(fired(r), "XPORT05") {
			t.Errorf("XPORT05 = %v", r.Rules["XPORT05"])
		}
	})
	t.Run("unknown issuer", func(t *testing.T) {
		r, log := probeVia(t, "", false)
		if r.ExitCode() != audit.ExitError || !strings.Contains(strings.Join(r.Incomplete, " "), "`ca-file`") {
			t.Errorf("exit code %d: %q", r.ExitCode(), r.Incomplete)
		}
		if log != "" {
			t.Errorf("requests were sent:\n%s", log)
		}
	})
}
