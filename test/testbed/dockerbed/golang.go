package dockerbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/rampart/rampart/test/testbed"
)

// addGo adds the toolchain, and all that it needs to build rampart with no network.
func (r *rootfs) addGo() {
	const copyToolchain = `mkdir -p "$1" && tar -C "$0" -ch --exclude='*_test.go' --exclude=testdata --exclude=src/cmd \
		bin/go pkg src lib go.env VERSION | tar -x -C "$1"`
	r.run(exec.Command("sh", "-ec", copyToolchain, r.runGo("env", "GOROOT"), filepath.Join(r.dir, "usr/local/go")))
	r.addModules()
	r.addBuildCache()
	r.change("ENV GOPROXY=file:///proxy GOSUMDB=off GOTOOLCHAIN=local GOCACHE=/cache")
}

// runGo runs the go command in the checkout, with the settings of the action's build.
func (r *rootfs) runGo(args ...string) string {
	command := exec.Command("go", args...)
	command.Dir, command.Env = testbed.Root(), append(os.Environ(), staticBuild...)
	return r.run(command)
}

// addModules adds the modules of go.sum as a proxy.
func (r *rootfs) addModules() {
	r.runGo("mod", "download")
	downloads := filepath.Join(r.runGo("env", "GOMODCACHE"), "cache", "download")
	sums, err := os.ReadFile(filepath.Join(testbed.Root(), "go.sum"))
	r.note(err)
	for sum := range strings.Lines(string(sums)) {
		fields := strings.Fields(sum)
		path, _ := module.EscapePath(fields[0])
		file := filepath.Join(path, "@v", strings.Replace(fields[1]+".zip", "/go.mod.zip", ".mod", 1))
		if _, err := os.Stat(filepath.Join(downloads, file)); err == nil {
			r.add(filepath.Join(downloads, file), "/proxy/"+file)
		}
	}
}

// addBuildCache takes rampart's compiled packages from this machine's cache, so that they are compiled only once.
// An entry there is two files: OUTPUT-d, and ACTION-a, which holds "v1 ACTION OUTPUT …".
func (r *rootfs) addBuildCache() {
	outputs := map[string]string{}
	for file := range strings.Lines(r.runGo("list", "-deps", "-export", "-f", "{{.Export}}", "./cmd/rampart")) {
		file = strings.TrimSpace(file)
		outputs[strings.TrimSuffix(filepath.Base(file), "-d")] = file
	}
	cache := r.runGo("env", "GOCACHE")
	actions, _ := filepath.Glob(filepath.Join(cache, "*", "*-a"))
	for _, action := range actions {
		entry, _ := os.ReadFile(action) // Another build may have trimmed it.
		fields := strings.Fields(string(entry))
		if len(fields) < 3 || outputs[fields[2]] == "" {
			continue
		}
		for _, file := range []string{action, outputs[fields[2]]} {
			r.add(file, "/cache"+strings.TrimPrefix(file, cache))
		}
	}
}
