package boot

import (
	"io/fs"
	"os"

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
	found := s.Target.WithDockerfile(s.Workspace)
	if found.Dockerfile == s.Target.Dockerfile {
		return
	}
	s.Target = found
	s.discovered = append(s.discovered, capture.Setting{Option: "dockerfile", Value: found.Dockerfile})
	if found.Context != "" {
		s.discovered = append(s.discovered, capture.Setting{Option: "context", Value: found.Context})
		s.conceal(found) // The context may have a .env of its own.
	}
}
