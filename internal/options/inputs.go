package options

import (
	"cmp"
	"errors"
	"strings"
)

// FromInputs reads the action's inputs. After an error, the options are good only for reporting it.
func FromInputs(folder string, input, getenv func(string) string) (Options, error) {
	given := layer{}
	for opt := range optionsOf(action) {
		// The runner passes every input, so an empty one is one that was not given.
		if items := opt.split(input(opt.name), 0); items != nil {
			given[opt.name] = items
		}
	}
	// act hands the action a developer's real token, so a rehearsal publishes only when asked to.
	publish := getenv("ACT") == ""
	o := Options{
		Folder: folder, Workspace: folder, InAction: true, Workflow: workflowFile(getenv),
		Output: Output{UploadSARIF: publish, Comment: publish},
	}
	err := resolve(&o, action, given, getenv)
	if errors.Is(err, errNotACategory) {
		// The comment and the files would be another category's.
		o.Output = Output{}
		return o, err
	}

	stem := "rampart"
	if o.Output.Category != "" {
		// "+" is in no category, so different categories never share a file.
		stem += "-" + strings.ReplaceAll(o.Output.Category, "/", "+")
	}
	stem = places{base: folder}.relativeTo(o.Workspace, stem)
	o.Output.SARIFFile = cmp.Or(o.Output.SARIFFile, stem+".sarif")
	o.Output.ReportFile = cmp.Or(o.Output.ReportFile, stem+".report.json")
	o.Output.CaptureFile = cmp.Or(o.Output.CaptureFile, stem+".probe.json")
	return o, cmp.Or(err, checkOutputFiles(&o))
}

// workflowFile is empty for a workflow that another repository holds.
func workflowFile(getenv func(string) string) string {
	rest, ours := strings.CutPrefix(getenv("GITHUB_WORKFLOW_REF"), getenv("GITHUB_REPOSITORY")+"/")
	if !ours {
		return ""
	}
	file, _, _ := strings.Cut(rest, "@")
	return file
}
