package source

import (
	"cmp"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
)

// A Query is on its way out: use [Open].
type Query struct {
	Options  options.Options
	Capture  *capture.Capture
	Workflow string
}

// Locate is on its way out: use [Open].
func Locate(q Query) (capture.Source, error) {
	o, t := q.Options, q.Options.Target
	s := Settings{
		Workspace: o.Workspace, InAction: o.InAction, Workflow: q.Workflow, Pinned: o.Output.Source,
		Builds:     t.Dockerfile != "" || cmp.Or(t.Image, t.Run, t.Container, t.URL) == "",
		Dockerfile: t.Dockerfile, Context: t.Context, BuildTarget: t.BuildTarget, Run: t.Run, Args: t.Args,
	}
	for _, argument := range t.BuildArgs {
		s.BuildArgs = append(s.BuildArgs, argument.Value)
	}
	p, err := Open(s)
	if err != nil || q.Capture == nil {
		return capture.Source{}, err
	}
	return p.Locate(q.Capture), nil
}

// AnyFile is on its way out: use [Open].
func AnyFile(o options.Options) capture.Location {
	p, _ := Open(Settings{Workspace: o.Workspace, InAction: o.InAction})
	return p.AnyFile([]string{o.Output.SARIFFile, o.Output.ReportFile, o.Output.CaptureFile, o.Output.MarkdownFile})
}
