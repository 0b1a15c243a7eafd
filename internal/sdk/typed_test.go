package sdk_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/test/testbed"
)

func TestSnippetsPassStrictTypeScript(t *testing.T) {
	t.Parallel()
	const express = "import express from 'express';\nconst app = express(), port = 1;\n"
	const guardServer = "import { guardServer } from './host-guard.js';\n"
	surroundings := map[string]string{
		"Host and Origin, on Node":          guardServer + express + code,
		"Host and Origin, with npm fastmcp": guardServer + "import { Server } from 'node:net';\n" + code,
		"Host and Origin, in a fetch handler": "import { refusal } from './host-guard.js';\nexport function handle(request: Request) { " +
			code + " }",
		"Audience, with jose": "import type { JWTVerifyOptions } from 'jose';\nconst options: JWTVerifyOptions = { " +
			code + " };",
		"Audience, with `requireBearerAuth`": "import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';\n" +
			"requireBearerAuth({ " + code + " verifier: { verifyAccessToken: () => Promise.reject() } });",
		"CORS, with Express":         "import cors from 'cors';\n" + express + code,
		"Stack traces, with Express": express + code,
		"Body size, with Express":    express + code,
		"CORS, with npm fastmcp": "import type { FastMCP } from './fastmcp/node_modules/fastmcp/dist/FastMCP.js';\ndeclare const server: FastMCP;\n" +
			"server.start({ transportType: 'httpStream', httpStream: { " + code + " port: 1 } });",
	}

	dir, modules := t.TempDir(), testbed.TypeChecked().Require(t).Installed
	must(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	must(
		t,
		os.Symlink(filepath.Dir(testbed.Named("npm-fastmcp-4.20").Require(t).Installed), filepath.Join(dir, "fastmcp")),
	)
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("package.json", `{"type":"module"}`)
	write(guard.For(guard.TypeScript).Path, guard.For(guard.TypeScript).Source)
	arguments := []string{
		filepath.Join(modules, "typescript", "bin", "tsc"), "--strict", "--noEmit", "--skipLibCheck", "--module",
		"nodenext",
	}
	for i, s := range sdk.Snippets() {
		if s.Language != "js" {
			continue
		}
		if surroundings[s.Name] == "" {
			t.Errorf("nothing compiles %q", s.Name)
		}
		name := fmt.Sprintf("snippet%d.ts", i)
		write(name, strings.Replace(surroundings[s.Name], code, cmp.Or(s.Typed, s.Code, s.Line), 1))
		arguments = append(arguments, name)
	}
	run(t, dir, "node", arguments...)
}
