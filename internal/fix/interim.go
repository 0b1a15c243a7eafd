package fix

import (
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/source"
)

func openSource(o options.Options) (*source.Project, error) {
	t := o.Target
	return source.Open(source.Settings{Workspace: o.Workspace, Pinned: o.Output.Source, Builds: t.Run == "", Dockerfile: t.Dockerfile, Context: t.Context, Run: t.Run, Args: t.Args})
}

func dockerfileOf(o options.Options) (string, string) {
	if o.Target.Run != "" {
		return "", ""
	}
	return "Dockerfile", "."
}

func automatic(f audit.Finding) bool {
	return strings.HasPrefix(string(f.Rule), "RBND") && f.Severity > rules.Info
}
