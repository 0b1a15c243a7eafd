package source_test

import "strings"

// constructions holds projects that build a transport, or only seem to.
func constructions() map[string]tree {
	const backtick = "`"
	return map[string]tree{
		"Go, after strings and a declaration": {"main.go": `
import gomcp "github.com/modelcontextprotocol/go-sdk/mcp"
var a, b, c = "NewStreamableHTTPHandler(", '"', ` + backtick + `\` + backtick + `
func (s *Server) NewStreamableHTTPHandler() http.Handler {
	return gomcp.NewStreamableHTTPHandler( ◀
		get, nil)
}`},
		"a name from another Go library": {"main.go": `
import "example.com/mcp"
var h = mcp.NewStreamableHTTPHandler(get, nil)`},

		"TypeScript, after regular expressions and a URL": {"scripts/start.ts": tsImport + `
const a = /[` + backtick + `"]\/*/, b = 'http://x', c = 4 / 2;
const help = ` + backtick + `
new StreamableHTTPServerTransport()
` + backtick + `;
let t: StreamableHTTPServerTransport;
t = new StreamableHTTPServerTransport({ ◀`},
		"an alias": {"a.ts": `
import { StreamableHTTPServerTransport as Http } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
new Http({}) ◀`},
		"require": {"a.cjs": `
const sdk = require('@modelcontextprotocol/sdk/server/streamableHttp.js');
new sdk.StreamableHTTPServerTransport({}) ◀`},
		"npm fastmcp, started elsewhere": {"a.ts": `
import { FastMCP } from 'fastmcp';
export default new FastMCP<Session>({});`, "b.ts": `
server.start({ transportType: 'stdio' });
const options = {
  transportType: 'httpStream', ◀
};`},

		"Python fastmcp, run elsewhere": {"app.py": `
from fastmcp import FastMCP
mcp = FastMCP('x')
subprocess.run(['ls'])`, "main.py": `
mcp.run()
mcp.run(transport='stdio')
mcp.run(transport=transport)
mcp.run(transport=transport, host=host) ◀`},
		"Python fastmcp, subclassed": {"a.py": `
from fastmcp import FastMCP
class Own(FastMCP[Context]):
  def http_app(self):
    return super().http_app() ◀`},
		"Python fastmcp, run by its CLI": {"a.py": `
from fastmcp.server import FastMCP
mcp = FastMCP() ◀`},
		"Python mcp 2": {"a.py": `
from mcp.server import MCPServer
mcp = MCPServer('x')
mcp.run(transport="streamable-http") ◀`},
		"Python mcp, low level": {"a.py": pyServer + `
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
StreamableHTTPSessionManager(app=a) ◀`},

		"Rust, with inline tests": {"src/main.rs": `
use rmcp::transport::StreamableHttpService;
#[cfg(test)]
mod tests {
    const C: char = '}';
    fn a() { StreamableHttpService::new(a); }
}
fn b<'a>(c: &'a str) { let q = '"';
    StreamableHttpService::new(a); ◀
}`},
		"Java, in com.example": {"src/main/java/com/example/App.java": `
import io.modelcontextprotocol.server.transport.HttpServletStreamableServerTransportProvider;
var p = HttpServletStreamableServerTransportProvider ◀
    .builder();`, "src/test/java/A.java": `
import io.modelcontextprotocol.a;
HttpServletStreamableServerTransportProvider.builder();`},
		"C#": {"App.Tests/A.cs": "app.MapMcp();", "App/Program.cs": `
var p = @"C:\";
builder.Services.AddMcpServer()
    .WithHttpTransport(); ◀
app.MapMcp();`},

		"a virtual environment under any name": {"tools/pyvenv.cfg": "", "tools/a.py": pyServer},

		"another checkout":             {"a/.git": "gitdir: ../.git/modules/a", "a/main.go": goServer},
		"an ignore that is taken back": {".gitignore": "*.js\n!keep.js\n", "a.js": tsServer, "keep.js": wanted(tsServer)},
		"a folder named as its binary": {".gitignore": "tool\n", "cmd/tool/main.go": wanted(goServer)},
		"a bundle":                     {"a.js": tsServer + strings.Repeat(" ", 1<<20)},
	}
}
