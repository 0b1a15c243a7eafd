package boot

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/secret"
)

func TestEverySettingIsSearchedForSecrets(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		".env": "DB_PWD=secret-5\nPORT=8000\n", "config.yml": "api_key: secret-6\nlevel: information\n",
		"db_password": "secret-7\n", "server.py": "token = request.headers\n",
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	target := Target{
		Env:       []Variable{{Name: "API_KEY", Value: "secret-1"}, {Name: "TRANSPORT", Value: "streamable-http"}},
		BuildArgs: []Variable{{Name: "NPM_AUTH", Value: "secret-2"}},
		Args:      []string{"--api-key", "secret-3", "--no-token", "--transport", "streamable-http"},
		Paths:     []string{"/s/secret-4/mcp"},
		Files:     []File{{Source: "config.yml"}, {Source: "db_password"}, {Source: "server.py"}},
	}
	want := secret.List{
		"secret-1": secret.Setting, "secret-2": secret.Possible, "secret-3": secret.Setting, "secret-4": secret.PathKey,
		"secret-5": secret.Possible, "secret-6": secret.Possible, "secret-7": secret.Possible,
	}
	if diff := cmp.Diff(want, target.secrets(root)); diff != "" {
		t.Error(diff)
	}
}

func TestASettingAroundTheTokenLeavesItsMask(t *testing.T) {
	env := []Variable{{Name: "AUTH_TOKEN", Value: "Bearer the-real-token,another-secret"}}
	s := newScanner(Job{Target: Target{Env: env}, Plan: probe.Plan{Token: "the-real-token"}})
	if got := s.redactor.Text(env[0].Value); got != "Bearer <token><secret>" {
		t.Errorf("got %s", got)
	}
}
