package setup

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/project"
)

const (
	// installTime is the startup-timeout of a script that installs and compiles first.
	installTime = 10 * time.Minute
	mostServers = 20
)

var unusualCharacters = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w./-]+`) })

// A candidate is a server that is yet to be proven.
type candidate struct {
	name   string
	target options.Target
	// settings spell what target adds to the user's options.
	settings []capture.Setting
}

func candidatesOf(job Job) ([]candidate, error) {
	o := job.Options
	t, repository := o.Target, os.DirFS(o.Workspace)
	if t.Image != "" || t.Dockerfile != "" || t.Context != "" {
		return []candidate{{target: t}}, nil
	}
	servers := project.Servers(repository)
	if t.Run != "" {
		// A workflow cannot start a local process, so the command moves to an image and follows the install.
		server, known := project.WithCommand(repository, t.Run)
		if !known {
			return nil, fmt.Errorf("a workflow runs `run` on an image, and there is no telling which one %s needs; "+
				"name it with --image", o.Workspace)
		}
		servers = []project.Server{server}
	}
	switch {
	case len(servers) == 0:
		return nil, fmt.Errorf("%s has no Dockerfile, and no Node, Python or Go program that rampart can tell how to start.\n"+
			"Give --dockerfile, or --image with --run", o.Workspace)
	case len(servers) > mostServers:
		return nil, fmt.Errorf("%s has %d servers, and init takes up to %d. Run it in one server's folder",
			o.Workspace, len(servers), mostServers)
	}
	hasTimeout := valueOf(slices.Concat(job.Given, o.Config.Settings), "startup-timeout") != ""
	var candidates []candidate
	for _, server := range servers {
		candidates = append(candidates, candidateFor(t, server, nameOf(server, servers), hasTimeout))
	}
	return candidates, nil
}

func candidateFor(t options.Target, server project.Server, name string, hasTimeout bool) candidate {
	c := candidate{name: name, target: t}
	set := func(option string, field *string, value string) {
		*field = value
		if value != "" {
			c.settings = append(c.settings, capture.Setting{Option: option, Value: value})
		}
	}
	if server.Dockerfile != "Dockerfile" {
		set("dockerfile", &c.target.Dockerfile, server.Dockerfile)
	}
	set("context", &c.target.Context, server.Context)
	set("image", &c.target.Image, server.Image)
	set("run", &c.target.Run, server.Run)
	c.target.RunIsProposed = server.Run != ""
	if server.Run != "" && !hasTimeout {
		c.target.StartupTimeout = installTime
		timeout := strings.TrimSuffix(installTime.String(), "0s")
		c.settings = append(c.settings, capture.Setting{Option: "startup-timeout", Value: timeout})
	}
	return c
}

// nameOf is the name of the server's folder, or its whole path where two folders share a name.
func nameOf(server project.Server, all []project.Server) string {
	name := path.Base(server.Dir)
	sharesName := func(other project.Server) bool { return other.Dir != server.Dir && path.Base(other.Dir) == name }
	if slices.ContainsFunc(all, sharesName) {
		name = server.Dir
	}
	return cmp.Or(strings.Trim(unusualCharacters().ReplaceAllString(name, "-"), ".-"), "root")
}
