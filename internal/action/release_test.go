package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
)

// refuseWorkflows does to a push what GitHub does when the token may not change workflows.
const refuseWorkflows = `#!/bin/sh
pushed=$(git rev-parse -q --verify "$3:.github/workflows") || exit 0
test "$pushed" = "$(git rev-parse main:.github/workflows)"
`

func TestReleaseTagsACommitThatUsesTheImage(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS != "linux" {
		testbed.Missing(t, "the release scripts need Linux and git")
	}
	scripts, err := filepath.Abs("../../.github/release")
	if err != nil {
		t.Fatal(err)
	}
	origin, clone := t.TempDir(), t.TempDir()
	try := func(script string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir = clone
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + clone, "scripts=" + scripts, "origin=" + origin}
		out, err := cmd.CombinedOutput()
		return strings.TrimSpace(string(out)), err
	}
	sh := func(script string) string {
		t.Helper()
		out, err := try(script)
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return out
	}
	sh(`git init -q --bare "$origin"; mkdir -p "$origin/hooks"; git init -q -b main; git remote add origin "$origin"
		cp "$scripts/../../action.yml" .; sed -i 's|^  image: .*|  image: Dockerfile|' action.yml
		mkdir -p .github/workflows; echo old >.github/workflows/ci.yml
		git config user.name test; git config user.email test@example.com
		git add .; git commit -qm start; git tag start
		echo new >.github/workflows/ci.yml; git commit -qam "change a workflow"; git push -q origin main`)
	if err := os.WriteFile(filepath.Join(origin, "hooks", "update"), []byte(refuseWorkflows), 0o755); err != nil {
		t.Fatal(err)
	}
	imageAt := func(ref string) string {
		return sh(`git -C "$origin" show ` + ref + `:action.yml | sed -n 's/^  image: //p'`)
	}

	for _, release := range []struct{ version, major string }{
		{"v1.9.0", "v1.9.0"},
		{"v1.10.0", "v1.10.0"},
		{"v1.11.0-rc.1", "v1.10.0"},
		{"v1.9.1", "v1.10.0"},
	} {
		sh(`git checkout -q start; "$scripts/check" ` + release.version + `; "$scripts/tag" ` + release.version + ` registry.example/rampart`)
		for ref, want := range map[string]string{
			release.version: "docker://registry.example/rampart:" + release.version,
			"v1":            "docker://registry.example/rampart:" + release.major,
			"main":          "Dockerfile",
		} {
			if got := imageAt(ref); got != want {
				t.Errorf("after %s, %s runs %s, want %s", release.version, ref, got, want)
			}
		}
	}
	for version, want := range map[string]string{"v1.9.0": "already released", "v1.9": "not a version"} {
		if out, err := try(`"$scripts/check" ` + version); err == nil || !strings.Contains(out, want) {
			t.Errorf("check %s: %v, %q; want %q", version, err, out, want)
		}
	}
}
