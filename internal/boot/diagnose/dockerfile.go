package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rampart/rampart/internal/project"
	"github.com/rampart/rampart/internal/strutil"
)

// NoDockerfile says what else the repository offers to start from.
func (a Advisor) NoDockerfile(workspace, name string) error {
	what := fmt.Sprintf("there is no %s in %s", filepath.ToSlash(name), workspace)
	entries, err := os.ReadDir(workspace)
	if err == nil && len(entries) == 0 && a.InAction {
		return fmt.Errorf("%s, which is empty.\nAdd `- uses: actions/checkout@v7` before this step", what)
	}
	repository := os.DirFS(workspace)
	var advice []string
	if others := project.Dockerfiles(repository); len(others) > 0 {
		list := strings.Join(strutil.AtMost(8, others), ", ")
		advice = append(advice, fmt.Sprintf("It has %s. Name one, as in %s.", list, a.example("dockerfile", others[0])))
	}
	lead, server := "Without a Dockerfile, give an image and a command, as in", project.Example(repository)
	if scripted := project.Scripted(repository); len(scripted) > 0 {
		lead, server = "Without a Dockerfile, this repository should start with", scripted[0]
	}
	advice = append(advice,
		fmt.Sprintf("%s %s and %s.", lead, a.example("image", server.Image), a.example("run", server.Run)),
		"`rampart init` tries that, and writes down what works. For a server that is running, use `container` or `url`")
	return fmt.Errorf("%s\n%s", what, strings.Join(advice, "\n"))
}
