# Every key that format 1 allows together. This file never changes.
dockerfile: docker/Dockerfile
context: docker
build-args:
  - NODE_ENV=production
build-target: runtime
args: --transport http --token {token}
env:
  API_TOKEN: {token}
  GREETING: "hello # world"
files:
  config.json: /app/config.json
network: none
port: 8000
path: [/mcp, sse]
startup-timeout: 5m
token-header: X-API-Key
token-passthrough: true
host: mcp.example.com
ca-file: ca.pem
deployment: remote
fail-on: medium
min-score: 80
ignore:
  - RBND06 until 2030-06-30: the gateway checks Origin
baseline: .github/rampart-baseline.json
allow-incomplete: yes
sarif-file: out/rampart.sarif
report-file: out/report.json
markdown-file: out/report.md
capture-file: out/probe.json
source: .rampart.yml:2
category: api
