package dockerbed

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rampart/rampart/test/testbed"
)

const standardPath = "/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin"

var standIns = map[string]struct {
	needs []string
	fill  func(*rootfs)
}{
	Shell:     {nil, func(r *rootfs) { r.change(`CMD ["/bin/sh"]`) }},
	Golang:    {nil, (*rootfs).addGo},
	DockerCLI: {nil, func(r *rootfs) { r.addDocker("buildx") }},
	jobImage:  {nil, func(r *rootfs) { r.addDocker("compose") }},
	Node:      {[]string{"node", "npm"}, (*rootfs).addNode},
	Python:    {nil, (*rootfs).addPython},
	Registry:  {[]string{"docker-registry"}, (*rootfs).addRegistry},
}

func (r *rootfs) addShell() {
	busybox := r.find("busybox")
	r.addProgram(busybox, "/bin/busybox")
	for applet := range strings.FieldsSeq(r.run(exec.Command(busybox, "--list"))) {
		if applet != "busybox" {
			r.do(func() error { return os.Symlink("busybox", filepath.Join(r.dir, "bin", applet)) })
		}
	}
	r.write("/usr/bin/env", "#!/bin/sh\nexec /bin/env \"$@\"\n")
	r.write("/etc/passwd", "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n")
	r.write("/etc/group", "root:x:0:\nnobody:x:65534:\n")
	r.write("/root/.profile", "")
	r.run(exec.Command("mkdir", "-m", "1777", filepath.Join(r.dir, "tmp")))
	r.do(func() error { return os.Chmod(r.dir, 0o755) })

	// Of the docker programs, the action's image takes only the files. Docker's own are static; this machine's may not be.
	if buildx, err := plugin("buildx"); err == nil {
		r.addLibraries(r.find("docker"), buildx)
	}
}

// plugin returns the real path of one of the docker command's plugins.
func plugin(name string) (string, error) {
	path, err := docker("info", "--format", `{{range .ClientInfo.Plugins}}{{if eq .Name "`+name+`"}}{{.Path}}{{end}}{{end}}`)
	if err != nil || path == "" {
		return "", errors.Join(fmt.Errorf("docker has no %s plugin", name), err)
	}
	return filepath.EvalSymlinks(path)
}

func (r *rootfs) addDocker(pluginName string) {
	var path string
	r.do(func() (err error) { path, err = plugin(pluginName); return err })
	r.addProgram(r.find("docker"), "/usr/local/bin/docker")
	r.addProgram(path, "/usr/local/libexec/docker/cli-plugins/docker-"+pluginName)
}

// addNode adds Node, and npm with a cache from which to install one fixture.
func (r *rootfs) addNode() {
	r.addProgram(r.find("node"), "/usr/local/bin/node")
	r.add(filepath.Dir(filepath.Dir(r.find("npm"))), "/usr/local/lib/node_modules/npm")
	r.write("/usr/local/bin/npm", "#!/bin/sh\nexec node /usr/local/lib/node_modules/npm/bin/npm-cli.js \"$@\"\n")

	project := filepath.Join(r.dir, "tmp", "project")
	defer os.RemoveAll(project)
	r.do(func() error { return os.Mkdir(project, 0o755) })
	r.do(func() error { return testbed.Named(NodeFixture).WriteSource(project) })
	install := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--cache", filepath.Join(r.dir, "root", ".npm"))
	install.Dir = project
	r.run(install)
	// The cache is keyed by the registry's address.
	registry, err := url.Parse(r.run(exec.Command("npm", "config", "get", "registry")))
	r.note(err)
	if err == nil {
		registry.User = nil
		r.change("ENV npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false")
		r.change("ENV npm_config_registry=%s", registry)
	}
	r.write("/usr/local/bin/docker-entrypoint.sh", nodeEntrypoint)
	r.change(`ENTRYPOINT ["docker-entrypoint.sh"]`)
	r.change(`CMD ["node"]`)
}

// nodeEntrypoint behaves as the real image's: what does not begin with a program goes to node.
const nodeEntrypoint = `#!/bin/sh
case "$1" in -*) exec node "$@" ;; esac
if [ -x "$(command -v "$1")" ]; then exec "$@"; fi
exec node "$@"
`

// addPython adds a fixture's environment, which cannot be moved and so keeps its path.
func (r *rootfs) addPython() {
	var built testbed.Build
	r.do(func() (err error) { built, err = testbed.Named(PythonFixture).Built(); return err })
	r.add(built.Installed, built.Installed)
	programs := []string{filepath.Join(built.Installed, "bin", "python")}
	for _, pattern := range []string{"lib/*.so*", "lib/python*/lib-dynload/*.so", "lib/python*/site-packages/*/*.so"} {
		matches, _ := filepath.Glob(filepath.Join(built.Installed, pattern))
		programs = append(programs, matches...)
	}
	r.addLibraries(programs...)
	r.change("ENV PATH=%s/bin:%s PIP_NO_INDEX=1 PIP_NO_DEPS=1 PIP_DISABLE_PIP_VERSION_CHECK=1", built.Installed, standardPath)
	r.change(`CMD ["python3"]`)
}

func (r *rootfs) addRegistry() {
	r.addProgram(r.find("docker-registry"), "/bin/registry")
	r.write("/etc/docker/registry/config.yml",
		"version: 0.1\nstorage: {filesystem: {rootdirectory: /var/lib/registry}}\nhttp: {addr: ':5000'}\n")
	r.change(`CMD ["registry", "serve", "/etc/docker/registry/config.yml"]`)
}
