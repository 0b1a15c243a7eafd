package boot

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/project"
)

// WithDockerfile names the Containerfile or the nested Dockerfile of a repository that has
// one server and no Dockerfile at the top. Any other target is returned as it is.
func (t Target) WithDockerfile(workspace string) Target {
	if !t.Builds() || t.Dockerfile != "" || t.Context != "" {
		return t
	}
	repository := os.DirFS(workspace)
	if _, err := fs.Lstat(repository, "Dockerfile"); err == nil {
		return t
	}
	if servers := project.Built(repository); len(servers) == 1 {
		t.Dockerfile, t.Context = servers[0].Dockerfile, servers[0].Context
	}
	return t
}

// findDockerfile takes the Dockerfile that [Target.WithDockerfile] finds, and says so in the report.
func (s *scanner) findDockerfile() {
	found := s.target.WithDockerfile(s.Workspace)
	if found.Dockerfile == s.target.Dockerfile {
		return
	}
	s.target = found
	s.discovered = append(s.discovered, capture.Setting{Option: "dockerfile", Value: found.Dockerfile})
	if found.Context != "" {
		s.discovered = append(s.discovered, capture.Setting{Option: "context", Value: found.Context})
		s.conceal(found) // The context may have a .env of its own.
	}
}

// noDockerfile says what else the repository offers to start from.
func (s *scanner) noDockerfile(name string) error {
	what := fmt.Sprintf("there is no %s in %s", filepath.ToSlash(name), s.Workspace)
	if entries, err := os.ReadDir(s.Workspace); err == nil && len(entries) == 0 && s.InAction {
		return fmt.Errorf("%s, which is empty.\nAdd `- uses: actions/checkout@v5` before this step", what)
	}
	repository := os.DirFS(s.Workspace)
	var advice []string
	if others := project.Dockerfiles(repository); len(others) > 0 {
		list := strings.Join(atMost(8, others), ", ")
		advice = append(advice, fmt.Sprintf("It has %s. Name one, as in %s.", list, s.example("dockerfile", others[0])))
	}
	lead, server := "Without a Dockerfile, give an image and a command, as in", project.Example(repository)
	if scripted := project.Scripted(repository); len(scripted) > 0 {
		lead, server = "Without a Dockerfile, this repository should start with", scripted[0]
	}
	advice = append(advice, fmt.Sprintf("%s %s and %s.", lead, s.example("image", server.Image), s.example("run", server.Run)),
		"`rampart init` tries that, and writes down what works. For a server that is running, use `container` or `url`")
	return fmt.Errorf("%s\n%s", what, strings.Join(advice, "\n"))
}
