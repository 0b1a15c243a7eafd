package rewrite_test

import (
	"testing"

	"github.com/rampart/rampart/internal/fix/rewrite"
)

const nextRoute = `import { createMcpHandler } from "mcp-handler";
export const POST = createMcpHandler(
  (server) => {
    register(server);
  },
);
`

const nextCheck = `  const forbidden = refusal(
    req.headers.get("host"),
    req.headers.get("origin"),
  );
  if (forbidden) {
    return new Response(forbidden, { status: 403 });
  }
`

var nodeExamples = []example{{
	name: "Express, with single quotes", path: "src/http.ts", guard: "src/host-guard.ts",
	text: `import express from 'express';
import {
  config,
} from '../config.js'; // why
«import { guardServer } from './host-guard.js';
»
// app.listen(1);
«guardServer(»this.app!.listen(config.port, () => {
  console.log(')');
})«)»;
`,
}, {
	name: "a chain, with no extensions and no semicolons", path: "a.ts", guard: "host-guard.ts",
	others: map[string]string{"package.json": `{"type": "module"}`},
	text: `import http from "http"
import { handle } from "./handle"
«import { guardServer } from "./host-guard"
»const server = «guardServer(»http
  .createServer((req, res) => { handle(req, res) })
  .listen(port)«)».on("error", fail)
`,
}, {
	name: "TypeScript that Node runs", path: "a.ts", guard: "host-guard.ts",
	text: `import { app } from "./app.ts";
«import { guardServer } from "./host-guard.ts";
»«guardServer(»app.listen(1)«)»;`,
}, {
	name: "an ES module with no neighbours", path: "a.js", guard: "host-guard.js",
	others: map[string]string{"package.json": `{"type": "module"}`},
	text: `import Koa from "koa";
«import { guardServer } from "./host-guard.js";
»«guardServer(»new Koa().listen(1)«)»;
`,
}, {
	name: "CommonJS", path: "a.js", guard: "host-guard.js",
	text: `const { a,
  b } = require('x');
«const { guardServer } = require('./host-guard');
»«guardServer(»a.listen(1)«)»;
`,
}, {
	name: "no imports at the top", path: "a.cjs", guard: "host-guard.cjs",
	text: "#!/usr/bin/env node\n\"use strict\";\n«const { guardServer } = require(\"./host-guard.cjs\");\n\n»" +
		"«guardServer(»require(\"http\").createServer(f).listen(1)«)»;\n",
}, {
	name: "Hono on Node", path: "a.mts", guard: "host-guard.mts",
	text: `import { serve } from "@hono/node-server";
«import { guardServer } from "./host-guard.mjs";
»«guardServer(»serve(app)«)»;
`,
}, {
	name: "Hono elsewhere", path: "a.ts", guard: "host-guard.ts", level: rewrite.App,
	text: `import { Hono } from "hono";
«import { refusal } from "./host-guard";
»function build() {
	const api = new Hono();
	const app: App = new Hono<{ Bindings: Env }>();
«	app.use(async (c, next) => {
		const reason = refusal(c.req.header("host"), c.req.header("origin"));
		return reason ? c.text(reason, 403) : next();
	});
»	app.route("/api", api);
}
`,
}, {
	name: "a framework that makes the server", path: "a.mjs", guard: "host-guard.mjs", level: rewrite.App,
	text: `import { FastMCP } from "fastmcp";
«import { Server as NetServer } from "node:net";
import { guardServer } from "./host-guard.mjs";

// The framework makes the HTTP server, so guard every server of this process.
guardServer(NetServer.prototype);
»
await server.start({ transportType: "httpStream" });
`,
}, {
	name: "an app that another file makes", path: "a.cjs", guard: "host-guard.cjs", level: rewrite.App,
	others: map[string]string{"package.json": `{"dependencies": {"fastify": "5"}}`},
	text: `const app = require("./app.cjs");
«const { Server: NetServer } = require("node:net");
const { guardServer } = require("./host-guard.cjs");

// The framework makes the HTTP server, so guard every server of this process.
guardServer(NetServer.prototype);
»app.listen({ port });
`,
}, {
	name: "Fastify's listen gives no server", path: "a.ts",
	text: "import Fastify from \"fastify\";\nawait app.listen({ port });\n",
}, {
	name: "Next.js 16", path: "src/app/[transport]/route.ts", text: nextRoute, guard: "src/host-guard.ts",
	others: map[string]string{
		"package.json": `{"dependencies": {"next": "^16.1.0"}}`,
		"src/proxy.ts": "«import { refusal } from \"./host-guard\";\n\nexport function proxy(req: Request) {\n" +
			nextCheck + "  return undefined;\n}\n»",
	},
}, {
	name: "Next.js with middleware", path: "app/mcp/route.ts", text: nextRoute, guard: "host-guard.ts",
	others: map[string]string{
		"package.json": `{"dependencies": {"next": "15.2.4"}}`,
		"middleware.ts": "import { NextResponse } from \"next/server\";\n«import { refusal } from \"./host-guard\";\n»\n" +
			"export async function middleware(req: NextRequest): Promise<Response> {\n«" + nextCheck +
			"»  return NextResponse.next();\n}\n",
	},
}}

func TestNode(t *testing.T) { checkAll(t, nodeExamples) }
