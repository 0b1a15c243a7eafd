package options

import (
	"slices"
	"sync"
)

const (
	isSecret     = "it is a secret"
	isNotOurs    = "it would let the file aim rampart at a server that rampart did not start"
	hidesResults = "it would let a pull request hide its own results"
)

// declared returns every option, in the order of the help and the docs. Callers do not change it.
var declared = sync.OnceValue(func() []option {
	return slices.Concat(
		targetGroup.of(targetOptions()), accessGroup.of(accessOptions()),
		judgementGroup.of(judgementOptions()), outputGroup.of(outputOptions()),
	)
})

func targetOptions() []option {
	return []option{{
		name: "dockerfile", value: "FILE", chooses: true,
		help:     "Build and start this Dockerfile. With no target at all, `Dockerfile` is built",
		commands: scans, suits: built, fileFor: built,
		set: one(parsePath, func(o *Options) *string { return &o.Target.Dockerfile }),
	}, {
		name: "context", value: "DIR",
		help:     "The build context, when it is not the repository's root",
		commands: scans, suits: built, fileFor: built,
		set: one(parsePath, func(o *Options) *string { return &o.Target.Context }),
	}, {
		name: "build-args", value: "NAME=VALUE", list: true, pair: "=",
		help:     "Build arguments",
		commands: scans, suits: built, fileFor: built,
		set: each(parseVariable, func(o *Options) *[]Variable { return &o.Target.BuildArgs }),
	}, {
		name: "build-target", value: "STAGE",
		help:     "The stage of the Dockerfile to build",
		commands: scans, suits: built, fileFor: built,
		set: one(parseName, func(o *Options) *string { return &o.Target.BuildTarget }),
	}, {
		name: "image", value: "IMAGE", chooses: true,
		help:     "Start this image",
		commands: scans, suits: pulled | runOnImage, fileFor: pulled | runOnImage,
		set: one(parseName, func(o *Options) *string { return &o.Target.Image }),
	}, {
		name: "run", value: "COMMAND", chooses: true,
		help:     "A shell command that starts the server: in a copy of the workspace on `image`, or, from the command line with no `image`, as a local process",
		commands: scans, suits: runOnImage | runLocally, fileFor: runOnImage,
		set: one(parseScript, func(o *Options) *string { return &o.Target.Run }),
	}, {
		name: "container", value: "NAME", chooses: true,
		help:     "Attach to this running container, and leave it running",
		commands: scans, suits: attached, notInFile: isNotOurs,
		set: one(parseName, func(o *Options) *string { return &o.Target.Container }),
	}, {
		name: "url", value: "URL", chooses: true,
		help:     "Probe this endpoint, which is already running",
		commands: scans, suits: deployed, notInFile: isNotOurs,
		set: one(parseURL, func(o *Options) *string { return &o.Target.URL }),
	}, {
		name: "args", value: "WORDS", list: true,
		help:     "Arguments for the server, split as a shell would but with nothing expanded. Flags are added to the image's command. Other words replace its CMD, as any argument does if the image has its own ENTRYPOINT",
		commands: scans, suits: built | pulled, fileFor: built | pulled,
		set: addArgs,
	}, {
		name: "env", value: "NAME=VALUE", list: true, pair: "=",
		help:     "The server's environment, as in a `.env` file. `{token}` here, in `args`, in `run` or in a file of `files` becomes a token that rampart generates and probes with",
		commands: scans, suits: started, fileFor: contained,
		set: each(parseVariable, func(o *Options) *[]Variable { return &o.Target.Env }),
	}, {
		name: "files", value: "SOURCE:DEST", list: true, pair: ":",
		help:     "Files or folders to copy into the container",
		commands: scans, suits: contained, fileFor: contained,
		set: each(parseFile, func(o *Options) *[]File { return &o.Target.Files }),
	}, {
		name: "network", value: "NAME",
		help:     "A Docker network to join, or `none` for no network access",
		commands: scans, suits: contained, fileFor: contained,
		set: one(parseNetwork, func(o *Options) *string { return &o.Target.Network }),
	}, {
		name: "port", value: "PORT",
		help:     "The server's port. Found from its listening sockets when unset",
		commands: scans, suits: nearby, fileFor: nearby,
		set: one(parsePort, func(o *Options) *uint16 { return &o.Target.Port }),
	}, {
		name: "path", value: "PATH", list: true,
		help:     "The MCP endpoints. The usual ones are tried when unset",
		commands: scans, suits: live, fileFor: nearby,
		set: each(parseRoute, func(o *Options) *[]string { return &o.Target.Paths }),
	}, {
		name: "startup-timeout", value: "DURATION", preset: "120s",
		help:     "How long the server may take to answer. The build is not counted",
		commands: scans, suits: live, fileFor: nearby,
		set: setStartupTimeout,
	}}
}

func accessOptions() []option {
	return []option{{
		name: "token", value: "TOKEN", env: "RAMPART_TOKEN",
		help:     "A credential that the server accepts",
		commands: probes, suits: live, notInFile: isSecret,
		set: one(parseToken, func(o *Options) *string { return &o.Access.Token }),
	}, {
		name: "second-token", value: "TOKEN", env: "RAMPART_SECOND_TOKEN",
		help:     "Another caller's credential, to test that sessions are kept apart",
		commands: probes, suits: live, notInFile: isSecret,
		set: one(parseToken, func(o *Options) *string { return &o.Access.SecondToken }),
	}, {
		name: "token-command", value: "COMMAND",
		help:     "A shell command that prints the token. It runs where the server runs, once that is up",
		commands: scans, suits: nearby, fileFor: contained,
		set: one(parseScript, func(o *Options) *string { return &o.Access.TokenCommand }),
	}, {
		name: "audience", value: "AUDIENCE",
		help:     "The audience that the server expects in the test issuer's tokens, where its metadata does not say",
		commands: scans, suits: started, fileFor: started,
		set: one(parseToken, func(o *Options) *string { return &o.Access.Audience }),
	}, {
		name: "scopes", value: "SCOPE", list: true,
		help:     "The scopes that the server expects in the test issuer's tokens, where its challenge and metadata do not say",
		commands: scans, suits: started, fileFor: started,
		set: addScopes,
	}, {
		name: "token-header", value: "NAME",
		help:     "The header that carries the token, when it is not `Authorization: Bearer`",
		commands: probes, suits: live, fileFor: live,
		set: one(parseHeaderName, func(o *Options) *string { return &o.Access.TokenHeader }),
	}, {
		name:     "token-passthrough",
		help:     "The server forwards tokens upstream without checking them",
		commands: probes, suits: live, fileFor: live,
		set: one(parseSwitch, func(o *Options) *bool { return &o.Access.TokenPassthrough }),
	}, {
		name: "headers", value: "'NAME: VALUE'", list: true,
		help:     "Extra headers. They are kept secret, and left out of requests that imitate a web page or an anonymous caller",
		commands: probes, suits: live, notInFile: isSecret,
		set: each(parseHeader, func(o *Options) *[]string { return (*[]string)(&o.Access.Headers) }),
	}, {
		name: "host", value: "NAME",
		help:     "The Host header that the server expects",
		commands: probes, suits: live, fileFor: live,
		set: one(parseHost, func(o *Options) *string { return &o.Access.Host }),
	}, {
		name: "ca-file", value: "FILE",
		help:     "PEM certificates of a private CA to trust",
		commands: probes, suits: live, fileFor: live,
		set: one(parsePath, func(o *Options) *string { return &o.Access.CAFile }),
	}}
}

func judgementOptions() []option {
	return []option{{
		name: "config", value: "FILE",
		help:     "The configuration file, or `none`. By default the nearest `.rampart.yml` from here up to the repository's root",
		commands: probes | Audit, suits: anyKind, notInFile: "it names the file",
		set: func(*Options, item) error { return nil }, // findConfig has read it before any other option
	}, {
		name: "deployment", value: "KIND",
		help:     "Where the server runs: `local`, `remote` or `public`. When unset, `remote` for a URL beyond loopback, else `local`",
		commands: everyone, suits: anyKind, fileFor: live,
		set: setDeployment,
	}, {
		name: "fail-on", value: "SEVERITY", preset: "high",
		help:     "Fail on a finding this severe or worse: `critical`, `high`, `medium`, `low`, `info` or `none`",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: setFailOn,
	}, {
		name: "min-score", value: "SCORE",
		help:     "Fail on a score below this, from 0 to 100",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parseScore, func(o *Options) *int { return &o.Judgement.MinScore }),
	}, {
		name: "ignore", value: "'RULE: REASON'", list: true, pair: ": ",
		help:     "Accept a rule's finding. `RULE until 2030-06-30: reason` accepts it up to and including that day",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: addIgnore,
	}, {
		name: "baseline", value: "FILE",
		help:     "An earlier JSON report, whose findings do not fail `fail-on`",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parsePath, func(o *Options) *string { return &o.Judgement.Baseline }),
	}, {
		name:     "allow-incomplete",
		help:     "Let the step pass when some checks could not run. There is still no grade, and no SARIF",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parseSwitch, func(o *Options) *bool { return &o.Judgement.AllowIncomplete }),
	}, {
		name:     "stress",
		help:     "Also send probes that could overload or lock a server that rampart did not start",
		commands: probes, suits: live, notInFile: "it allows probes that could hurt a running server",
		set: one(parseSwitch, func(o *Options) *bool { return &o.Judgement.Stress }),
	}}
}

func outputOptions() []option {
	return []option{{
		name: "sarif-file", value: "FILE",
		help:     "Write SARIF here. The action's default is `rampart.sarif`",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parseOutput(SARIFFile), func(o *Options) *string { return &o.Output.SARIFFile }),
	}, {
		name: "report-file", value: "FILE",
		help:     "Write the JSON report here. The action's default is `rampart.report.json`",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parseOutput(ReportFile), func(o *Options) *string { return &o.Output.ReportFile }),
	}, {
		name: "markdown-file", value: "FILE",
		help:     "Write the report as Markdown here",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parseOutput(MarkdownFile), func(o *Options) *string { return &o.Output.MarkdownFile }),
	}, {
		name: "capture-file", value: "FILE",
		help:     "Write the evidence here, for `rampart audit`. The action's default is `rampart.probe.json`",
		commands: probes | Demo, suits: anyKind, fileFor: anyKind,
		set: one(parseOutput(CaptureFile), func(o *Options) *string { return &o.Output.CaptureFile }),
	}, {
		name: "source", value: "FILE:LINE",
		help:     "The file and line that alerts point to",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: setSource,
	}, {
		name: "category", value: "NAME",
		help:     "A name that keeps several servers' alerts, comments and default files apart",
		commands: everyone, suits: anyKind, fileFor: anyKind,
		set: one(parseCategory, func(o *Options) *string { return &o.Output.Category }),
	}, {
		name:     "upload-sarif",
		help:     "Upload the results to code scanning. On by default, except under `act`",
		commands: action, suits: live, notInFile: hidesResults,
		set: one(parseSwitch, func(o *Options) *bool { return &o.Output.UploadSARIF }),
	}, {
		name:     "comment",
		help:     "Keep one comment on the pull request up to date. On by default, except under `act`",
		commands: action, suits: live, notInFile: hidesResults,
		set: one(parseSwitch, func(o *Options) *bool { return &o.Output.Comment }),
	}, {
		name: "github-token", value: "TOKEN",
		help:     "The token for the upload and the comment. The server never sees it",
		commands: action, suits: live, notInFile: isSecret,
		set: one(parseToken, func(o *Options) *string { return &o.Output.GitHubToken }),
	}}
}
