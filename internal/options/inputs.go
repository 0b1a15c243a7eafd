package options

import (
	"cmp"
	"strings"
)

// FromInputs reads the action's inputs. After an error, only the options that say where to report it are filled.
func FromInputs(folder string, input, getenv func(string) string) (Options, error) {
	given := layer{}
	for _, opt := range optionsOf(action) {
		// The runner passes every input, so an empty one is one that was not given.
		if items := opt.split(input(opt.name), 0); items != nil {
			given[opt.name] = items
		}
	}
	// act hands the action a developer's real token, so a rehearsal publishes only when asked to.
	publish := getenv("ACT") == ""
	base := Options{
		Folder: folder, Workspace: folder, InAction: true, Workflow: workflowFile(getenv),
		Output: Output{UploadSARIF: publish, Comment: publish},
	}

	o := base
	err := resolve(&o, action, given, getenv)
	if err != nil {
		base.Checkouts = o.Checkouts
		o = base
		o.Output = reportingOnly(base, given)
		o.Judgement.Baseline = strings.TrimSpace(input("baseline")) // so that it is not removed as an old result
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

// reportingOnly reads the output options by themselves, so that a comment can say that the run failed.
// When they are wrong too, nothing is published: it might land on another category's comment.
func reportingOnly(o Options, given layer) Output {
	file, _ := findConfig(&o, given) // a faulty file still yields its category
	for _, opt := range outputOptions() {
		items := given[opt.name]
		if len(items) == 0 && opt.name == "category" && !given.has("url") {
			items = file.values[opt.name]
		}
		if opt.name != "source" && opt.apply(&o, items, built, file) != nil {
			return Output{}
		}
	}
	return o.Output
}
