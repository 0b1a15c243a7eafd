name: rampart
description: Boot your MCP server and find out whether a web page, a neighbour or a stranger can get through its HTTP transport.
branding:
  icon: shield
  color: gray-dark

# Generated: go test ./internal/options -update
# A default here would hide the value in .rampart.yml, so rampart applies its own.
inputs:
  dockerfile:
    description: "Build and start this Dockerfile. With no target at all, `Dockerfile` is built."
  context:
    description: "The build context, when it is not the repository's root."
  build-args:
    description: "Build arguments. One a line."
  build-target:
    description: "The stage of the Dockerfile to build."
  image:
    description: "Start this image."
  run:
    description: "A shell command that starts the server: in a copy of the workspace on `image`, or, from the command line with no `image`, as a local process."
  container:
    description: "Attach to this running container, and leave it running."
  url:
    description: "Probe this endpoint, which is already running."
  args:
    description: "Arguments for the server, split as a shell would but with nothing expanded. Flags are added to the image's command. Other words replace its CMD, as any argument does if the image has its own ENTRYPOINT."
  env:
    description: "The server's environment, as in a `.env` file. `{token}` here, in `args`, in `run` or in a file of `files` becomes a token that rampart generates and probes with. One a line."
  files:
    description: "Files or folders to copy into the container. One a line."
  network:
    description: "A Docker network to join, or `none` for no network access."
  port:
    description: "The server's port. Found from its listening sockets when unset."
  path:
    description: "The MCP endpoints. The usual ones are tried when unset. One a line."
  startup-timeout:
    description: "How long the server may take to answer. The build is not counted. Default `120s`."
  token:
    description: "A credential that the server accepts. Also read from `RAMPART_TOKEN`."
  second-token:
    description: "Another caller's credential, to test that sessions are kept apart. Also read from `RAMPART_SECOND_TOKEN`."
  token-command:
    description: "A shell command that prints the token. It runs where the server runs, once that is up."
  audience:
    description: "The audience that the server expects in the test issuer's tokens, where its metadata does not say."
  scopes:
    description: "The scopes that the server expects in the test issuer's tokens, where its challenge and metadata do not say. One a line."
  token-header:
    description: "The header that carries the token, when it is not `Authorization: Bearer`."
  token-passthrough:
    description: "The server forwards tokens upstream without checking them."
  headers:
    description: "Extra headers. They are kept secret, and left out of requests that imitate a web page or an anonymous caller. One a line."
  host:
    description: "The Host header that the server expects."
  ca-file:
    description: "PEM certificates of a private CA to trust."
  config:
    description: "The configuration file, or `none`. By default the nearest `.rampart.yml` from here up to the repository's root."
  deployment:
    description: "Where the server runs: `local`, `remote` or `public`. When unset, `remote` for a URL beyond loopback, else `local`."
  fail-on:
    description: "Fail on a finding this severe or worse: `critical`, `high`, `medium`, `low`, `info` or `none`. Default `high`."
  min-score:
    description: "Fail on a score below this, from 0 to 100."
  ignore:
    description: "Accept a rule's finding. `RULE until 2030-06-30: reason` accepts it up to and including that day. One a line."
  baseline:
    description: "An earlier JSON report, whose findings do not fail `fail-on`."
  allow-incomplete:
    description: "Let the step pass when some checks could not run. There is still no grade, and no SARIF."
  stress:
    description: "Also send probes that could overload or lock a server that rampart did not start."
  sarif-file:
    description: "Write SARIF here. The action's default is `rampart.sarif`."
  report-file:
    description: "Write the JSON report here. The action's default is `rampart.report.json`."
  markdown-file:
    description: "Write the report as Markdown here."
  capture-file:
    description: "Write the evidence here, for `rampart audit`. The action's default is `rampart.probe.json`."
  source:
    description: "The file and line that alerts point to."
  category:
    description: "A name that keeps several servers' alerts, comments and default files apart."
  upload-sarif:
    description: "Upload the results to code scanning. On by default, except under `act`."
  comment:
    description: "Keep one comment on the pull request up to date. On by default, except under `act`."
  github-token:
    description: "The token for the upload and the comment. The server never sees it."
    default: ${{ github.token }}

outputs:
  score:
    description: From 0 to 100. Empty when the audit is incomplete.
  grade:
    description: A, B, C, D or F. Empty when the audit is incomplete.
  passed:
    description: Whether the gate passed, as true or false.
  findings:
    description: The number of findings in the report, leaving out ignored ones.
  sarif-file:
    description: The SARIF file, relative to the workspace. Empty when there is none to upload.
  report-file:
    description: The JSON report, relative to the workspace.
  capture-file:
    description: The recorded evidence, relative to the workspace.

runs:
  using: docker
  image: Dockerfile
  # Not `args`, which act replaces with the step's own input of that name.
  entrypoint: /usr/local/bin/rampart-action
