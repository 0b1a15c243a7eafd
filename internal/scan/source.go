package scan

import (
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/internal/workspace"
)

// openSource opens the source of the server that the options name.
func openSource(o options.Options) (*source.Project, error) {
	t := o.Target.WithDockerfile(o.Workspace)
	settings := source.Settings{
		Workspace: o.Workspace, InAction: o.InAction, Workflow: o.Workflow, Pinned: o.Output.Source,
		Builds: t.Builds(), Dockerfile: t.Dockerfile, Context: t.Context, BuildTarget: t.BuildTarget,
		Run: t.Run, Args: t.Args,
	}
	for _, argument := range t.BuildArgs {
		settings.BuildArgs = append(settings.BuildArgs, argument.Value)
	}
	return source.Open(settings)
}

// placed returns the report with a file for every finding.
func placed(r *audit.Report, o options.Options) *audit.Report {
	anyFile := sync.OnceValue(func() capture.Location { return anyFileOf(o) })
	copied := *r
	copied.Findings = slices.Clone(r.Findings)
	for i, f := range copied.Findings {
		if f.Location.Path == "" {
			copied.Findings[i].Location = anyFile()
		}
	}
	return &copied
}

func anyFileOf(o options.Options) capture.Location {
	root := o.Workspace
	if len(o.Checkouts) > 0 {
		root = o.Checkouts[0]
	}
	project, err := source.Open(source.Settings{Workspace: root, InAction: o.InAction})
	if err != nil {
		return capture.Location{}
	}
	var written []string
	for _, file := range o.OutputFiles() {
		written = append(written, file.Path)
	}
	return project.AnyFile(written)
}

// routesOf lists the source's routes, unless the server is not rampart's own to ask them of.
func routesOf(project *source.Project, o options.Options) []probe.Route {
	isRunning := o.Target.URL != "" || o.Target.Container != ""
	if isRunning && !o.Judgement.Stress {
		return nil
	}
	var routes []probe.Route
	for _, r := range project.Routes() {
		routes = append(routes, probe.Route{
			Path: r.Path, Methods: r.Methods, WebSocket: r.WebSocket, From: capture.FromSource, Location: r.Location,
		})
	}
	return routes
}

// pinnedLine is the source option as code scanning wants it: relative to the repository's root.
func pinnedLine(o options.Options) capture.Location {
	at := o.Output.Source
	for _, checkout := range o.Checkouts {
		if path, inside := workspace.Rel(checkout, o.Path(at.Path)); inside {
			return capture.Location{Path: path, Line: at.Line}
		}
	}
	return at
}
